"""Settle the subgroups of the `by` column."""

from dataclasses import dataclass

import numpy as np

from synth_eval_spark.arrays import Ints
from synth_eval_spark.config.settings import Settings
from synth_eval_spark.engine.table import Table
from synth_eval_spark.engine.transport import Selection
from synth_eval_spark.profiling.commonest import scan_commonest
from synth_eval_spark.secrecy.suppression import Bars, bars, category_bars, hidden
from synth_eval_spark.values.cells import CategoryCells, Cells
from synth_eval_spark.values.columns import Column, Subgroups
from synth_eval_spark.values.generalise import Generalisation, Grouper

MOST_SUBGROUPS = 500
POOLED = "(small groups, pooled)"


@dataclass(frozen=True)
class By:
    key: str
    generalisation: Generalisation | None
    cells: Cells
    group_of_cell: Ints
    subgroups: Subgroups

    @property
    def count(self) -> int:
        return int(self.group_of_cell.max()) + 1

    def grouper(self, selection: Selection) -> Grouper:
        return Grouper(selection.view(self.key, self.generalisation), self.cells, self.group_of_cell)


def generalisation_of(column: Column, settings: Settings) -> Generalisation | None:
    rule = settings.generalisation(column.name)
    return rule.kernel() if rule else None


def find_subgroups(real: Table, column: Column, settings: Settings) -> By:
    generalisation = generalisation_of(column, settings)
    if generalisation is None:
        return _by(column, None, column.cells, bars(column, settings.min_cell))
    (top,) = scan_commonest(real, [(column.key, generalisation)])
    cells = CategoryCells(top.keys)
    missing = min(column.missing_rows, real.rows - int(top.rows.sum()))  # Words among numbers are values here.
    rows = cells.rows(top.rows, real.rows - missing, missing)
    labels = [generalisation.label(label) for label in top.labels]
    return _by(column, generalisation, cells, category_bars(cells, labels, rows, settings.min_cell))


def _by(column: Column, generalisation: Generalisation | None, cells: Cells, shown: Bars) -> By:
    """The groups are the bars that the column's distribution shows, so that one can't undo the other's suppression."""
    own = [bar for bar in range(len(shown.labels)) if bar != shown.pool and shown.real_rows[bar] >= shown.min_cell]
    own = own[:MOST_SUBGROUPS]
    group_of_bar = np.full(len(shown.labels), len(own))
    group_of_bar[own] = np.arange(len(own))
    rows = np.bincount(group_of_bar, shown.real_rows, len(own) + 1).astype(np.int64)
    secret = hidden(rows, shown.min_cell) | set(group_of_bar[list(shown.hidden)].tolist())
    if generalisation:  # These groups overlap the column's bars, so subtracting could reveal a small count.
        secret = set(range(len(rows)))
    subgroups = Subgroups((*(shown.labels[bar] for bar in own), POOLED), rows, frozenset(secret))
    return By(column.key, generalisation, cells, group_of_bar[shown.bar_of_cell], subgroups)
