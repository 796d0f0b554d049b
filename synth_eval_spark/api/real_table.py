"""The steps that need only the real table."""

from pyspark.sql import SparkSession

from synth_eval_spark.api.preparation import Warnings
from synth_eval_spark.config.settings import Settings
from synth_eval_spark.engine.failures import without_values
from synth_eval_spark.errors import InputError, listed
from synth_eval_spark.inputs import split as splitting
from synth_eval_spark.inputs.all_tables import open_tables
from synth_eval_spark.inputs.paths.locations import Location
from synth_eval_spark.profiling.matching import NESTED
from synth_eval_spark.profiling.scan import scan_profile
from synth_eval_spark.values.columns import Column


def describe(spark: SparkSession, settings: Settings) -> tuple[int, list[Column]]:
    """Its rows, and its columns in order."""
    warn = Warnings()
    with without_values():
        tables = open_tables(spark, settings, warn)
        keys = list(filter(tables.real.has, tables.real.fields))
        _, profile = scan_profile(tables, keys, settings, warn)
    if nested := [field.name for field in tables.real.fields.values() if field.type is None]:
        warn(f"Left out ({NESTED}): {listed(nested)}.")
    return tables.real.rows, sorted(profile.columns + profile.identifiers, key=lambda column: keys.index(column.key))


def split(
    spark: SparkSession, settings: Settings, targets: tuple[Location, Location], fraction: float
) -> tuple[int, int]:
    """Returns the rows written for training and for the holdout."""
    with without_values():
        reached = [splitting.check_target(spark, target) for target in targets]
        table = open_tables(spark, settings, Warnings()).real
        parts = splitting.split(table, fraction, settings.seed)
        held = parts[1].count()
        if held in (0, table.rows):
            raise InputError(f"With only {table.rows} rows, one side of the split would be empty. Change --fraction.")
        splitting.save_both(parts, reached, table.separator)
    return table.rows - held, held
