"""Count every column's cells and every pair's table, for all tables in one job."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from synth_eval_spark.arrays import Ints
from synth_eval_spark.counting.cell_kernel import (
    CELLS,
    LEVEL_SUMS,
    MOMENTS,
    OUT_OF_DOMAIN_ROWS,
    PAIRS,
    SLICE,
    WEIGHTED,
    CellCounter,
)
from synth_eval_spark.counting.counts import Counts
from synth_eval_spark.counting.extra_counts import ExtraCounts
from synth_eval_spark.counting.out_of_domain import closed_columns, out_of_domain_cells
from synth_eval_spark.counting.pair_tables import Pair, PairLayout, contingency
from synth_eval_spark.counting.weights import WEIGHTS
from synth_eval_spark.engine.run_tables import Tables
from synth_eval_spark.engine.table import Table
from synth_eval_spark.engine.transport import Selection, summarise_each
from synth_eval_spark.model.roles import TableId
from synth_eval_spark.model.summary import Summary
from synth_eval_spark.profiling.subgroups import By
from synth_eval_spark.values.cells import CategoryCells, Cells, NumberCells
from synth_eval_spark.values.columns import Column, Profile

# Limits on the entries of the pair tables in one pass, for the memory of a worker and of the driver. Pairs beyond them
# take further passes.
_CELLS_PER_TABLE = 16_000_000
_CELLS_IN_ALL = 48_000_000


@dataclass(frozen=True)
class Wanted:
    """What to count beside the cells."""

    associations: bool = False
    weight: str | None = None  # Its key.
    extra_counts: ExtraCounts | None = None


def scan_counts(tables: Tables, profile: Profile, by: By | None, wanted: Wanted) -> dict[TableId, Counts]:
    columns, extra_counts = profile.columns, wanted.extra_counts
    if not columns:
        return {table.id: Counts([], {}, None, {}) for table in tables.all}
    sizes = {i: each.cells.level_count for i, each in enumerate(columns)}
    categories = (i for i, each in enumerate(columns) if isinstance(each.cells, CategoryCells))
    categorical, extra = (
        set(combinations(categories, 2) if wanted.associations else ()),
        set(extra_counts.pairs if extra_counts else ()),
    )
    counts: list[Counts] = []
    for pairs in _passes(sorted(categorical | extra), sizes, min(_CELLS_PER_TABLE, _CELLS_IN_ALL // len(tables.all))):
        scans = {
            table: _pairs_alone(table, columns, pairs) if counts else _everything(table, profile, by, pairs, wanted)
            for table in tables.all
        }
        found = list(summarise_each(scans, joints=extra_counts.joints if extra_counts and not counts else ()).values())
        counted = list(_pair_tables(found, PairLayout.of(pairs, sizes)))
        counts = counts or list(map(_counts, found))
        for each, own in zip(counts, counted, strict=True):
            each.pairs.update({pair: contingency(own[pair], counted[0][pair]) for pair in own if pair in categorical})
            if extra_counts:
                each.extra.add(extra_counts.compare(counted[0], {pair: own[pair] for pair in own if pair in extra}))
    return {table.id: each for table, each in zip(tables.all, counts, strict=True)}


def _pairs_alone(table: Table, columns: list[Column], pairs: tuple[Pair, ...]) -> tuple[Table, list[str], CellCounter]:
    return (
        table,
        [column.key for column in columns],
        CellCounter(_cells(table, columns), None, pairs, False, False, count_type=_count_type(table)),
    )


def _everything(
    table: Table, profile: Profile, by: By | None, pairs: tuple[Pair, ...], wanted: Wanted
) -> tuple[Table, list[str], CellCounter]:
    columns, extra_counts, cells = profile.columns, wanted.extra_counts, _cells(table, profile.columns)
    selection = Selection([*(column.key for column in columns), *(extra_counts.keys if extra_counts else ())])
    counter = CellCounter(
        cells,
        by.grouper(selection) if by else None,
        pairs,
        with_cells=True,
        with_moments=wanted.associations,
        closed=tuple((place, out_of_domain_cells(columns[place])) for place in closed_columns(profile)),
        count_type=_count_type(table),
        weight=selection.view(wanted.weight).position if wanted.weight and table.has(wanted.weight) else None,
        extra_counts=extra_counts.counter(cells) if extra_counts else None,
    )
    return table, selection.keys, counter


def _count_type(table: Table) -> type:
    """Half the memory, where even two such tables' counts can be added without overflow."""
    return np.int32 if table.rows < 2**30 else np.int64


def _cells(table: Table, columns: list[Column]) -> tuple[Cells, ...]:
    return tuple(
        replace(column.cells, single=True)
        if isinstance(column.cells, NumberCells) and table.fields[column.key].type == "float"
        else column.cells
        for column in columns
    )


def _passes(wanted: list[Pair], sizes: dict[int, int], budget: int) -> Iterator[tuple[Pair, ...]]:
    pairs: list[Pair] = []
    cells = 0
    for i, j in wanted:
        if cells + sizes[i] * sizes[j] > budget and pairs:
            yield tuple(pairs)
            pairs, cells = [], 0
        pairs.append((i, j))
        cells += sizes[i] * sizes[j]
    yield tuple(pairs)


def _counts(summary: Summary) -> Counts:
    cells, (once, twice) = list(summary.under(CELLS).values()), summary[OUT_OF_DOMAIN_ROWS].tolist()
    weighted = list(summary.under(WEIGHTED).values())
    moments, levels = summary.get(MOMENTS), summary.under(LEVEL_SUMS)
    return Counts(cells, {}, moments, levels, once, twice, summary.get(WEIGHTS), weighted, summary)


def _pair_tables(summaries: list[Summary], layout: PairLayout) -> Iterator[dict[Pair, Ints]]:
    for summary in summaries:
        slices = [summary.pop(PAIRS.at(start)) for start in range(0, layout.size, SLICE)]
        yield layout.tables(np.concatenate(slices or [np.empty(0, np.int64)]))
