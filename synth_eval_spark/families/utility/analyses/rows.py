"""The rows of the analyses in Spark: encoded predictors, and each outcome from the user's SQL."""

from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
from pyspark.sql import Column as SparkColumn
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from synth_eval_spark.config.analyses import Analysis
from synth_eval_spark.config.settings import Settings
from synth_eval_spark.engine.failures import as_input_error
from synth_eval_spark.engine.run_tables import Tables
from synth_eval_spark.engine.transport import Selection, hand_over, run_kernel
from synth_eval_spark.errors import InputError, listed, suggest
from synth_eval_spark.families.base import Prepared
from synth_eval_spark.families.utility.analyses.design import Design, Factor, Number
from synth_eval_spark.families.utility.analyses.kernel import Encoder
from synth_eval_spark.model.roles import REAL, TableId
from synth_eval_spark.people.rows import MAIN
from synth_eval_spark.profiling.conditions import in_sql, mentioned, typed_as_in_real
from synth_eval_spark.profiling.subgroups import MOST_SUBGROUPS, find_subgroups
from synth_eval_spark.secrecy.suppression import MISSING
from synth_eval_spark.values.cells import NumberCells
from synth_eval_spark.values.columns import Column, Profile
from synth_eval_spark.values.generalise import Grouper, View
from synth_eval_spark.values.parsing import DAY, column_key
from synth_eval_spark.values.sql_types import SQL_TYPES

MOST_LEVELS, MOST_PARAMETERS = 100, 500


@dataclass
class Side:
    """One table of each role, and what the analyses need of it."""

    tables: Tables
    profile: Profile
    settings: Settings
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
            centre, scale = float(np.median(cells.edges)), float(np.ptp(cells.edges)) or 1.0
            return Number(column.name, self._field(view), centre, scale, DAY if column.holds == "date" else 1)
        levels = np.r_[np.arange(cells.missing), -1]
        return Factor(column.name, self._field(Grouper(view, cells, levels)), (*column.labels, None))

    def groups(self, column: Column) -> Factor:
        if column.kind == "numeric" or self.settings.generalisation(column.name):
            by = find_subgroups(self.tables.real, column, self.settings.showing(self.profile.min_rows))
            return Factor(column.name, self._field(by.grouper(self.selection)), (*by.subgroups.labels[:-1], None))
        grouper = Grouper(self.selection.view(column.key), column.cells, np.arange(column.cells.size))
        return Factor(column.name, self._field(grouper), (*column.labels, None, MISSING))

    def has_weights(self, table: TableId) -> bool:
        return bool(self.settings.weight and self.tables[table].has(self.settings.weight))

    def encoded(self, wanted: TableId) -> DataFrame:
        table, settings, selection = self.tables[wanted], self.settings, Selection(list(self.selection.keys))
        weight = selection.view(column_key(settings.weight or "")) if self.has_weights(wanted) else None
        person = len(selection.keys) if settings.person else None
        # A row without a key is a person by itself, whom the columns that follow the key stand for.
        keys = [*selection.keys, *([column_key(settings.person), *selection.keys] if settings.person else [])]
        typed = {f"_raw{n}": typed_as_in_real(table, self.tables.real, each) for n, each in enumerate(self.typed)}
        carried = [f"{table.fields[each.key].sql} as {name}" for each, name in zip(self.typed, typed, strict=True)]
        frame, decoder = hand_over(table, keys, carried=carried)
        made = {name: "short" if isinstance(each, Grouper) else "double" for name, each in self.predictors.items()}
        made |= ({"_weight": "double"} if weight else {}) | ({"_person": "long"} if settings.person else {})
        fields = {name: SQL_TYPES[each.holds] for name, each in typed.items()} | made
        if not fields:
            return table.frame.select(F.lit(0).alias("_nothing"))
        schema = ", ".join(f"{name} {kind}" for name, kind in fields.items())
        rows = run_kernel(frame, partial(Encoder(self.predictors, typed, weight, person), decoder), schema)
        return rows.toDF(*(column.name.strip() for column in self.typed), *made)


class Rows:
    """A linked table's rows also have their person's columns and weight."""

    def __init__(self, run: Prepared) -> None:
        self.settings, self.sides = run.settings, [Side(run.tables, run.profile, run.settings, "_own")]
        if run.people and run.part:
            main = run.people.layout.sources[MAIN]
            self.sides.append(Side(run.people.tables[MAIN], main.profile, main.settings, "_main"))
        # By the analysis's place: what to fit, or why nothing can be.
        self.designs = dict(enumerate(self._design(*each) for each in run.settings.analyses.items()))

    @cached_property
    def _columns(self) -> dict[str, tuple[Side, Column]]:
        return {column.key: (side, column) for side in self.sides for column in side.profile.columns}

    def _outcome(self, analysis: Analysis) -> str:
        """A column's name needs no backticks if it is the whole outcome."""
        _, column = self._columns.get(column_key(analysis.outcome), (None, None))
        return in_sql(column) if column else analysis.outcome

    def _design(self, name: str, analysis: Analysis) -> Design | str:
        for key in sorted(mentioned(f"{self._outcome(analysis)} {analysis.where or ''}") & set(self._columns)):
            side, column = self._columns[key]
            if not any(each is column for each in side.typed):
                side.typed.append(column)
        known = {key: each.name for side in self.sides for key, each in side.tables.real.fields.items()}
        for given in analysis.columns:
            if column_key(given) not in known:
                raise InputError(
                    f"Analysis {name!r} names {given!r}, which is not a column. {suggest(given, known.values())}"
                )
        keys = dict.fromkeys(map(column_key, analysis.columns))
        if problem := next(filter(None, (self._problem(key, known[key], analysis) for key in keys)), None):
            return problem
        made = [
            (side.groups if analysis.by else side.predictor)(column)
            for side, column in map(self._columns.__getitem__, keys)
        ]
        numbers, factors = (
            tuple(each for each in made if isinstance(each, Number)),
            tuple(each for each in made if isinstance(each, Factor)),
        )
        is_weighted = any(side.has_weights(REAL) for side in self.sides)
        design = Design(analysis.model, numbers, factors, is_weighted, bool(self.settings.person))
        if not analysis.by and design.size > MOST_PARAMETERS:
            return f"Its predictors have too many levels: over {MOST_PARAMETERS} in all."
        return design

    def _problem(self, key: str, name: str, analysis: Analysis) -> str | None:
        if key not in self._columns:
            return (
                f"{name!r} is not evaluated: it is ignored, a table lacks it, or it has too many levels to be "
                "anything but an identifier. `kinds` can say otherwise."
            )
        side, column = self._columns[key]
        most = MOST_SUBGROUPS if analysis.by else MOST_LEVELS
        if (
            column.kind != "numeric"
            and len(column.labels) > most
            and not (analysis.by and side.settings.generalisation(name))
        ):
            return f"{name!r} has too many levels: over {most}. Merge some, or if it is a quantity, say so in `kinds`."
        return None

    def of(self, table: TableId) -> DataFrame:
        """With `_outcomeN` for each analysis, which is null in the rows that its `where` leaves out."""
        own, *others = self.sides
        frame = own.encoded(table)
        for main in (side for side in others if side.predictors or side.typed or side.has_weights(table)):
            frame = frame.join(main.encoded(table).hint("merge"), "_person")
        kept = [F.col(name) for side in self.sides for name in side.predictors]
        if any(side.has_weights(REAL) for side in self.sides):
            has_weights = any(side.has_weights(table) for side in self.sides)
            kept.append(F.col("_weight") if has_weights else F.lit(1.0).alias("_weight"))
        kept += [F.col("_person")] if self.settings.person else []
        analyses = self.settings.analyses.items()
        outcomes = (
            self._computed(frame, *each, table == REAL).alias(f"_outcome{n}") for n, each in enumerate(analyses)
        )
        return frame.select(*kept, *outcomes)

    def _computed(self, frame: DataFrame, name: str, analysis: Analysis, check: bool) -> SparkColumn:
        columns = listed(column.name for _, column in self._columns.values())
        fix = f"Its `outcome` and `where` should be SQL on {columns}; put other names than plain words in backticks."
        with as_input_error(f"Analysis {name!r} can't be used", fix):
            outcome, condition = F.expr(self._outcome(analysis)), F.expr(analysis.where or "true")
            kind = frame.where(condition).select("*", outcome).schema[-1].dataType if check else T.DoubleType()
        if not isinstance(kind, T.NumericType | T.BooleanType):
            raise InputError(
                f"The `outcome` of analysis {name!r} should be a number or a condition, such as smoker = 'yes'."
            )
        return F.when(condition, outcome.cast("double"))
