"""The first part of a run: open and profile the tables. Everything that can refuse a run early is here."""

import logging
from collections.abc import Collection
from contextlib import ExitStack
from dataclasses import dataclass, field

from pyspark.sql import SparkSession

from synth_eval_spark import progress
from synth_eval_spark.config.people import of_table, only_grouping
from synth_eval_spark.config.settings import Settings
from synth_eval_spark.engine.lookup import engine_of
from synth_eval_spark.engine.run_tables import Tables
from synth_eval_spark.engine.spark.scratch import Folder, Scratch
from synth_eval_spark.errors import printable
from synth_eval_spark.families.effort import PROFILING, shares_of_time
from synth_eval_spark.families.registry import FAMILIES
from synth_eval_spark.inputs.all_tables import open_tables
from synth_eval_spark.inputs.changes import unchanged
from synth_eval_spark.inputs.digesting import Digesting
from synth_eval_spark.inputs.paths.locations import Location
from synth_eval_spark.inputs.paths.reach import reach_this_machine
from synth_eval_spark.inputs.recalling import EarlierRuns
from synth_eval_spark.model.digests import Unjudged
from synth_eval_spark.people import checking
from synth_eval_spark.people.keying import with_keys
from synth_eval_spark.people.profiling import profile_with_keys
from synth_eval_spark.people.related import Given
from synth_eval_spark.profiling import conditions
from synth_eval_spark.profiling.coarsening.scan import coarsened
from synth_eval_spark.profiling.matching import Matching, check_generalisations, columns_to_profile, match_columns
from synth_eval_spark.store.delta_store import Store
from synth_eval_spark.values.parsing import column_key

log = logging.getLogger(__name__)


@dataclass
class Warnings:
    """Says each as it arises, and keeps it for the result."""

    said: list[str] = field(default_factory=list)

    def __call__(self, warning: str) -> None:
        if warning not in self.said:
            self.said.append(warning)
            log.warning("%s", printable(warning))


def scratch_for(spark: SparkSession, settings: Settings) -> Scratch:
    if not settings.scratch:
        return Scratch()
    folder = reach_this_machine(spark, Location.of_path(settings.scratch))
    assert folder.local
    return Scratch(Folder(folder.local, folder.text, folder.for_reader))


def prepare(
    spark: SparkSession,
    settings: Settings,
    warn: Warnings,
    kept: ExitStack | None = None,
    will_scan: bool = True,
    digesting: Digesting | None = None,
    earlier: EarlierRuns | None = None,
) -> list[tuple[Given, Matching]]:
    """The main table, and then each linked one."""
    log.info("Opening the tables")
    options = {link: of_table(settings, link) for link in (None, *settings.linked)}
    opened = {link: open_tables(spark, own, warn, link, kept, earlier) for link, own in options.items()}
    for link, tables in opened.items():
        _warn_of_caveats(tables, warn)
        if kept is not None and will_scan:
            kept.enter_context(unchanged(tables.opened, options[link].ignore))
        if digesting:
            digesting.start(tables.opened)
    progress.estimate().expect(
        shares_of_time(FAMILIES, settings, opened[None].real.rows, engine_of(spark).hands_over_by_the_row)
    )
    progress.estimate().begin(PROFILING)
    whole, ignored = opened, {link: own.ignore for link, own in options.items()}
    opened, options = with_keys(opened, options)
    keys = {link: columns_to_profile(tables, options[link]) for link, tables in opened.items()}
    opened = {link: coarsened(tables, options[link], warn, kept) for link, tables in opened.items()}
    chosen = conditions.filter_rows(opened[None], options[None], warn)
    opened = checking.without_the_others(opened, chosen, options)
    if settings.delta:
        store = Store.at(spark, settings.delta)
        store.check()
        if settings.run_id and store.finished(settings.run_id):  # Only then is it worth waiting for the digests.
            every = [table for tables in opened.values() for table in tables.opened]
            inputs = digesting.inputs(every) if digesting else [table.input for table in every]
            store.refuse_other_run(settings.run_id, inputs, settings.recorded())
    if not will_scan:  # A snapshot would not pay.
        kept = None
    prepared = {link: _profiled(tables, keys[link], options[link], warn, kept) for link, tables in opened.items()}
    for link, (given, _) in prepared.items():
        _note_unjudged(given, whole[link], ignored[link])
    return list(prepared.values())


def _note_unjudged(given: Given, whole: Tables, ignored: Collection[str]) -> None:
    """`whole` has the tables as they were opened."""
    judged = {column.key for column in given.profile.columns + given.profile.identifiers}
    judged |= only_grouping(given.settings) - set(map(column_key, ignored))
    for table in given.tables.candidates:
        stored = whole[table.id]
        table.input.unjudged = Unjudged(
            rows=table.rows < stored.rows,
            columns=[field.name for key, field in stored.fields.items() if key not in judged or not field.type],
            text=stored.caveats.has_other_text,
        )


def _profiled(
    tables: Tables, keys: list[str], settings: Settings, warn: Warnings, kept: ExitStack | None
) -> tuple[Given, Matching]:
    log.info("Profiling %s columns of %s real rows", len(keys), f"{tables.real.rows:,}")
    tables, profile = profile_with_keys(tables, keys, settings, warn, kept)
    matching = match_columns(tables, profile, settings, warn)
    check_generalisations(matching.profile, settings)
    conditions.check_rules(tables, matching.profile.columns, settings.rules)
    return Given(tables, matching.profile, settings), matching


def _warn_of_caveats(tables: Tables, warn: Warnings) -> None:
    """Before the scans, so that no one waits for a pass that can't come."""
    for table in tables.opened:
        if table.caveats.hiding:
            warn(f"No verdict that rests on {table} can be a pass: {table.input.source} {table.caveats.hiding}.")
        if table.caveats.warning:
            warn(table.caveats.warning)
