"""Survey how every table spells its text columns, and how it stores its times."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from synth_eval_spark.kernels.partials import PARTIAL_SCHEMA, partials
from synth_eval_spark.kernels.survey import Survey, survey_columns
from synth_eval_spark.kernels.values import Reading
from synth_eval_spark.scans.transport import merged, run_kernel
from synth_eval_spark.tables.table import Table


def first_reading(table: Table, missing: tuple[str, ...]) -> Reading:
    return Reading(missing, table.reader.decimal or ".", date_format=table.reader.date_format)


def scan_spellings(tables: Sequence[Table], keys: Sequence[str], missing: tuple[str, ...]) -> list[dict[str, Survey]]:
    """One job for all tables. Spark groups the spellings, so that each is folded and parsed once."""
    text = {table: [key for key in keys if table.has(key) and table.fields[key].type == "string"] for table in tables}
    frames = []
    for table in filter(text.get, tables):
        cells = ", ".join(table.fields[key].sql for key in text[table])
        counts = table.frame.selectExpr(f"posexplode(array({cells})) as (position, text)").groupBy("position", "text")
        spellings = counts.count().selectExpr("position", "text", "xxhash64(text) as hash", "`count` as `rows`")
        kernel = partial(partials, partial(survey_columns, first_reading(table, missing)))
        frames.append(run_kernel(spellings, kernel, PARTIAL_SCHEMA))
    found = dict(zip(filter(text.get, tables), merged(frames) if frames else [], strict=True))
    for table, surveys in found.items():
        table.expect_rows(int(surveys[0].rows.sum()) if surveys else 0)
    return [{key: found[table][place] for place, key in enumerate(text[table])} for table in tables]


def settle_timestamps(table: Table, keys: Sequence[str], warn: Callable[[str], None]) -> Table:
    """A date cast to TIMESTAMP is midnight in the session's zone. Read in UTC it would no longer equal that date."""
    zoned = [table.fields[key] for key in keys if table.has(key) and table.fields[key].type == "timestamp"]
    if not zoned or table.frame.sparkSession.sql("select current_timezone()").collect()[0][0] in (
        "UTC",
        "Etc/UTC",
        "GMT",
    ):
        return table
    tests = [f"bool_and({each.slot} = date_trunc('day', {each.slot}))" for each in zoned]
    dates = {
        each.slot for each, is_date in zip(zoned, table.frame.selectExpr(*tests).collect()[0], strict=True) if is_date
    }
    for each in zoned:
        if each.slot not in dates:
            warn(
                f"Column {each.name!r} of {table} is a TIMESTAMP, and the session's time zone is not UTC. Times are "
                "compared in UTC, so a table that holds the same times as local clock times will not match it."
            )
    fields = {key: replace(each, type="date") if each.slot in dates else each for key, each in table.fields.items()}
    return replace(table, fields=fields)
