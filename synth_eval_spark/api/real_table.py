"""The steps that need only the real table."""

from pyspark.sql import SparkSession

from synth_eval_spark.api.preparation import Warnings
from synth_eval_spark.api.proposing import likely_rules
from synth_eval_spark.config.people import of_table
from synth_eval_spark.config.settings import Settings
from synth_eval_spark.engine.failures import without_values
from synth_eval_spark.errors import InputError, listed
from synth_eval_spark.inputs import split as splitting
from synth_eval_spark.inputs.all_tables import open_tables
from synth_eval_spark.inputs.paths.locations import Location
from synth_eval_spark.people.checking import require_keys
from synth_eval_spark.people.proposing import likely_key, likely_order, warn_of_a_key
from synth_eval_spark.profiling.matching import NESTED
from synth_eval_spark.profiling.scan import scan_profile
from synth_eval_spark.report.starter import Description


def describe(spark: SparkSession, settings: Settings) -> Description:
    warn = Warnings()
    with without_values():
        tables = open_tables(spark, settings, warn)
        require_keys(tables, settings)
        keys = list(filter(tables.real.has, tables.real.fields))
        read, profile = scan_profile(tables, keys, of_table(settings, None) if settings.person else settings, warn)
        columns = sorted(profile.columns + profile.identifiers, key=lambda column: keys.index(column.key))
        rules = likely_rules(read.real, columns)
        key = likely_key(columns)
        person = settings.person or (key.name if key else None)
        order = likely_order(tables.real, person, columns) if person else None
    if nested := [field.name for field in tables.real.fields.values() if field.type is None]:
        warn(f"Left out ({NESTED}): {listed(nested)}.")
    return Description(tables.real.rows, columns, person, order.name if order else None, rules)


def split(
    spark: SparkSession, settings: Settings, targets: tuple[Location, Location], fraction: float
) -> tuple[int, int]:
    """Returns the rows written for training and for the holdout."""
    with without_values():
        reached = [splitting.check_target(spark, target) for target in targets]
        tables = open_tables(spark, settings, warn := Warnings())
        require_keys(tables, settings)
        table = tables.real
        if not settings.person:
            warn_of_a_key(table, warn)
        parts = splitting.split(table, fraction, settings)
        held = parts[1].count()
        if held in (0, table.rows):
            few = "so few people" if settings.person else f"only {table.rows} rows"
            raise InputError(f"With {few}, one side of the split would be empty. Change --fraction.")
        splitting.save_both(parts, reached, table.separator)
    return table.rows - held, held
