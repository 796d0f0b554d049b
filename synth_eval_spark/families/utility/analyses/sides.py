"""What the analyses read from one table of each role, and how it is encoded."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from synth_eval_spark.arrays import Ints
from synth_eval_spark.config.settings import Settings
from synth_eval_spark.engine.run_tables import Tables
from synth_eval_spark.engine.running import run_kernel
from synth_eval_spark.engine.transport import Selection, hand_over
from synth_eval_spark.families.utility.analyses.design import Factor, Number
from synth_eval_spark.families.utility.analyses.kernel import Encoder
from synth_eval_spark.model.roles import TableId
from synth_eval_spark.profiling.conditions import typed_as_in_real
from synth_eval_spark.profiling.subgroups import find_subgroups
from synth_eval_spark.secrecy.suppression import MISSING
from synth_eval_spark.values.cells import NumberCells
from synth_eval_spark.values.columns import Column, Profile
from synth_eval_spark.values.generalise import Grouper, View
from synth_eval_spark.values.parsing import DAY, column_key
from synth_eval_spark.values.person_ids import Owners
from synth_eval_spark.values.sql_types import SQL_TYPES


@dataclass
class Side:
    """One table of each role, and what the analyses need of it."""

    tables: Tables
    profile: Profile
    settings: Settings
    owners: Owners
    prefix: str  # Of its fields.
    selection: Selection = field(default_factory=Selection)
    predictors: dict[str, View | Grouper] = field(default_factory=dict)
    typed: list[Column] = field(default_factory=list)

    def _field(self, encoding: View | Grouper) -> str:
        name = f"{self.prefix}{len(self.predictors)}"
        self.predictors[name] = encoding
        return name

    def predictor(self, column: Column) -> Number | Factor:
        view, cells = self.selection.view(column.key), column.cells
        if isinstance(cells, NumberCells):
            edges = cells.edges if len(cells.edges) else np.zeros(1)
            centre, scale = float(np.median(edges)), float(np.ptp(edges)) or 1.0
            return Number(column.name, self._field(view), centre, scale, DAY if column.holds == "date" else 1)
        levels = np.r_[np.arange(cells.missing), -1]
        return Factor(column.name, self._field(Grouper(view, cells, levels)), (*column.labels, None))

    def groups(self, column: Column) -> Factor:
        if column.kind == "numeric" or self.settings.generalisation(column.name):
            by = find_subgroups(self.tables.real, column, self.settings.showing(self.profile.min_rows))
            return Factor(column.name, self._field(by.grouper(self.selection)), (*by.subgroups.labels[:-1], None))
        grouper = Grouper(self.selection.view(column.key), column.cells, np.arange(column.cells.size))
        return Factor(column.name, self._field(grouper), (*column.labels, None, MISSING))

    def bars(self, column: Column, bar_of_cell: Ints) -> str:
        """The field that has each row's bar in the column's distribution."""
        return self._field(Grouper(self.selection.view(column.key), column.cells, bar_of_cell))

    def has_weights(self, table: TableId) -> bool:
        return bool(self.settings.weight and self.tables[table].has(self.settings.weight))

    def encoder(self, wanted: TableId) -> tuple[list[str], Encoder]:
        """With the keys of the columns that it reads."""
        settings, selection = self.settings, Selection(list(self.selection.keys))
        weight = selection.view(column_key(settings.weight or "")) if self.has_weights(wanted) else None
        contents = [column.key for column in self.profile.columns if self.owners.has_keyless]
        keys = [*selection.keys, *self.owners.keys, *contents]
        return keys, Encoder(self.predictors, {}, weight, self.owners, len(selection.keys))

    def encoded(self, wanted: TableId) -> DataFrame:
        table, (keys, encoder) = self.tables[wanted], self.encoder(wanted)
        typed = {f"_raw{n}": typed_as_in_real(table, self.tables.real, each) for n, each in enumerate(self.typed)}
        carried = [f"{table.fields[each.key].sql} as {name}" for each, name in zip(self.typed, typed, strict=True)]
        frame, decoder = hand_over(table, keys, carried=carried)
        made = {name: "short" if isinstance(each, Grouper) else "double" for name, each in self.predictors.items()}
        made |= ({"_weight": "double"} if encoder.weight else {}) | (
            {"_person": "long"} if self.owners.is_clustered else {}
        )
        fields = {name: SQL_TYPES[each.holds] for name, each in typed.items()} | made
        if not fields:
            return table.frame.select(F.lit(0).alias("_nothing"))
        schema = ", ".join(f"{name} {kind}" for name, kind in fields.items())
        rows = run_kernel(frame, partial(replace(encoder, typed=typed), decoder), schema)
        return rows.toDF(*(column.name.strip() for column in self.typed), *made)
