"""Survey weights. A row whose weight is missing, zero or negative counts for nothing."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from synth_eval_spark.arrays import Floats
from synth_eval_spark.errors import InputError
from synth_eval_spark.model.summary import Key


def usable_weights(numbers: Floats) -> Floats:
    return np.where(numbers > 0, numbers, 0.0)


@dataclass(frozen=True)
class Weights:
    """Of one table."""

    total: float
    missing: int  # Rows.
    negative: int
    squares: float

    @classmethod
    def of(cls, numbers: Floats) -> "Weights":
        usable = usable_weights(numbers)
        return cls(float(usable.sum()), int(np.isnan(numbers).sum()), int((numbers < 0).sum()), float(usable @ usable))

    def __add__(self, other: "Weights") -> "Weights":
        return Weights(*(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True)))

    def design_effect(self, rows: int) -> float:
        """Kish's: how many of these rows are worth one, where all weigh the same."""
        return max(rows * (self.squares / self.total / self.total), 1) if self.total else 1

    def check(self, place: str, is_real: bool, warn: Callable[[str], None]) -> None:
        """In real rows a negative weight is a fault in the input. In a generator's it must not hold up the verdict."""
        if is_real and self.negative:
            raise InputError(f"Some weights in {place} are negative. If they are a marker, list it in `missing`.")
        if is_real and not self.total:
            raise InputError(f"No weight in {place} is a number above 0. Check that `weight` names the right column.")
        if not self.total:
            warn(f"No weight in {place} is a number above 0, so its weighted scores have no value.")
        elif self.missing or self.negative:
            warn(f"Some weights in {place} are missing or negative. Those rows are left out of the weighted scores.")


WEIGHTS: Key[Weights] = Key("weights")
