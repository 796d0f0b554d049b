"""The cells of a column: the categories or bands in which its rows are counted."""

from dataclasses import dataclass, field

import numpy as np

from synth_eval_spark.arrays import Array, Floats, Ints, positions
from synth_eval_spark.values.canonical import MISSING, Values

COMMONEST = 1000  # So many values get a cell each. Rarer ones share `rest`, and a later scan tells them apart.
PAIR_VALUES = 100


@dataclass(frozen=True)
class CategoryCells:
    """One cell for each of the real table's commonest values, commonest first, then `rest`, then `missing`."""

    keys: Ints = field(repr=False)

    @property
    def inside(self) -> slice:
        return slice(len(self.keys))

    @property
    def rest(self) -> int:
        """The cell of the values that are not among the commonest."""
        return len(self.keys)

    @property
    def outside(self) -> list[int]:
        return [self.rest]

    @property
    def missing(self) -> int:
        return self.rest + 1

    @property
    def size(self) -> int:
        return self.missing + 1

    @property
    def levels(self) -> Ints:
        """Each cell's level in a pair's table, which pools all but the commonest PAIR_VALUES."""
        kept = min(len(self.keys), PAIR_VALUES)
        return np.r_[np.minimum(np.arange(self.missing), kept), kept + 1]

    @property
    def level_count(self) -> int:
        return int(self.levels.max()) + 1

    def rows(self, inside: Ints, present: int, missing: int) -> Ints:
        """The rows in every cell, from those of the commonest values."""
        return np.r_[inside, present - inside.sum(), missing]

    def of(self, values: Values) -> Ints:
        keys = values.key
        cells = positions(keys, self.keys, self.rest)
        cells[keys == MISSING] = self.missing
        return values.per_row(cells)


@dataclass(frozen=True)
class NumberCells:
    """One cell up to each edge, then `above` the real maximum, `below` the real minimum, and `missing`.

    Then comes one for each word that real has among its numbers. In pairs and in what is shown, they go with missing.
    """

    edges: Floats = field(repr=False)
    single: bool = False  # Compare in single precision, or a FLOAT's rounding could move a value across an edge.
    words: tuple[int, ...] = field(default=(), repr=False)  # Their keys.

    @property
    def inside(self) -> slice:
        return slice(len(self.edges))

    @property
    def above(self) -> int:
        return len(self.edges)

    @property
    def below(self) -> int:
        return self.above + 1

    @property
    def outside(self) -> list[int]:
        return [self.above, self.below]

    @property
    def missing(self) -> int:
        return self.below + 1

    @property
    def size(self) -> int:
        return self.missing + 1 + len(self.words)

    @property
    def levels(self) -> Ints:
        """Each cell's level in a pair's table. Neighbours share one only if `bins` is large."""
        kept = min(self.above, PAIR_VALUES + 1)
        return np.r_[
            np.arange(self.above) * kept // max(self.above, 1), kept + np.arange(3 + len(self.words)).clip(max=2)
        ]

    @property
    def level_count(self) -> int:
        return int(self.levels.max()) + 1

    def rows(self, inside: Ints, others: int, words: tuple[int, ...] = ()) -> Ints:
        """The rows in every cell, for the real table, which has none outside its own range.

        `others` have no number, and `words` says how many of them have each word.
        """
        return np.r_[inside, 0, 0, others - sum(words), np.array(words, np.int64)]

    def of(self, values: Values) -> Ints:
        precision = np.float32 if self.single else np.float64
        with np.errstate(over="ignore"):
            numbers, edges = values.number.astype(precision, copy=False), self.edges.astype(precision)
        # For the usual twenty edges, comparing with each is several times as fast as a binary search.
        cells: Array = np.zeros(len(numbers), np.uint8 if self.size < 256 else np.uint16)
        for edge in edges:
            cells += (numbers > edge).view(np.uint8)
        if len(edges):
            cells[numbers < edges[0]] = self.below
        cells[np.isnan(numbers)] = self.missing
        for cell, word in enumerate(self.words, self.missing + 1):
            cells[values.key == word] = cell
        return values.per_row(cells.astype(np.int64))


Cells = CategoryCells | NumberCells
