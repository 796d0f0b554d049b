"""The candidate, opened so that it can be changed, and what each of its columns can take."""

import re
from dataclasses import dataclass, replace

import pandas as pd
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from synth_eval_spark.config.people import of_table
from synth_eval_spark.config.settings import Settings
from synth_eval_spark.engine.person_keys import with_ids
from synth_eval_spark.engine.table import Field, Table, sent_type
from synth_eval_spark.errors import InputError, suggest
from synth_eval_spark.inputs.all_tables import open_tables
from synth_eval_spark.inputs.changes import unchanged
from synth_eval_spark.inputs.recalling import EarlierRuns
from synth_eval_spark.mending.kernel import Read
from synth_eval_spark.mending.recipes import Recipe, Step
from synth_eval_spark.people.keying import checked_columns, with_keys
from synth_eval_spark.people.profiling import profile_with_keys
from synth_eval_spark.profiling.matching import columns_to_profile
from synth_eval_spark.values.canonical import NOT_COMPARED
from synth_eval_spark.values.columns import Column
from synth_eval_spark.values.parsing import column_key

_PANDAS_TYPES = {"datetime64": "timestamp_ntz", "date": "date", "boolean": "boolean", "integer": "bigint"}
_WHOLES = {"int8": "tinyint", "int16": "smallint", "int32": "int", "uint64": "decimal(20, 0)"}


class Unsuitable(InputError):
    """A step that this column can't take. The ladder goes on to its next."""

    def __init__(self, name: str, why: str) -> None:
        super().__init__(f"`recipe` can't be used on {name!r}: {why}")
        self.name, self.why = name, why


@dataclass(frozen=True)
class Opened:
    table: Table
    columns: dict[str, Column]  # By key, for those that real has too. Only how to read them is taken from these.
    real_keys: frozenset[str]
    person: tuple[str, ...]
    settings: Settings

    @property
    def with_people(self) -> DataFrame:
        """`_person` is null for a row that stands alone."""
        if self.person:
            return with_ids(self.table, self.person, self.settings.missing)
        return self.table.frame.withColumn("_person", F.lit(None).cast("long"))

    def field(self, name: str) -> Field:
        return self.table.fields[column_key(name)]

    def holds(self, name: str) -> str | None:
        """None for a column that is not compared."""
        column = self.columns.get(column_key(name))
        return column.holds if column and column.kind not in NOT_COMPARED and self.table.has(name) else None

    def read(self, name: str) -> Read:
        return Read(self.field(name).conventions, self.holds(name) == "date")

    def checked(self, recipe: Recipe) -> Recipe:
        """With the names as the table spells them."""
        for name, step in recipe.items():
            if column_key(name) not in self.table.fields:
                names = (field.name for field in self.table.fields.values())
                raise InputError(
                    f"`recipe` names {name!r}, which is not a column of {self.table}. {suggest(name, names)}"
                )
            if why := self._against(name, step):
                raise Unsuitable(name, why)
        dropped = {column_key(name): name for name, step in recipe.items() if step.drop}
        if dropped and not any(self.holds(key) for key in self.table.fields if key not in dropped):
            raise Unsuitable([*dropped.values()][-1], "no column would be left to judge.")
        return {self.field(name).name: step for name, step in recipe.items()}

    def _against(self, name: str, step: Step) -> str | None:
        key, holds = column_key(name), self.holds(name)
        if key in map(column_key, self.person):
            return "it says whose each row is. Give the synthetic people new numbers of their own."
        if key == column_key(self.settings.order or "") and step.action in ("drop", "pool"):
            return "it puts a person's rows in order. Smooth it or band it."
        if step.drop:
            return None
        if holds is None:
            return "it is not compared with real, so it can only be dropped."
        if key in map(column_key, self.settings.coarsened):
            return "it is in `coarsened` already, so it can only be dropped."
        if step.prefix or step.mapping:
            return None if self.field(name).type == "string" else "it is not stored as text."
        needs = ("date",) if step.date else ("number",) if step.action == "band" else ("number", "date")
        return None if step.pool or holds in needs else f"it does not hold {'s or '.join(needs)}s."


def open_candidate(spark: SparkSession, settings: Settings, earlier: EarlierRuns) -> Opened:
    """Its warnings are those of the audit, which gives them."""
    tables = open_tables(spark, settings, _unsaid, kept=earlier.until, earlier=earlier)
    (table,) = tables.candidates
    earlier.until.enter_context(unchanged(tables.opened, settings.ignore))
    keyed, options = with_keys({None: tables}, {None: of_table(settings, None)})
    keys = columns_to_profile(keyed[None], options[None])
    read, profile = profile_with_keys(keyed[None], keys, options[None], _unsaid, None)
    # Only the conventions are wanted: the rows must be written as they came.
    profiled = read.candidates[0].fields
    fields = {key: replace(field, conventions=profiled[key].conventions) for key, field in table.fields.items()}
    columns = {each.key: each for each in profile.columns + profile.identifiers}
    person = checked_columns(tables, settings, tables.real)
    table, (source,) = replace(table, fields=fields), settings.synthetic.values()
    table = _with_own_types(table, source) if isinstance(source, pd.DataFrame) else table
    return Opened(table, columns, frozenset(tables.real.fields), person, settings)


def _with_own_types(table: Table, source: pd.DataFrame) -> Table:
    """Most of pandas's types travel as text, which suits a run but not a table that is to be written."""
    frame, fields = table.frame, dict(table.fields)
    for name, column in source.items():
        if (field := fields.get(column_key(str(name)))) is None:
            continue
        if field.type is None:
            raise InputError(
                f"Column {field.name!r} of {table} is nested, and would be lost. Give the table as Parquet."
            )
        if kind := _own_type(column):
            frame = frame.withColumn(field.slot, F.col(field.slot).cast(kind))
            fields[column_key(field.name)] = replace(field, type=sent_type(frame.schema[field.slot].dataType))
    return replace(table, frame=frame, fields=fields)


def _own_type(column: "pd.Series | pd.Index") -> str | None:
    """None if it has arrived in its own type, or must stay text."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return _own_type(column.dtype.categories)
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        return "timestamp"
    if (inferred := pd.api.types.infer_dtype(column)) == "decimal":
        return _decimal_type([str(each) for each in column.dropna()])
    return _WHOLES.get(str(column.dtype).lower()) or _PANDAS_TYPES.get(inferred)


def _decimal_type(texts: list[str]) -> str | None:
    """None unless all are plain digits: the embedded engine can't cast 1E+2, and no engine infinity."""
    if not all(re.fullmatch(r"-?\d{1,19}(\.\d{1,18})?", each) for each in texts):
        return None
    places = max((len(each.partition(".")[2]) for each in texts), default=0)
    return f"decimal(38, {places})"


def _unsaid(warning: str) -> None:
    pass
