"""Why a candidate got its verdict. A sentence keeps its technical parts apart, for each writer to show in its way."""

from dataclasses import dataclass

from synth_eval_spark.model.rounding import DOWN, UP, to_digits, to_places

RETRAIN = (
    "Retrain the generator so that it memorises less (fewer epochs, larger leaves, or differential privacy). "
    "Deleting the matching rows is not enough: near copies stay."
)
SPLIT = "Split a holdout off the real table with `synth-eval split` before training, and give it to the run."


@dataclass(frozen=True)
class MetricName:
    """A metric that a sentence names. Plain wording shows its title instead."""

    metric: str

    def __str__(self) -> str:
        return self.metric


@dataclass(frozen=True)
class Figures:
    """A check's score beside its limit. A committee's page leaves these out."""

    metric: str
    found: str  # Such as "at least 0.2".
    limit: float

    @classmethod
    def at_least(cls, metric: str, low: float, limit: float) -> "Figures":
        return cls(metric, f"at least {to_digits(low, 3, DOWN):g}", limit)

    def __str__(self) -> str:
        return f" ({self.metric} is {self.found}; the limit is {self.limit:g})"


Part = str | MetricName | Figures


@dataclass(frozen=True)
class Sentence:
    parts: tuple[Part, ...]

    def __str__(self) -> str:
        """In full, as it is stored."""
        return "".join(map(str, self.parts))


def sentence(*parts: Part | Sentence) -> Sentence:
    return Sentence(tuple(each for part in parts for each in (part.parts if isinstance(part, Sentence) else [part])))


@dataclass(frozen=True)
class Reason:
    why: Sentence | str
    next_step: Sentence | str | None = None


def percent(share: float) -> str:
    if share == 0 or abs(share) >= 0.001:
        return f"{share:.1%}"
    return f"{share:.2%}" if abs(share) >= 0.0001 else "under 0.01%"


def least_percent(share: float) -> str:
    """To follow "at least"."""
    if 0 < share < 0.001:
        return f"{to_digits(share, 1, DOWN):.10%}".removesuffix("%").rstrip("0") + "%"
    return percent(to_places(share, 3, DOWN))


def most_percent(share: float) -> str:
    """To follow "up to"."""
    return percent(to_places(min(share, 1), 3 if share >= 0.001 else 4, UP))


NOT_USABLE = "It is not usable: "


@dataclass(frozen=True, order=True)
class Loss:
    """Something that a candidate has lost of real, and that makes it not usable."""

    size: float  # In multiples of its limit, so that the worst can be named.
    what: str  # It follows NOT_USABLE.

    @classmethod
    def over(cls, value: float, limit: float, what: str) -> "Loss":
        return cls(value / max(limit, 0.001), what)
