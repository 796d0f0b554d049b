"""Sums for Pearson's r and the correlation ratio.

They are taken about a value from the data, not about zero, or 1e9 ± 1 would lose all its variance to rounding. Two
sums about different centres are added by moving one to the other's centre.
"""

from dataclasses import dataclass, field

import numpy as np

from synth_eval_spark.kernels.arrays import Array, Floats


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
        self.values = np.ascontiguousarray(np.stack(columns).T) - self.centre
        self.gappy = np.flatnonzero([np.isnan(column).any() for column in columns])
        self.absent = np.isnan(self.values[:, self.gappy]).astype(np.float64)
        if len(self.gappy):
            self.values[np.isnan(self.values)] = 0.0
        self.ones, self.steps = np.ones(len(self.values)), np.arange(len(self.values) + 1, dtype=np.int32)

    def moments(self) -> Moments:
        values, absent, gappy = self.values, self.absent, self.gappy
        width = len(self.centre)
        products = values.T @ values
        # Start from every row, and take away those that a missing value rules out: most columns have none.
        gaps = np.zeros(width)
        gaps[gappy] = absent.sum(axis=0)
        rows = len(values) - gaps - gaps[:, None]
        rows[np.ix_(gappy, gappy)] += absent.T @ absent
        sums, squares = np.tile(self.ones @ values, (width, 1)), np.tile(products.diagonal(), (width, 1))
        if len(gappy):
            present = 1 - absent.T
            sums[gappy], squares[gappy] = present @ values, present @ values**2
        return Moments(self.centre, rows, sums, squares, products)

    def level_sums(self, levels: Array, size: int) -> LevelSums:
        from scipy import sparse  # Only the scans with mixed pairs pay for this import.

        # With 32-bit indices, scipy neither checks nor copies them.
        members = sparse.csc_matrix((self.ones, levels.astype(np.int32), self.steps), shape=(size, len(levels)))
        rows = np.repeat(np.bincount(levels, minlength=size)[:, None], len(self.centre), axis=1).astype(np.float64)
        if len(self.gappy):
            rows[:, self.gappy] -= members @ self.absent
        return LevelSums(self.centre, rows, members @ self.values)


def _typical(numbers: Floats) -> float:
    """One of the numbers, so that a constant column sums to exactly zero."""
    present = numbers[:101][~np.isnan(numbers[:101])]
    present = np.sort(present if len(present) else numbers[~np.isnan(numbers)])
    return float(present[len(present) // 2]) if len(present) else np.nan
