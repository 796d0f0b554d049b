"""The steps that need only the real table."""

from pyspark.sql import SparkSession

from synth_eval_spark.api.preparation import Warnings
from synth_eval_spark.api.proposing import likely_rules
from synth_eval_spark.config.settings import Settings
from synth_eval_spark.engine.failures import without_values
from synth_eval_spark.errors import InputError, listed
from synth_eval_spark.inputs import split as splitting
from synth_eval_spark.inputs.all_tables import open_tables
from synth_eval_spark.inputs.paths.locations import Location
from synth_eval_spark.people.keying import checked_columns
from synth_eval_spark.people.proposing import likely_order, warn_of_a_key
from synth_eval_spark.profiling.matching import NESTED
from synth_eval_spark.profiling.scan import scan_profile
from synth_eval_spark.report.starter import Description
from synth_eval_spark.values.parsing import column_key


def describe(spark: SparkSession, settings: Settings) -> Description:
    warn = Warnings()
    with without_values():
        tables = open_tables(spark, settings, warn)
        real = tables.real
        person = checked_columns(tables, settings, real)
        keys = list(filter(real.has, real.fields))
        kinds = dict.fromkeys(person, "identifier")
        read, profile = scan_profile(tables, keys, settings.model_copy(update={"person": None, "kinds": kinds}), warn)
        columns = sorted(profile.columns + profile.identifiers, key=lambda column: keys.index(column.key))
        person = person or profile.likely_key
        others = [column for column in columns if column.key not in map(column_key, person)]
        rules = likely_rules(read.real, others)
        order = likely_order(real, person, others) if person else None
    if nested := [field.name for field in real.fields.values() if field.type is None]:
        warn(f"Left out ({NESTED}): {listed(nested)}.")
    return Description(real.rows, columns, person, order.name if order else None, rules)


def split(
    spark: SparkSession, settings: Settings, targets: tuple[Location, Location], fraction: float
) -> tuple[int, int]:
    """Returns the rows written for training and for the holdout."""
    with without_values():
        reached = [splitting.check_target(spark, target) for target in targets]
        tables = open_tables(spark, settings, warn := Warnings())
        table = tables.real
        key = checked_columns(tables, settings, table)
        if not key:
            warn_of_a_key(table, warn)
        parts = splitting.split(table, fraction, settings, key)
        held = parts[1].count()
        if held in (0, table.rows):
            few = "so few people" if key else f"only {table.rows} rows"
            raise InputError(f"With {few}, one side of the split would be empty. Change --fraction.")
        splitting.save_both(parts, reached, table.separator)
    return table.rows - held, held
