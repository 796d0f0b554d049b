"""Whether a candidate keeps the direction and the strength of each link between two columns.

A pair's *effect* is its table's departure from independence, cell by cell. Its length is near Pearson's r or η, but it
has a direction for every kind of pair, and no outlier can sway it.

In a cell it is (p - p₁p₂) / √(p₁p₂). Its *strength* is its length, less what chance adds. Only an effect that is
*clear* in real, being both strong enough and significant, is looked for in a candidate. It is *reversed* if the share
that is kept is surely below 0, and the opposite effect has a strength of 0.025 or more.
"""

from dataclasses import dataclass
from math import sqrt

import numpy as np

from synth_eval_spark.arrays import Floats, Ints
from synth_eval_spark.values.cells import NumberCells
from synth_eval_spark.values.columns import Column

_BANDS = 5
_FEWEST_ROWS = 30  # Of a level that is not pooled.
_SMALL_SHARE = 0.02  # A rarer level weighs as if it were this common, or two rare codes could make a strong link.
_CLEAR_P, _CLEAR_STRENGTH = 1e-4, 0.05
_DEVIATIONS = 4


@dataclass(frozen=True)
class Coarse:
    """A column's levels, merged until each has enough real rows."""

    merge: Floats  # A matrix of the levels by the merged ones. A level that is too rare even when pooled is in none.
    scale: Floats
    # This column's factors in the mean of an effect's squared length by chance, and in half its variance.
    noise: float
    noise_squared: float

    @classmethod
    def of(cls, column: Column) -> "Coarse":
        rows = np.bincount(column.cells.levels, column.real_rows)
        group = np.where(rows >= _FEWEST_ROWS, np.arange(len(rows)), len(rows))
        if isinstance(column.cells, NumberCells) and (inside := rows[:-3]).any():
            band = ((np.cumsum(inside) - inside / 2) * _BANDS // inside.sum()).astype(np.int64)
            group = np.r_[band, band[-1], band[0], _BANDS + 1]  # The last three are above, below and missing.
        merge = (group[:, None] == np.flatnonzero(np.bincount(group, rows) >= _FEWEST_ROWS)).astype(np.float64)
        shares = rows @ merge / max((rows @ merge).sum(), 1)
        scale = np.sqrt(np.maximum(shares, _SMALL_SHARE))
        covariance = (np.diag(shares) - np.outer(shares, shares)) / np.outer(scale, scale)
        return cls(merge, scale, float(covariance.trace()), float((covariance**2).sum()))


def effect(table: Ints, first: Coarse, second: Coarse) -> Floats:
    merged = first.merge.T @ table @ second.merge
    shares = merged / max(merged.sum(), 1)
    return (shares - shares.sum(axis=1)[:, None] * shares.sum(axis=0)) / first.scale[:, None] / second.scale


@dataclass(frozen=True, slots=True)
class Link:
    """A clear effect in real, and what a candidate has of it."""

    strength: float
    kept: float  # 1 for all of it, 0 for none, and below that for its opposite.
    error: float  # The standard error of `kept`, from the candidate's sampling alone.
    real_error: float  # The same, from real's.

    @property
    def is_reversed(self) -> bool:
        return self.kept < -max(_DEVIATIONS * self.error, _CLEAR_STRENGTH / self.strength / 2)

    @property
    def is_surely_weaker(self) -> bool:
        return 1 - self.kept > (_DEVIATIONS + 1) * sqrt(self.error**2 + self.real_error**2)


def link(real: Ints, own: Ints, first: Coarse, second: Coarse, clustering: float) -> Link | None:
    """None if real shows no clear effect."""
    from scipy.special import chdtrc

    mean, spread = first.noise * second.noise, first.noise_squared * second.noise_squared
    if spread < 1e-12:
        return None
    truth, real_rows, rows = effect(real, first, second), real.sum() / clustering, own.sum() / clustering
    length = float((truth**2).sum())
    squared = length - mean / real.sum()
    # Satterthwaite's χ² for a weighted sum of squares.
    if squared < _CLEAR_STRENGTH**2 or chdtrc(mean**2 / spread, real_rows * length * mean / spread) > _CLEAR_P:
        return None
    along = float((truth * effect(own, first, second)).sum())
    # Where a person's rows are alike, chance adds up to `clustering` times as much to real's length as was taken off.
    real_error = (
        sqrt(length / real_rows + 2 * spread / real_rows**2) + mean * (1 / real_rows - 1 / real.sum()) / _DEVIATIONS
    )
    return Link(sqrt(squared), along / squared, sqrt(length / rows) / squared, real_error / squared)
