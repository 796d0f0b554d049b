"""Find how every table spells its text columns, and how it stores its times."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from pyspark.sql import DataFrame

from synth_eval_spark.engine.lookup import engine_of
from synth_eval_spark.engine.memory import answered, figures, question, recalled
from synth_eval_spark.engine.partials import PARTIAL_SCHEMA, partials
from synth_eval_spark.engine.run_tables import Tables
from synth_eval_spark.engine.running import numbered, run_kernel
from synth_eval_spark.engine.shuffle.merging import merged
from synth_eval_spark.engine.table import Table
from synth_eval_spark.model.roles import TableId
from synth_eval_spark.model.summary import Summary
from synth_eval_spark.values.canonical import Conventions
from synth_eval_spark.values.parsing import DAY, OPEN_END, OPEN_START
from synth_eval_spark.values.text import Clue
from synth_eval_spark.values.text_profile import TEXT_PROFILE, TextProfile, profile_columns, text_profile

TextProfiles = dict[TableId, dict[str, TextProfile]]  # By table, then by column key.


def first_conventions(table: Table, missing: tuple[str, ...]) -> Conventions:
    return Conventions(missing, table.reader.decimal or ".", date_format=table.reader.date_format)


def text_keys(table: Table, keys: Sequence[str]) -> list[str]:
    return [key for key in keys if table.has(key) and table.fields[key].type == "string"]


def vocabulary_counts(table: Table, keys: Sequence[str], first_rows: int | None = None) -> DataFrame:
    """A row for each spelling of each column, with the column's `position` in `keys`."""
    frame = table.frame if first_rows is None else table.frame.limit(first_rows)
    cells = [table.fields[key].sql for key in keys]
    if engine_of(frame.sparkSession).counts_by_column(table.rows):
        counts = numbered((frame.selectExpr(f"{sql} as text").groupBy("text").count() for sql in cells), "position")
    else:
        exploded = frame.selectExpr(f"posexplode(array({', '.join(cells)})) as (position, text)")
        counts = exploded.groupBy("position", "text").count()
    return counts.selectExpr("position", "text", "xxhash64(text) as hash", "`count` as `rows`")


def scan_texts(text: Mapping[Table, Sequence[str]], missing: tuple[str, ...]) -> TextProfiles:
    """One job for all tables' columns. Spark groups the spellings, so that each is folded and parsed once."""

    def scan(tables: list[Table]) -> dict[Table, dict[str, TextProfile]]:
        kernels = (partial(partials, partial(profile_columns, first_conventions(table, missing))) for table in tables)
        counts = (vocabulary_counts(table, text[table]) for table in tables)
        frames = [run_kernel(*each, PARTIAL_SCHEMA) for each in zip(counts, kernels, strict=True)]
        return {table: _by_key(table, text[table], own) for table, own in zip(tables, merged(frames), strict=True)}

    asked = {table: question(table, keys, "spellings", missing) for table, keys in text.items() if keys}
    found = answered(asked, scan)
    return {table.id: found.get(table, {}) for table in text}


def _by_key(table: Table, keys: Sequence[str], summary: Summary) -> dict[str, TextProfile]:
    found = summary.under(TEXT_PROFILE)
    table.expect_rows(int(found[0].rows.sum()) if found else 0)
    return {key: found[place] for place, key in enumerate(keys)}


def profile_as_text(table: Table, key: str, conventions: Conventions, known: TextProfile | None) -> TextProfile:
    """One column again, under other conventions. It is scanned only if `known` does not list its spellings."""
    if known and known.vocabulary:
        return text_profile(known.vocabulary, conventions)
    kernel = partial(partials, partial(profile_columns, conventions))
    counts = run_kernel(vocabulary_counts(as_text(table, key), [key]), kernel, PARTIAL_SCHEMA)
    return recalled(question(table, [key], "as text", kernel), lambda: _by_key(table, [key], *merged([counts]))[key])


def as_text(table: Table, key: str) -> Table:
    """The table with a column of numbers sent to Python as text, which conventions can then read in other ways."""
    return replace(table, fields=table.fields | {key: replace(table.fields[key], type="string", wholes=None)})


def with_conventions(table: Table, key: str, **changes: Any) -> Table:
    field = table.fields[key]
    changed = replace(field, conventions=replace(field.conventions, **changes))
    return replace(table, fields=table.fields | {key: changed})


def settle_timestamps(
    tables: Tables, keys: Sequence[str], text_profiles: TextProfiles, warn: Callable[[str], None]
) -> Tables:
    """A date cast to TIMESTAMP is midnight in the session's zone. Read in UTC it would no longer equal that date."""
    zoned = {
        table: [key for key in keys if table.has(key) and table.fields[key].type == "timestamp"]
        for table in tables.opened
    }
    if not any(zoned.values()):
        return tables
    if tables.real.frame.sparkSession.sql("select current_timezone()").collect()[0][0] in ("UTC", "Etc/UTC", "GMT"):
        return tables
    # All tables must agree, or two that hold the same instants would be read differently.
    timed = {key for found in text_profiles.values() for key, texts in found.items() if texts.clues & Clue.TIME_OF_DAY}
    local: dict[Table, set[str]] = {}
    for table, own in zoned.items():
        local[table], universal = _midnights(table, own)
        timed |= set(own) - local[table] - universal
    for key in keys:
        if key in timed and 0 < sum(key in own for own in zoned.values()) < sum(table.has(key) for table in zoned):
            warn(
                f"Column {tables.real.fields[key].name!r} is a TIMESTAMP in only some tables, and the "
                "session's time zone "
                "is not UTC. Times are compared in UTC, so the same times written as local clock times will not match."
            )
    return Tables.of(
        replace(table, fields=table.fields | {key: replace(table.fields[key], type="date") for key in own - timed})
        for table, own in local.items()
    )


def _midnights(table: Table, keys: list[str]) -> tuple[set[str], set[str]]:
    """The columns in which every value is midnight in the session's zone, and those in which it is midnight in UTC."""
    slots = [table.fields[key].slot for key in keys]
    # An open end is at any time of day, and can overflow when it is moved to another zone.
    slots = [f"if(unix_micros({s}) between {OPEN_START + 3 * DAY} and {OPEN_END - DAY - 1}, {s}, null)" for s in slots]
    tests = [f"struct(bool_or({s} != date_trunc('day', {s})), bool_or(unix_micros({s}) % {DAY} != 0))" for s in slots]
    has_others = dict(zip(keys, figures(table, tests) if keys else (), strict=True))
    return {key for key in keys if not has_others[key][0]}, {key for key in keys if not has_others[key][1]}
