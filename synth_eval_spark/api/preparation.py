"""The first part of a run: open and profile the tables. Everything that can refuse a run early is here."""

import logging
from dataclasses import dataclass, field

from pyspark.sql import SparkSession

from synth_eval_spark.config.settings import Settings
from synth_eval_spark.engine.run_tables import Tables
from synth_eval_spark.errors import printable
from synth_eval_spark.families.base import Prepared
from synth_eval_spark.inputs.all_tables import open_tables
from synth_eval_spark.profiling import conditions
from synth_eval_spark.profiling.matching import Matching, check_generalisations, columns_to_profile, match_columns
from synth_eval_spark.profiling.scan import scan_profile
from synth_eval_spark.profiling.subgroups import find_subgroups
from synth_eval_spark.store.delta_store import Store

log = logging.getLogger(__name__)


@dataclass
class Warnings:
    """Says each as it arises, and keeps it for the result."""

    said: list[str] = field(default_factory=list)

    def __call__(self, warning: str) -> None:
        if warning not in self.said:
            self.said.append(warning)
            log.warning("%s", printable(warning))


def prepare(spark: SparkSession, settings: Settings, warn: Warnings) -> tuple[Prepared, Matching]:
    log.info("Opening the tables")
    tables = open_tables(spark, settings, warn)
    _warn_of_caveats(tables, warn)
    keys = columns_to_profile(tables, settings)
    tables = conditions.filter_rows(tables, settings, warn)
    if settings.delta:
        store = Store.at(spark, settings.delta)
        store.check()
        if settings.run_id:
            store.refuse_other_run(settings.run_id, [table.input for table in tables.opened], settings.recorded())
    log.info("Profiling %s columns of %s real rows", len(keys), f"{tables.real.rows:,}")
    tables, profile = scan_profile(tables, keys, settings, warn)
    matching = match_columns(tables, profile, settings, warn)
    check_generalisations(matching.profile, settings)
    conditions.check_rules(tables, matching.profile.columns, settings.rules)
    if profile.min_rows > settings.min_cell:
        warn("People have several rows, so a cell is shown only if the busiest few people could not fill it.")
    showing = settings.showing(profile.min_rows)
    by = find_subgroups(tables.real, matching.profile.named((settings.by,))[0], showing) if settings.by else None
    return Prepared(tables, matching.profile, by, settings, warn), matching


def _warn_of_caveats(tables: Tables, warn: Warnings) -> None:
    """Before the scans, so that no one waits for a pass that can't come."""
    for table in tables.opened:
        if table.caveats.hiding:
            warn(f"No verdict that rests on {table} can be a pass: {table.input.source} {table.caveats.hiding}.")
        if table.caveats.warning:
            warn(table.caveats.warning)
