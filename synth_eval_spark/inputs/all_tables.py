"""Open a run's tables together, since what one shows can settle how another is to be read."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from synth_eval_spark.config.linked import qualified
from synth_eval_spark.config.people import key_columns
from synth_eval_spark.config.reader import ReaderOptions
from synth_eval_spark.config.settings import Settings
from synth_eval_spark.engine.memory import memory_after, question, recalled, with_frame
from synth_eval_spark.engine.run_tables import Tables
from synth_eval_spark.engine.table import Table
from synth_eval_spark.inputs.files.headers import KnownNames, UnsureHeader
from synth_eval_spark.inputs.files.layout import R_MISSING
from synth_eval_spark.inputs.one_table import open_table
from synth_eval_spark.inputs.recalling import EarlierRuns
from synth_eval_spark.model.roles import HOLDOUT, POPULATION, REAL, TableId
from synth_eval_spark.threads import concurrently
from synth_eval_spark.values.parsing import column_key


class Named(NamedTuple):
    given: Any  # A DataFrame, a name or a path.
    table: TableId


def open_tables(
    spark: SparkSession,
    settings: Settings,
    warn: Callable[[str], None],
    link: str | None = None,
    kept: ExitStack | None = None,
    earlier: EarlierRuns | None = None,
) -> Tables:
    """For a linked table, `settings` are those of `config.people.of_table`."""
    sources = [Named(settings.real, REAL)]
    sources += [Named(given, TableId("synthetic", name)) for name, given in settings.synthetic.items()]
    optional = Named(settings.holdout, HOLDOUT), Named(settings.population, POPULATION)
    sources += [source for source in optional if source.given is not None]
    sources += [Named(given, table) for table, given in settings.releases.items()]
    return Tables.of(_with_na_as_missing(_open_all(spark, sources, settings, link, kept, earlier), warn))


def _open_all(
    spark: SparkSession,
    sources: list[Named],
    settings: Settings,
    link: str | None,
    kept: ExitStack | None,
    earlier: EarlierRuns | None,
) -> list[Table]:
    """A table whose header is in doubt gets a second try, with the names of the tables whose headers were not."""
    names = (*settings.declared.values(), settings.ignore, key_columns(settings), filter(None, [settings.order]))
    named = {column_key(name).removeprefix(column_key(qualified(link, ""))) for own in names for name in own}

    def opened(source: Named, known: KnownNames) -> Table:
        role, name = source.table.role, qualified(link, source.table.name)
        reader = settings.readers.get(name, ReaderOptions())
        open_until = partial(open_table, spark, source.given, role, name, reader, known)
        if earlier and role != "synthetic":
            return earlier.opened(source.given, (role, name, repr(reader)), open_until)
        return open_until(kept)

    def first_try(source: Named) -> Table | None:
        try:
            return opened(source, [named])
        except UnsureHeader:
            return None

    tables = concurrently(first_try, sources)
    known = [named, *(set(table.fields) for table in tables if table)]
    every = concurrently(lambda pair: pair[0] or opened(pair[1], known), zip(tables, sources, strict=True))
    return [_as_linked(table, link) for table in every] if link else every


def _as_linked(table: Table, link: str) -> Table:
    fields = (replace(field, name=qualified(link, field.name.strip())) for field in table.fields.values())
    return replace(table, link=link, fields={column_key(field.name): field for field in fields})


def _with_na_as_missing(tables: list[Table], warn: Callable[[str], None]) -> list[Table]:
    """NA among a file's numbers shows that it means missing in its text too. Otherwise it may be Namibia's code.

    It must then be missing in every table, or a copy's NA would not match the real one.
    """
    from_r = [table for table in tables if table.na_in_numbers]
    if not from_r:
        return tables
    changed = []
    for table in tables:
        texts = [field for field in table.fields.values() if field.type == "string"]
        any_na = " or ".join(["false", *(f"{field.sql} = '{R_MISSING}'" for field in texts)])
        asked = question(table, [], "NA as missing", texts)
        if not table.na_in_numbers and not recalled(asked, table.frame.where(any_na).isEmpty):
            warn(f"NA is read as missing in {table}, because {from_r[0]} has it among its numbers, as R writes them.")
        blanked = {field.slot: F.expr(f"nullif({field.sql}, '{R_MISSING}')") for field in texts}
        changed.append(with_frame(table, table.frame.withColumns(blanked), memory_after(asked)) if blanked else table)
    return changed
