"""Catalog tables and Delta folders, each read at one version where it has versions."""

from contextlib import suppress
from dataclasses import replace

from pyspark.sql import SparkSession

from synth_eval_spark.errors import InputError
from synth_eval_spark.tables.failures import SPARK_ERRORS, as_input_error
from synth_eval_spark.tables.locations import Location
from synth_eval_spark.tables.table import Content


def read_catalog(spark: SparkSession, location: Location) -> Content:
    fix = "Check the name and your access to it. If you meant a file or folder, there is none of that name here."
    with as_input_error(f"There is no table {location.text}", fix):
        current = Content.of(spark.table(location.sql))
    if location.version is not None:
        return read_delta(spark, location, location.version)
    # Views, other formats and tables with row filters can't be pinned. They are recorded as such.
    with suppress(InputError, *SPARK_ERRORS):
        return read_delta(spark, location, latest_version(spark, location))
    return current


def latest_version(spark: SparkSession, location: Location) -> int:
    return int(spark.sql(f"DESCRIBE HISTORY {location.sql} LIMIT 1").select("version").collect()[0][0])


def read_delta(spark: SparkSession, location: Location, latest: int) -> Content:
    version = latest if location.version is None else location.version
    reader = spark.read.option("versionAsOf", version)
    fix = "Check that it is a Delta table and still keeps that version."
    with as_input_error(f"Can't read version {version} of {location.text}", fix):
        frame = reader.format("delta").load(location.text) if location.is_path else reader.table(location.sql)
        content = Content.of(frame, version)
        return replace(content, rows=content.frame.count())
