"""Group the tables into classes and join them. Only a histogram of class sizes reaches the driver."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import numpy as np

from synth_eval_spark.counting.class_kernel import CLASS_SCHEMA, Grouping, classes
from synth_eval_spark.counting.counts import Classes, Counts
from synth_eval_spark.counting.holdout import LEAST_ROWS_TO_TEST
from synth_eval_spark.engine.grouping import group_and_join
from synth_eval_spark.engine.table import Table, Tables
from synth_eval_spark.engine.transport import Selection, transform
from synth_eval_spark.profiling.subgroups import By
from synth_eval_spark.values.cells import CategoryCells
from synth_eval_spark.values.columns import Column
from synth_eval_spark.values.generalise import EVERYONE, Generalisation

Wanted = tuple[str, Generalisation | None]


def scan_classes(
    tables: list[Table], wanted: Sequence[Wanted], groupings: list[Grouping], by: By | None, grouped: bool
) -> dict[tuple[int, int, int], Classes]:
    """By (place in `tables`, subgroup, grouping), each against the first table."""
    selection = Selection()
    views = [selection.view(*each) for each in wanted]
    kernel = partial(classes, views, groupings, by.grouper(selection) if by else None)
    frames = [transform(table, selection.keys, kernel, CLASS_SCHEMA, grouped) for table in tables]
    others = ", ".join(f"n{number}" for number in range(1, len(tables)))
    holdout = f"n{len(tables) - 1}" if tables[-1].input.role == "holdout" else "0"
    histogram = (
        group_and_join(frames, ["grouping", "subgroup", "digest1", "digest2"])
        .selectExpr(
            "subgroup", "`grouping`", "n0", f"{holdout} as holdout", f"posexplode(array({others})) as (other, f)"
        )
        .groupBy("other", "subgroup", "grouping", "n0", "f")
        .agg({"*": "count", "holdout": "sum"})
        .select("other", "subgroup", "grouping", "n0", "f", "count(1)", "sum(holdout)")
    )
    rows = defaultdict(list)
    for other, subgroup, grouping, *sizes in histogram.collect():
        rows[other + 1, subgroup, grouping].append(sizes)
    found = {key: Classes(*np.array(sorted(sizes), np.int64).T) for key, sizes in sorted(rows.items())}
    if not groupings[0].skip_missing:
        for place, table in enumerate(tables[1:], 1):
            tables[0].expect_rows(found[place, EVERYONE, 0].real_rows)
            table.expect_rows(found[place, EVERYONE, 0].synthetic_rows)
    return found


def scan_copies(
    tables: Tables, columns: list[Column], by: By | None, with_candidates: bool
) -> dict[tuple[int, int], Classes]:
    numbers = [number for number in range(len(tables.all)) if with_candidates or number not in tables.candidates]
    whole_rows = Grouping(tuple(range(len(columns))), by_subgroup=True)
    found = scan_classes(
        [tables.all[n] for n in numbers], [(each.key, None) for each in columns], [whole_rows], by, False
    )
    return {(numbers[place], subgroup): each for (place, subgroup, _), each in found.items()}


def scan_cells(
    tables: Tables, columns: list[Column], counts: list[Counts], by: By | None
) -> dict[tuple[int, int], list[Classes]]:
    """Every column's cells beside real's, with the long tails that `counts` lumps together told apart in Spark."""
    groups = [EVERYONE, *(range(len(counts[0].cells[0])) if by else ())]
    cells = {
        (table, group): [
            Classes.of_cells(*(rows.sum(axis=0) if group == EVERYONE else rows[group] for rows in pair))
            for pair in zip(counts[0].cells, counts[table].cells, strict=True)
        ]
        for table in tables.others
        for group in groups
    }
    tails = [place for place, column in enumerate(columns) if _has_tail(column, place, counts, tables.holdout)]
    if tails:
        groupings = [Grouping((view,), by_subgroup=True) for view in range(len(tails))]
        found = scan_classes(tables.all, [(columns[place].key, None) for place in tails], groupings, by, grouped=False)
        for (table, group, view), each in found.items():
            cells[table, group][tails[view]] = each
    return cells


def _has_tail(column: Column, place: int, counts: list[Counts], holdout: int | None) -> bool:
    """A candidate's values that real lacks can share a cell and change no score; the holdout's test needs more."""
    if not isinstance(column.cells, CategoryCells):
        return False
    unseen = 0 if holdout is None else counts[holdout].cells[place][:, column.cells.rest].sum()
    return bool(column.real_rows[column.cells.rest] or unseen >= LEAST_ROWS_TO_TEST)
