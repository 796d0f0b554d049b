"""The tables that count each pair of categoricals, which lie end to end in one array."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from synth_eval_spark.arrays import Array, Ints
from synth_eval_spark.secrecy.guessing import guessable_cell

Pair = tuple[int, int]  # Two columns, by their places.


class PairLayout(NamedTuple):
    """For each pair: its columns, its table's numbers of rows and columns, and where that table starts."""

    first: Array
    second: Array
    height: Array
    width: Array
    start: Array

    @classmethod
    def of(cls, pairs: Sequence[Pair], level_counts: dict[int, int]) -> "PairLayout":
        shapes = [(first, second, level_counts[first], level_counts[second]) for first, second in pairs]
        first, second, height, width = np.array(shapes, np.uint64).reshape(-1, 4).T.copy()
        return cls(first, second, height, width, np.cumsum(height * width) - height * width)

    @property
    def size(self) -> int:
        return int(self.height @ self.width)

    def tables(self, flat: Ints) -> dict[Pair, Ints]:
        return {
            (first, second): flat[start : start + height * width].reshape(height, width)
            for first, second, height, width, start in zip(*(each.tolist() for each in self), strict=True)
        }


@dataclass(frozen=True, slots=True)
class Contingency:
    """What the metrics need of one pair's table."""

    chi_square: float
    rows: int
    levels: int  # The smaller of its numbers of non-empty rows and columns.
    most_levels: int  # The larger.
    sparseness: float  # What rare levels add to the variance of χ² between unrelated columns (Haldane).
    unseen_rows: int  # Rows in cells that are empty in real.
    guessable_cell: int  # See `secrecy.blurring`.


def contingency(table: Ints, real: Ints) -> Contingency:
    filled = table[table.any(axis=1)][:, table.any(axis=0)].astype(np.float64)
    rows = filled.sum()
    expected = np.outer(filled.sum(axis=1), filled.sum(axis=0)) / rows
    chi_square = float(((filled - expected) ** 2 / expected).sum())
    first, second = (max((rows / totals).sum() - len(totals) ** 2, 0) for totals in map(filled.sum, (0, 1)))
    sparseness = float(first * second / rows)
    unseen, fewest = int(table[real == 0].sum()), guessable_cell(filled)
    return Contingency(chi_square, int(rows), min(filled.shape), max(filled.shape), sparseness, unseen, fewest)
