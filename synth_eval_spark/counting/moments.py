"""Sums for Pearson's r and the correlation ratio.

They are taken about a value from the data, not about zero, or 1e9 ± 1 would lose all its variance to rounding. Two
sums about different centres are added by moving one to the other's centre.
"""

from dataclasses import dataclass, field

import numpy as np

from synth_eval_spark.arrays import Array, Floats

_ROWS_IN_CACHE = 4096  # Transposing is several times as fast in blocks that fit the processor's cache.


@dataclass(frozen=True)
class Moments:
    """Entry [i, j] is over the rows where numerics i and j are both present."""

    centre: Floats = field(repr=False)
    rows: Floats
    sums: Floats  # Of numeric j.
    squares: Floats  # Of numeric j.
    products: Floats

    def __add__(self, other: "Moments") -> "Moments":
        centre, shift = _common_centre(self.centre, other.centre)
        sums = other.sums + other.rows * shift
        squares = other.squares + (other.sums + sums) * shift
        products = other.products + other.sums.T * shift + sums * shift[:, None]
        return Moments(
            centre, self.rows + other.rows, self.sums + sums, self.squares + squares, self.products + products
        )


@dataclass(frozen=True)
class LevelSums:
    """Entry [level, j] is over that level's rows where numeric j is present."""

    centre: Floats = field(repr=False)
    rows: Floats
    sums: Floats

    def __add__(self, other: "LevelSums") -> "LevelSums":
        centre, shift = _common_centre(self.centre, other.centre)
        return LevelSums(centre, self.rows + other.rows, self.sums + other.sums + other.rows * shift)


def _common_centre(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    centre = np.where(np.isnan(first), second, first)
    return centre, np.nan_to_num(second - centre)


class Centred:
    """A batch's numerics, one in each column, about their centres and with 0 where missing."""

    def __init__(self, columns: list[Floats]) -> None:
        self.centre = np.array([_typical(column) for column in columns])
        self.gappy = np.flatnonzero([np.isnan(column).any() for column in columns])
        self.values = np.empty((len(columns[0]), len(columns)))
        for start in range(0, len(self.values), _ROWS_IN_CACHE):
            block = slice(start, start + _ROWS_IN_CACHE)
            self.values[block] = (np.stack([column[block] for column in columns]) - self.centre[:, None]).T
        self.absent = np.isnan(self.values.take(self.gappy, axis=1)).astype(np.float64)
        if len(self.gappy):
            self.values[np.isnan(self.values)] = 0.0

    def moments(self) -> Moments:
        values, absent, gappy = self.values, self.absent, self.gappy
        width = len(self.centre)
        products = values.T @ values
        # Start from every row, and take away those that a missing value rules out: most columns have none.
        gaps = np.zeros(width)
        gaps[gappy] = absent.sum(axis=0)
        rows = len(values) - gaps - gaps[:, None]
        rows[np.ix_(gappy, gappy)] += absent.T @ absent
        sums, squares = np.tile(np.ones(len(values)) @ values, (width, 1)), np.tile(products.diagonal(), (width, 1))
        if len(gappy):
            present = 1 - absent.T
            sums[gappy], squares[gappy] = present @ values, present @ values**2
        return Moments(self.centre, rows, sums, squares, products)

    def level_sums(self, levels: Array, size: int) -> LevelSums:
        from synth_eval_spark.counting.loops import level_totals

        counted, sums = level_totals(levels, size, self.values)
        rows = np.repeat(counted[:, None], len(self.centre), axis=1).astype(np.float64)
        if len(self.gappy):
            rows[:, self.gappy] -= level_totals(levels, size, self.absent)[1]
        return LevelSums(self.centre, rows, sums)


def _typical(numbers: Floats) -> float:
    """A centre for the sums. It is one of the numbers, not their mean, so that a constant column sums to exactly 0."""
    present = numbers[:101][~np.isnan(numbers[:101])]
    present = np.sort(present if len(present) else numbers[~np.isnan(numbers)])
    return float(present[len(present) // 2]) if len(present) else np.nan
