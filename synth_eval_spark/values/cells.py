"""The cells of a column. The last cell is always missing."""

from dataclasses import dataclass, field

import numpy as np

from synth_eval_spark.arrays import Array, Floats, Ints, positions
from synth_eval_spark.values.canonical import MISSING, Values

COMMONEST = 1000  # Values counted one by one; a longer tail is summed in Spark.
PAIR_VALUES = 100


@dataclass(frozen=True)
class CategoryCells:
    """The real table's commonest values, commonest first, then one cell for all the rest."""

    keys: Ints = field(repr=False)

    @property
    def size(self) -> int:
        return len(self.keys) + 2

    @property
    def outside(self) -> list[int]:
        """The cell of the values that are not among the commonest."""
        return [self.size - 2]

    @property
    def levels(self) -> Ints:
        """Each cell's level in a pair."""
        kept = min(len(self.keys), PAIR_VALUES)
        return np.r_[np.minimum(np.arange(self.size - 1), kept), kept + 1]

    def of(self, values: Values) -> Ints:
        keys = values.key
        cells = positions(keys, self.keys, len(self.keys))
        cells[keys == MISSING] = self.size - 1
        return values.per_row(cells)


@dataclass(frozen=True)
class NumberCells:
    """One cell up to each edge, then above the real maximum, then below the real minimum."""

    edges: Floats = field(repr=False)
    single: bool = False  # One side is a FLOAT, whose rounding must not move a value across its own edge.

    @property
    def size(self) -> int:
        return len(self.edges) + 3

    @property
    def outside(self) -> list[int]:
        """The cells above the real maximum and below the real minimum."""
        return [self.size - 3, self.size - 2]

    def of(self, values: Values) -> Ints:
        precision = np.float32 if self.single else np.float64
        with np.errstate(over="ignore"):
            numbers, edges = values.number.astype(precision, copy=False), self.edges.astype(precision)
        # For the usual twenty edges, comparing with each is several times as fast as a binary search.
        cells: Array = np.zeros(len(numbers), np.uint8 if self.size < 256 else np.uint16)
        for edge in edges:
            cells += (numbers > edge).view(np.uint8)
        if len(edges):
            cells[numbers < edges[0]] = self.size - 2
        cells[np.isnan(numbers)] = self.size - 1
        return values.per_row(cells.astype(np.int64))


Cells = CategoryCells | NumberCells
