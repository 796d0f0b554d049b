"""Maps that undo a change of units or codes, by giving a candidate's column the real one's distribution."""

from dataclasses import dataclass, field, replace

import numpy as np

from synth_eval_spark.arrays import Floats, Ints, positions
from synth_eval_spark.values.canonical import Values

_MOST_KNOTS = 200
# Knots are the quantiles that a rescaling joins up. With one for each row, it would itself put real people's values
# into the candidate.
_ROWS_FOR_A_KNOT = 20


def knot_shares(real_rows: int) -> Floats:
    """Evenly spaced shares of the rows, at whose ranks a rescaling's knots stand."""
    count = min(max(real_rows // _ROWS_FOR_A_KNOT, 2), _MOST_KNOTS)
    return (np.arange(count) + 0.5) / count


@dataclass(frozen=True)
class Rescaling:
    """Each number to the real number of the same rank."""

    own: Floats = field(repr=False)
    real: Floats = field(repr=False)

    @classmethod
    def between(cls, own: Floats, real: Floats) -> "Rescaling":
        """From both columns' numbers at the same ranks. A scale that was turned round is turned back."""
        if np.ptp(own) and np.ptp(real) and _likeness(-own[::-1], real) > _likeness(own, real):
            real = real[::-1]
        knots, first, count = np.unique(own, return_index=True, return_counts=True)
        return cls(knots, real[first + count // 2])

    def __call__(self, values: Values) -> Values:
        mapped = np.interp(values.number, self.own, self.real)
        return replace(values, number=np.where(np.isnan(values.number), np.nan, mapped), exact_key=None)


def _likeness(first: Floats, second: Floats) -> float:
    return float(np.corrcoef(first, second)[0, 1])


@dataclass(frozen=True)
class Relabelling:
    """Each category to the real category that it stands for."""

    own: Ints = field(repr=False)
    real: Ints = field(repr=False)

    def __call__(self, values: Values) -> Values:
        place = positions(values.key, self.own, -1)
        return replace(values, exact_key=np.where(place < 0, values.key, self.real[place]))
