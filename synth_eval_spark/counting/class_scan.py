"""Group the tables into classes and join them. Only a histogram of class sizes reaches the driver."""

from collections.abc import Iterable, Sequence
from functools import partial
from math import inf, prod

import numpy as np

from synth_eval_spark.arrays import run_starts
from synth_eval_spark.counting.class_kernel import CLASS, SIZES, Classifier, Grouping, class_sizes
from synth_eval_spark.counting.counts import Classes, Counts
from synth_eval_spark.engine.run_tables import Tables
from synth_eval_spark.engine.shuffle.joins import Join, Shuffle, Side, joined
from synth_eval_spark.engine.table import Table
from synth_eval_spark.engine.transport import Selection
from synth_eval_spark.model.roles import HOLDOUT, REAL, TableId
from synth_eval_spark.model.summary import Summary
from synth_eval_spark.profiling.subgroups import By
from synth_eval_spark.values.cells import CategoryCells
from synth_eval_spark.values.columns import Column
from synth_eval_spark.values.generalise import EVERYONE, Generalisation

Wanted = tuple[Column, Generalisation | None]
Found = dict[tuple[TableId, int, int], Classes]  # By table, subgroup and the place of the grouping.

_ROWS_WORTH_GROUPING = 4  # For each combination.
_ROWS_IN_A_PARTITION = 2_000_000  # Roughly.


def has_few_combinations(columns: Iterable[Column], real: Table) -> bool:
    """Whether it pays for Spark to count equal rows before it hands them to Python."""
    return _combinations(columns) * _ROWS_WORTH_GROUPING <= real.rows


def _combinations(columns: Iterable[Column]) -> float:
    """The most that real can have. Missing is one more value."""
    return prod(inf if column.distinct is None else column.distinct + 1.0 for column in columns)


def _rows_once_grouped(table: Table, columns: list[Column]) -> float:
    """Spark groups a whole table at once, but a snapshot is grouped a partition at a time."""
    times = 1 + table.rows // _ROWS_IN_A_PARTITION if table.snapshot else 1
    return min(times * _combinations(columns), table.rows)


def classes_join(
    name: str, real: Table, others: list[Table], wanted: Sequence[Wanted], groupings: list[Grouping], by: By | None
) -> Join[Found]:
    """Each other table against real."""
    tables, selection = [real, *others], Selection()
    views = [selection.view(column.key, generalisation) for column, generalisation in wanted]
    columns = [column for column, _ in wanted]
    grouped = has_few_combinations(columns, real)
    parts = len(groupings) + (sum(each.by_subgroup for each in groupings) if by else 0)
    most = parts * sum(table.rows for table in tables)
    # A candidate may have more combinations than real, so the buckets allow for the most, and only the tasks are fewer.
    likely = parts * sum(_rows_once_grouped(table, columns) for table in tables) if grouped else most
    classifier = Classifier(views, groupings, by.grouper(selection) if by else None)
    sides = [
        Side(table, selection.keys, partial(classifier, place), grouped=grouped) for place, table in enumerate(tables)
    ]
    holdout = next((place for place, table in enumerate(tables) if table.id == HOLDOUT), None)
    reducer, finish = partial(class_sizes, len(tables), holdout), partial(_classes, tables, groupings[0].skip_missing)
    return Join(Shuffle(name, sides, CLASS, most, likely), reducer, finish)


def _classes(tables: list[Table], skips_rows: bool, summary: Summary) -> Found:
    found = {}
    for other, sizes in summary.under(SIZES).items():
        rows = sizes.rows()
        for own in np.split(rows, run_starts(*rows.T[:2])[1:]):
            found[tables[other].id, int(own[0, 0]), int(own[0, 1])] = Classes(*own.T[2:])
    for table in () if skips_rows else tables[1:]:
        tables[0].expect_rows(found[table.id, EVERYONE, 0].real_rows)
        table.expect_rows(found[table.id, EVERYONE, 0].synthetic_rows)
    return found


def whole_rows_join(
    real: Table, others: list[Table], columns: list[Column], by: By | None
) -> Join[dict[tuple[TableId, int], Classes]]:
    whole_rows = Grouping(tuple(range(len(columns))), by_subgroup=True)
    join = classes_join("whole rows", real, others, [(each, None) for each in columns], [whole_rows], by)
    return join.then(lambda found: {(table, subgroup): each for (table, subgroup, _), each in found.items()})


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
        wanted = [(columns[place], None) for place in tails]
        (found,) = joined(classes_join("long tails", tables.real, tables.others, wanted, groupings, by))
        for (table, group, view), each in found.items():
            cells[table, group][tails[view]] = each
    return cells


def _has_tail(column: Column, place: int, holdout: Counts | None) -> bool:
    """Whether the values in the cell `rest` must be told apart.

    A candidate's values that real lacks can share that cell and change no score, but the holdout's test needs its own.
    """
    if not isinstance(column.cells, CategoryCells):
        return False
    unseen = holdout.cells[place][:, column.cells.rest].sum() if holdout else 0
    return bool(column.real_rows[column.cells.rest] or unseen > 1)
