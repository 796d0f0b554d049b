"""Group the tables into classes and join them. Only a histogram of class sizes reaches the driver."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import numpy as np

from synth_eval_spark.counting.class_kernel import CLASS_SCHEMA, Grouping, classes
from synth_eval_spark.counting.counts import Classes, Counts
from synth_eval_spark.counting.holdout import LEAST_ROWS_TO_TEST
from synth_eval_spark.engine.grouping import group_and_join
from synth_eval_spark.engine.run_tables import Tables
from synth_eval_spark.engine.table import Table
from synth_eval_spark.engine.transport import Selection, transform
from synth_eval_spark.model.roles import HOLDOUT, REAL, TableId
from synth_eval_spark.profiling.subgroups import By
from synth_eval_spark.values.cells import CategoryCells
from synth_eval_spark.values.columns import Column
from synth_eval_spark.values.generalise import EVERYONE, Generalisation

Wanted = tuple[str, Generalisation | None]


def scan_classes(
    real: Table, others: list[Table], wanted: Sequence[Wanted], groupings: list[Grouping], by: By | None, grouped: bool
) -> dict[tuple[TableId, int, int], Classes]:
    """Each other table against real, by table, subgroup and the place of the grouping. `grouped` is `hand_over`'s."""
    selection = Selection()
    views = [selection.view(*each) for each in wanted]
    kernel = partial(classes, views, groupings, by.grouper(selection) if by else None)
    frames = {table: transform(table, selection.keys, kernel, CLASS_SCHEMA, grouped) for table in (real, *others)}
    joined, rows_of = group_and_join(frames, ["grouping", "subgroup", "digest1", "digest2"])
    holdout = next((rows_of[table] for table in others if table.id == HOLDOUT), "0")
    each_other = f"posexplode(array({', '.join(rows_of[table] for table in others)})) as (other, own)"
    histogram = (
        joined.selectExpr("subgroup", "`grouping`", f"{rows_of[real]} as real", f"{holdout} as holdout", each_other)
        .groupBy("other", "subgroup", "grouping", "real", "own")
        .agg({"*": "count", "holdout": "sum"})
        .select("other", "subgroup", "grouping", "real", "own", "count(1)", "sum(holdout)")
    )
    rows = defaultdict(list)
    for other, subgroup, grouping, *sizes in sorted(histogram.collect()):
        rows[others[other].id, subgroup, grouping].append(sizes)
    found = {key: Classes(*np.array(sizes, np.int64).T) for key, sizes in rows.items()}
    for table in () if groupings[0].skip_missing else others:
        real.expect_rows(found[table.id, EVERYONE, 0].real_rows)
        table.expect_rows(found[table.id, EVERYONE, 0].synthetic_rows)
    return found


def scan_whole_rows(
    real: Table, others: list[Table], columns: list[Column], by: By | None
) -> dict[tuple[TableId, int], Classes]:
    if not others:
        return {}
    whole_rows = Grouping(tuple(range(len(columns))), by_subgroup=True)
    found = scan_classes(real, others, [(each.key, None) for each in columns], [whole_rows], by, grouped=False)
    return {(table, subgroup): each for (table, subgroup, _), each in found.items()}


def scan_cells(
    tables: Tables, columns: list[Column], counts: dict[TableId, Counts], by: By | None
) -> dict[tuple[TableId, int], list[Classes]]:
    """Every column's cells beside real's, with the long tails that `counts` lumps together told apart in Spark."""
    groups = [EVERYONE, *(range(by.count) if by else ())]
    cells = {
        (table.id, group): [
            Classes.of_cells(*(rows.sum(axis=0) if group == EVERYONE else rows[group] for rows in pair))
            for pair in zip(counts[REAL].cells, counts[table.id].cells, strict=True)
        ]
        for table in tables.others
        for group in groups
    }
    tails = [place for place, column in enumerate(columns) if _has_tail(column, place, counts.get(HOLDOUT))]
    if tails:
        groupings = [Grouping((view,), by_subgroup=True) for view in range(len(tails))]
        wanted = [(columns[place].key, None) for place in tails]
        for (table, group, view), each in scan_classes(
            tables.real, tables.others, wanted, groupings, by, False
        ).items():
            cells[table, group][tails[view]] = each
    return cells


def _has_tail(column: Column, place: int, holdout: Counts | None) -> bool:
    """Whether the values in the cell `rest` must be told apart.

    A candidate's values that real lacks can share that cell and change no score, but the holdout's test needs its own.
    """
    if not isinstance(column.cells, CategoryCells):
        return False
    unseen = holdout.cells[place][:, column.cells.rest].sum() if holdout else 0
    return bool(column.real_rows[column.cells.rest] or unseen >= LEAST_ROWS_TO_TEST)
