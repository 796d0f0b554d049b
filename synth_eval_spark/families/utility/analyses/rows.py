"""The rows of the analyses in Spark: encoded predictors, and each outcome from the user's SQL."""

from dataclasses import replace
from functools import cached_property, partial

from pyspark.sql import Column as SparkColumn
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from synth_eval_spark.config.analyses import Analysis
from synth_eval_spark.config.sql.names import mentioned
from synth_eval_spark.engine.expressions import users_sql
from synth_eval_spark.engine.failures import as_input_error
from synth_eval_spark.engine.running import run_kernel
from synth_eval_spark.engine.shuffle.grouping import in_groups
from synth_eval_spark.engine.shuffle.spreading import task_count
from synth_eval_spark.engine.transport import hand_over
from synth_eval_spark.errors import InputError, listed, suggest
from synth_eval_spark.families.base import Prepared
from synth_eval_spark.families.utility.analyses.design import Design, Factor, Number
from synth_eval_spark.families.utility.analyses.kernel import PACKED_SCHEMA, encode_and_pack, pack
from synth_eval_spark.families.utility.analyses.sides import Side
from synth_eval_spark.model.roles import REAL, TableId
from synth_eval_spark.profiling.conditions import in_sql, typed_in_sql
from synth_eval_spark.profiling.subgroups import MOST_SUBGROUPS
from synth_eval_spark.values.columns import Column
from synth_eval_spark.values.generalise import Grouper
from synth_eval_spark.values.parsing import column_key

MOST_LEVELS, MOST_PARAMETERS = 100, 500
_LEAST_ROWS, _MOST_ROWS = 250_000, 2_000_000  # For a task.


class Rows:
    """A linked table's rows also have their person's columns and weight."""

    def __init__(self, run: Prepared) -> None:
        self.settings, self.is_clustered = run.settings, run.owners.is_clustered
        self.sides = [Side(run.tables, run.profile, run.settings, run.owners, "_own")]
        self.sides += [
            Side(each.tables, each.profile, each.settings, each.owners, "_main") for each in run.related.parents
        ]
        # By the analysis's place: what to fit, or why nothing can be.
        self.designs = dict(enumerate(self._design(*each) for each in run.settings.analyses.items()))

    @cached_property
    def _columns(self) -> dict[str, tuple[Side, Column]]:
        return {column.key: (side, column) for side in self.sides for column in side.profile.columns}

    def _outcome(self, analysis: Analysis) -> str:
        """A column's name needs no backticks if it is the whole outcome."""
        _, column = self._columns.get(column_key(analysis.outcome), (None, None))
        return in_sql(column) if column else analysis.outcome

    def shares_its_outcome(self, name: str) -> bool:
        columns = {
            key: mentioned(self._outcome(each)) & set(self._columns) for key, each in self.settings.analyses.items()
        }
        return any(own & columns[name] for key, own in columns.items() if key != name)

    def _design(self, name: str, analysis: Analysis) -> Design | str:
        known = {key: each.name for side in self.sides for key, each in side.tables.real.fields.items()}
        for given in analysis.columns:
            if column_key(given) not in known:
                raise InputError(
                    f"Analysis {name!r} names {given!r}, which is not a column. {suggest(given, known.values())}"
                )
        named = sorted((mentioned(self._outcome(analysis)) | mentioned(analysis.where or "")) & set(known))
        if column_key(analysis.outcome) in known:
            named.append(column_key(analysis.outcome))
        keys = dict.fromkeys(map(column_key, analysis.columns))
        if unevaluated := [key for key in (*named, *keys) if key not in self._columns]:
            return (
                f"{known[unevaluated[0]]!r} is not evaluated: it is ignored, a table lacks it, or it has too many "
                "levels to be anything but an identifier. `kinds` can say otherwise."
            )
        for side, column in map(self._columns.__getitem__, named):
            if not any(each is column for each in side.typed):
                side.typed.append(column)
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
        design = Design(analysis.model, numbers, factors, is_weighted, self.is_clustered)
        if not analysis.by and design.size > MOST_PARAMETERS:
            return f"Its predictors have too many levels: over {MOST_PARAMETERS} in all."
        return design

    def _problem(self, key: str, name: str, analysis: Analysis) -> str | None:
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
            unknown = [name for name, each in main.predictors.items() if isinstance(each, Grouper)]
            frame = frame.join(main.encoded(table).hint("merge"), "_person", "left")
            frame = frame.withColumns({name: F.expr(f"nvl({name}, -1S)") for name in unknown}) if unknown else frame
        kept = [F.col(name) for side in self.sides for name in side.predictors]
        kept += [F.col("_weight")] if any(side.has_weights(table) for side in self.sides) else []
        kept += [F.col("_person")] if self.is_clustered else []
        return frame.select(*kept, *self._outcomes(frame, table).values())

    def packed(self, wanted: TableId, designs: dict[int, Design], in_passes: bool) -> DataFrame:
        """Passes need each person's rows together."""
        side, table = self.sides[0], self.sides[0].tables[wanted]
        typed = [typed_in_sql(table, side.tables.real, column) for column in side.typed]
        if self.is_clustered or None in typed:
            frame = self.of(wanted)
            if in_passes and self.is_clustered:
                tasks = task_count(frame.sparkSession, table.rows, _LEAST_ROWS, _MOST_ROWS)
                frame = in_groups(frame, tasks, ["_person"])
            return run_kernel(frame, partial(pack, designs), PACKED_SCHEMA)
        # Spark can work out the outcomes by itself, which saves the rows two trips to Python.
        slots, (keys, encoder) = table.frame.columns, side.encoder(wanted)
        named = table.frame.selectExpr(*slots, *filter(None, typed)).toDF(
            *slots, *(each.name.strip() for each in side.typed)
        )
        outcomes = self._outcomes(named, wanted)
        frame, decoder = hand_over(
            replace(table, frame=named.select(*slots, *outcomes.values())), keys, carried=list(outcomes)
        )
        kernel = partial(encode_and_pack, replace(encoder, passed=tuple(outcomes)), decoder, designs)
        return run_kernel(frame, kernel, PACKED_SCHEMA)

    def _outcomes(self, frame: DataFrame, table: TableId) -> dict[str, SparkColumn]:
        analyses = {f"_outcome{place}": each for place, each in enumerate(self.settings.analyses.items())}
        fitted = (
            each
            for each, design in zip(analyses.items(), self.designs.values(), strict=True)
            if isinstance(design, Design)
        )
        return {name: self._computed(frame, *each, table == REAL).alias(name) for name, each in fitted}

    def _computed(self, frame: DataFrame, name: str, analysis: Analysis, check: bool) -> SparkColumn:
        columns = listed(column.name for _, column in self._columns.values())
        fix = f"Its `outcome` and `where` should be SQL on {columns}; put other names than plain words in backticks."
        with as_input_error(f"Analysis {name!r} can't be used", fix):
            outcome, condition = users_sql(frame, self._outcome(analysis)), users_sql(frame, analysis.where or "true")
            kind = frame.where(condition).select("*", outcome).schema[-1].dataType if check else T.DoubleType()
        if not isinstance(kind, T.NumericType | T.BooleanType):
            raise InputError(
                f"The `outcome` of analysis {name!r} should be a number or a condition, such as smoker = 'yes'."
            )
        return F.when(condition, outcome.cast("double"))
