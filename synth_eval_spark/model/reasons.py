"""Why a candidate got its verdict, as records. `report/reasons.py` puts them into words."""

from dataclasses import dataclass, field
from typing import Any

from synth_eval_spark.model.rounding import DOWN, UP, to_digits, to_places

PASSED = "passed"
LEAK = "leak"  # Explains a failure: its figures are the kind of leak, and the columns that it is in.
NOT_USABLE = "not_usable"


@dataclass(frozen=True)
class Reason:
    code: str  # It is stored in users' tables, so it never changes.
    metric: str | None = None
    column: str | None = None
    # Plain JSON values. Anyone may read them, so a number is from a shown score, or rounded as its words round it.
    figures: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Loss:
    """Something that a candidate has lost of real, and that makes it not usable."""

    size: float  # In multiples of its limit, so that the worst can be named. It is exact, and is never stored.
    reason: Reason

    @classmethod
    def over(cls, value: float, limit: float, metric: str, column: str | None = None, **figures: Any) -> "Loss":
        return cls(value / max(limit, 0.001), Reason(NOT_USABLE, metric, column, figures))


def percent(share: float) -> str:
    if share == 0 or abs(share) >= 0.001:
        return f"{share:.1%}"
    return f"{share:.2%}" if abs(share) >= 0.0001 else "under 0.01%"


def rounded(share: float) -> float:
    """With no more digits than `percent` shows."""
    if 0 < abs(share) < 0.0001:
        return 0.00005
    return round(round(100 * float(share), 1 if abs(share) >= 0.001 else 2) / 100, 4)


def rounded_down(share: float) -> float:
    return to_digits(share, 1, DOWN) if 0 < share < 0.001 else to_places(share, 3, DOWN)


def rounded_up(share: float) -> float:
    return to_places(min(share, 1), 3 if share >= 0.001 else 4, UP)


def least_percent(share: float) -> str:
    """To follow "at least"."""
    if 0 < share < 0.001:
        return f"{rounded_down(share):.10%}".removesuffix("%").rstrip("0") + "%"
    return percent(rounded_down(share))


def most_percent(share: float) -> str:
    """To follow "up to"."""
    return percent(rounded_up(share))
