"""Users' SQL conditions, `where` and `rules`, on the same values that the metrics see."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from synth_eval_spark.config.settings import Settings
from synth_eval_spark.config.sql.names import mentioned
from synth_eval_spark.engine.expressions import users_sql
from synth_eval_spark.engine.failures import as_input_error
from synth_eval_spark.engine.run_tables import Tables
from synth_eval_spark.engine.running import run_kernel
from synth_eval_spark.engine.table import Table
from synth_eval_spark.errors import InputError, listed
from synth_eval_spark.profiling.scan import scan_profile
from synth_eval_spark.threads import concurrently
from synth_eval_spark.values.canonical import ValueType
from synth_eval_spark.values.columns import Column
from synth_eval_spark.values.sql_types import SQL_TYPES, Typed, with_typed
from synth_eval_spark.values.text import as_strings, read_text


def in_sql(column: Column) -> str:
    return f"`{column.name.strip().replace('`', '``')}`"


def _holds(real: Table, column: Column) -> ValueType:
    """SQL has no time of day. A condition sees times as the real table has them: as text, or else as seconds."""
    if column.seen_as_text:
        return "text"
    if column.holds != "time":
        return column.holds
    return "text" if real.fields[column.key].type == "string" else "number"


def typed_as_in_real(table: Table, real: Table, column: Column) -> Typed:
    field, holds, spelled = real.fields[column.key], _holds(real, column), {}
    if field.vocabulary and holds == "text":
        keys, texts = read_text(field.vocabulary.texts, field.conventions)[0].key, as_strings(field.vocabulary.texts)
        commonest_last = np.lexsort((field.vocabulary.hashes, field.vocabulary.rows))
        spelled = {int(keys[entry]): texts[entry].strip() for entry in commonest_last}
    written = as_strings(field.vocabulary.texts) if field.vocabulary and column.seen_as_text else []
    return Typed(table.fields[column.key].conventions, holds, spelled, frozenset(map(str.strip, written)))


def typed_combinations(table: Table, real: Table, columns: list[Column]) -> DataFrame:
    """Each distinct combination of the columns: as stored (`_rawN`), its `_rows`, and typed under the users' names."""
    raw = [f"_raw{place}" for place in range(len(columns))]
    stored = table.frame.selectExpr(
        "0", *(f"{table.fields[each.key].sql} as {name}" for each, name in zip(columns, raw, strict=True))
    )
    counts = stored.groupBy(*raw).agg(F.count("*").alias("_rows"))
    schema = [f"{name} {table.fields[column.key].type}" for column, name in zip(columns, raw, strict=True)]
    schema += ["_rows long", *(f"_typed{place} {SQL_TYPES[_holds(real, each)]}" for place, each in enumerate(columns))]
    typed = run_kernel(
        counts, partial(with_typed, [typed_as_in_real(table, real, each) for each in columns]), ", ".join(schema)
    )
    return typed.toDF(*raw, "_rows", *(column.name.strip() for column in columns))


def _checked(frame: DataFrame, condition: str, what: str, names: list[str]) -> DataFrame:
    fix = f"It should be a SQL condition on {listed(names)}; put other names than plain words in backticks."
    with as_input_error(f"{what} can't be used", fix):
        expression = users_sql(frame, condition)
        kept = frame.where(expression)
        # Spark Connect analyses nothing until it is asked, and Sail only what a schema depends on.
        kind = kept.select(expression).schema[0].dataType.typeName()
    if kind not in ("boolean", "void"):
        raise InputError(f"{what} can't be used, since it is neither true nor false. {fix}")
    return kept


def check_rules(tables: Tables, columns: list[Column], rules: dict[str, str]) -> None:
    for name, condition in rules.items():
        used = [column for column in columns if column.key in mentioned(condition)]
        frame = typed_combinations(tables.real, tables.real, used)
        _checked(frame, condition, f"Rule {name!r}", [column.name for column in columns])


def filter_rows(tables: Tables, settings: Settings, warn: Callable[[str], None]) -> Tables:
    condition = settings.where
    if not condition:
        return tables
    keys = [key for key in tables.real.fields if key in mentioned(condition) and tables.real.has(key)]
    alone = settings.model_copy(update={"rules": {}, "analyses": {}})  # They may see a column in another type.
    read, profile = scan_profile(tables, keys, alone, warn=lambda _: None)
    columns = profile.columns + profile.identifiers

    def filtered(pair: tuple[Table, Table]) -> Table | None:
        table, profiled = pair
        if absent := [column.name for column in columns if not table.has(column.key)]:
            warn(f"`where` was not applied to {table}, which lacks {listed(absent)}. All its rows are evaluated.")
            return table
        frame = _filtered(profiled, read.real, columns, condition)
        with as_input_error(f"`where` failed on {table}", "Use try_cast and try_divide where a value may not suit."):
            rows = frame.count()
        if not rows and table in tables.released:
            warn(f"`where` leaves no rows of {table}, so it is left out.")
            return None
        if not rows:
            raise InputError(f"`where` leaves no rows of {table}. Check the condition; text in it is case-sensitive.")
        return replace(table, frame=frame, input=replace(table.input, rows=rows))

    return Tables.of(filter(None, concurrently(filtered, zip(tables.opened, read.opened, strict=True))))


def _filtered(table: Table, real: Table, columns: list[Column], condition: str) -> DataFrame:
    names = [field.name for field in real.fields.values()]
    slots = table.frame.columns
    if all(_is_already_typed(table, real, column) for column in columns):
        # A plain filter, which Spark can push down to partitions and files.
        used = [table.fields[column.key].slot for column in columns]
        named = table.frame.select(*slots, *used).toDF(*slots, *(column.name.strip() for column in columns))
        return _checked(named, condition, "`where`", names).select(*slots)
    kept = _checked(typed_combinations(table, real, columns), condition, "`where`", names)
    same = [F.expr(f"{table.fields[column.key].sql} <=> _raw{place}") for place, column in enumerate(columns)]
    return table.frame.join(kept.select(*(f"_raw{place}" for place in range(len(columns)))), same, "left_semi")


def _is_already_typed(table: Table, real: Table, column: Column) -> bool:
    field = table.fields[column.key]
    if column.seen_as_text:
        return False
    if column.holds == "text":
        texts = field.vocabulary.texts if field.vocabulary else None
        return texts is not None and typed_as_in_real(table, real, column)(texts).equals(texts)
    stored = {"number": ("bigint",), "date": ("date", "timestamp_ntz")}.get(column.holds, ())
    return (
        field.type in stored
        and not field.conventions.missing
        and table.frame.schema[field.slot].dataType.typeName() != "timestamp"
    )


def typed_in_sql(table: Table, real: Table, column: Column) -> str | None:
    """SQL that gives what `typed_as_in_real` would, if the column is stored plainly enough for there to be any."""
    field = table.fields[column.key]
    if _is_already_typed(table, real, column):
        return f"cast({field.slot} as {SQL_TYPES[column.holds]})"
    is_plain = column.holds == "number" and field.type == "double" and not field.conventions.missing
    return f"if(abs({field.sql}) < double('inf'), {field.sql}, null)" if is_plain else None
