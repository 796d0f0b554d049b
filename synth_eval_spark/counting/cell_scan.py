"""Count every column's cells and every pair's table, for all tables in one job."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from synth_eval_spark.counting.cell_kernel import CELLS, FOREIGN_ROWS, LEVEL_SUMS, MOMENTS, PAIRS, SLICE, CellCounter
from synth_eval_spark.counting.counts import Counts
from synth_eval_spark.counting.foreign import closed_columns, foreign_cells
from synth_eval_spark.counting.pair_tables import Contingency, Pair, PairLayout, contingency
from synth_eval_spark.engine.run_tables import Tables
from synth_eval_spark.engine.table import Table
from synth_eval_spark.engine.transport import Selection, summarise
from synth_eval_spark.model.roles import TableId
from synth_eval_spark.model.summary import Summary
from synth_eval_spark.profiling.subgroups import By
from synth_eval_spark.values.cells import CategoryCells, Cells, NumberCells
from synth_eval_spark.values.columns import Column, Profile

# Limits on the entries of the pair tables in one pass, for the memory of a worker and of the driver. Pairs beyond them
# take further passes.
_CELLS_PER_TABLE = 16_000_000
_CELLS_IN_ALL = 48_000_000


def scan_counts(tables: Tables, profile: Profile, by: By | None, with_pairs: bool) -> dict[TableId, Counts]:
    columns = profile.columns
    if not columns:
        return {table.id: Counts([], {}, None, {}) for table in tables.all}
    closed = tuple((place, foreign_cells(columns[place])) for place in closed_columns(profile))
    selection = Selection([column.key for column in columns])
    grouper = by.grouper(selection) if by else None
    sizes = {i: each.cells.level_count for i, each in enumerate(columns) if isinstance(each.cells, CategoryCells)}
    budget = min(_CELLS_PER_TABLE, _CELLS_IN_ALL // len(tables.all))
    counts: list[Counts] = []
    for pairs in _passes(sizes if with_pairs else {}, budget):
        counter = CellCounter((), grouper, pairs, not counts, with_moments=with_pairs and not counts, closed=closed)
        kernels = {table: (table, replace(counter, cells=_cells(table, columns))) for table in tables.all}
        found = list(summarise(kernels, selection.keys).values())
        counts = counts or [_counts(summary) for summary in found]
        for each, contingencies in zip(counts, _contingencies(found, pairs, sizes), strict=True):
            each.pairs.update(contingencies)
    return {table.id: each for table, each in zip(tables.all, counts, strict=True)}


def _cells(table: Table, columns: list[Column]) -> tuple[Cells, ...]:
    return tuple(
        replace(column.cells, single=True)
        if isinstance(column.cells, NumberCells) and table.fields[column.key].type == "float"
        else column.cells
        for column in columns
    )


def _passes(sizes: dict[int, int], budget: int) -> Iterator[tuple[Pair, ...]]:
    pairs: list[Pair] = []
    cells = 0
    for i, j in combinations(sizes, 2):
        if cells + sizes[i] * sizes[j] > budget and pairs:
            yield tuple(pairs)
            pairs, cells = [], 0
        pairs.append((i, j))
        cells += sizes[i] * sizes[j]
    yield tuple(pairs)


def _counts(summary: Summary) -> Counts:
    cells, (once, twice) = list(summary.under(CELLS).values()), summary[FOREIGN_ROWS].tolist()
    return Counts(cells, {}, summary.get(MOMENTS), summary.under(LEVEL_SUMS), once, twice)


def _contingencies(
    summaries: list[Summary], pairs: tuple[Pair, ...], sizes: dict[int, int]
) -> Iterator[dict[Pair, Contingency]]:
    layout, real = PairLayout.of(pairs, sizes), None
    for summary in summaries:
        flat = np.concatenate(
            [summary.pop(PAIRS.at(start)) for start in range(0, layout.size, SLICE)] or [np.empty(0, np.int64)]
        )
        own = layout.tables(flat)
        real = real or own
        yield {pair: contingency(table, real[pair]) for pair, table in own.items()}
