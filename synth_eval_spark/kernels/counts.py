"""Cell counts and all pair statistics of a table, from one pass over its batches."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from synth_eval_spark.kernels.arrays import Ints
from synth_eval_spark.kernels.cells import CategoryCells, Cells, NumberCells
from synth_eval_spark.kernels.decoding import Batch
from synth_eval_spark.kernels.generalise import Grouper
from synth_eval_spark.kernels.moments import Centred

SLICE = 2**15  # Pair tables leave in slices, so that merging many partitions needs little memory.


@dataclass(frozen=True)
class Counter:
    cells: tuple[Cells, ...]
    grouper: Grouper | None
    pairs: tuple[tuple[int, int], ...]  # The categorical pairs to count.
    with_cells: bool
    with_moments: bool

    def __call__(self, batches: Iterable[Batch]) -> Iterator[tuple[Any, Any]]:
        level_of = {i: cells.levels for i, cells in enumerate(self.cells) if isinstance(cells, CategoryCells)}
        sizes = {i: int(levels[-1]) + 1 for i, levels in level_of.items()}
        tables = np.zeros(sum(sizes[i] * sizes[j] for i, j in self.pairs), np.int64)
        for batch in batches:
            codes = [cells.of(values) for cells, values in zip(self.cells, batch.columns, strict=True)]
            levels = {i: codes[i] if len(of) == sizes[i] else of[codes[i]] for i, of in level_of.items()}
            self._count_pairs(levels, sizes, tables)
            if self.with_cells:
                yield from self._count_cells(batch, codes)
            if self.with_moments:
                yield from self._sum_moments(batch, levels, sizes)
        for start in range(0, len(tables), SLICE):
            yield ("pairs", start), tables[start : start + SLICE]

    def _count_pairs(self, levels: dict[int, Ints], sizes: dict[int, int], tables: Ints) -> None:
        narrow = {i: column.astype(np.int16) for i, column in levels.items()}
        start = 0
        for i, j in self.pairs:
            size = sizes[i] * sizes[j]
            tables[start : start + size] += np.bincount(narrow[i] * np.int16(sizes[j]) + narrow[j], minlength=size)
            start += size

    def _count_cells(self, batch: Batch, codes: list[Ints]) -> Iterator[tuple[Any, Ints]]:
        """A row of counts for each subgroup."""
        groups, group = (self.grouper.size, self.grouper.of(batch.columns)) if self.grouper else (1, None)
        for i, cells in enumerate(self.cells):
            joint = codes[i] if group is None else group * cells.size + codes[i]
            yield ("cells", i), np.bincount(joint, minlength=groups * cells.size).reshape(groups, cells.size)

    def _sum_moments(self, batch: Batch, levels: dict[int, Ints], sizes: dict[int, int]) -> Iterator[tuple[Any, Any]]:
        numerics = [batch.columns[i].numbers() for i, cells in enumerate(self.cells) if isinstance(cells, NumberCells)]
        if numerics:
            centred = Centred(numerics)
            yield ("moments", 0), centred.moments()
            for i, column in levels.items():
                yield ("levels", i), centred.level_sums(column, sizes[i])


@dataclass(frozen=True, slots=True)
class Contingency:
    """What the metrics need of one pair's table."""

    chi_square: float
    rows: int
    levels: int  # The smaller of its numbers of non-empty rows and columns.
    unseen_rows: int  # Rows in cells that are empty in real.


def contingency(table: Ints, real: Ints) -> Contingency:
    filled = table[table.any(axis=1)][:, table.any(axis=0)].astype(np.float64)
    rows = filled.sum()
    expected = np.outer(filled.sum(axis=1), filled.sum(axis=0)) / rows
    chi_square = float(((filled - expected) ** 2 / expected).sum())
    return Contingency(chi_square, int(rows), min(filled.shape), int(table[real == 0].sum()))
