"""Settles which file system a path is on, so that Python and Spark mean one thing by it.

Without a scheme, a path is on this machine to Python. To Spark it is on the default file system, which on a cluster is
HDFS or DBFS, and even `file:` is then each executor's own disk.
"""

import logging
from dataclasses import replace

from pyspark.sql import SparkSession

from synth_eval_spark.config.reader import Format
from synth_eval_spark.engine.lookup import engine_of
from synth_eval_spark.errors import InputError
from synth_eval_spark.inputs.paths.locations import SPARK_FORMATS, Location, has_scheme
from synth_eval_spark.inputs.paths.sight import files_here, sight, sight_for_writing

log = logging.getLogger(__name__)

_COMMITS = "_delta_log/*.json"
_SHARED = "storage that the whole cluster shares (an hdfs: or s3a: URI, a shared mount, or on Databricks /Volumes/...)"


def reach_input(spark: SparkSession, location: Location, declared: Format | None = None) -> Location:
    if not _is_in_doubt(spark, location):
        return location
    kind = declared or location.evident_format()
    if kind and kind not in SPARK_FORMATS:
        return location
    if not location.on_this_machine():
        return replace(location, only_spark=True)
    # If it is empty, its reader will say so.
    return _existing(spark, location, _COMMITS if kind == "delta" else "") or location


def reach_store(spark: SparkSession, location: Location) -> Location:
    """The folder of the Delta results, whether or not it has any yet."""
    if not _is_in_doubt(spark, location):
        return location
    return _existing(spark, location, f"runs/{_COMMITS}") or reach_new_folder(spark, location)


def reach_new_folder(spark: SparkSession, location: Location) -> Location:
    """Where Spark is to write a new folder. An absolute path that this machine lacks may be meant for HDFS or DBFS."""
    if location.local is None or not _is_in_doubt(spark, location):
        return location
    seen = sight_for_writing(spark, location.local, "file:" if has_scheme(location.text) else "")
    if seen == "the same":
        return location
    may_be_meant_here = not has_scheme(location.text) and (location.was_relative or location.is_here())
    if may_be_meant_here and sight_for_writing(spark, location.local, "file:") == "the same":
        return _as_file_uri(location)
    if seen == "unusable" or location.is_here():
        raise _cannot_write(location)
    log.warning("%s is taken as a folder on Spark's file system, which is not this machine's.", location.text)
    return replace(location, only_spark=True)


def reach_this_machine(spark: SparkSession, location: Location) -> Location:
    """The location in a form with which Spark writes to this machine, for files that Python must then find."""
    if location.local is None or not _is_in_doubt(spark, location):
        return location
    if not has_scheme(location.text) and sight_for_writing(spark, location.local, "") == "the same":
        return location
    if sight_for_writing(spark, location.local, "file:") == "the same":
        return _as_file_uri(location)
    raise _cannot_write(location)


def _is_in_doubt(spark: SparkSession, location: Location) -> bool:
    return location.local is not None and not location.is_in_a_volume() and not engine_of(spark).is_on_this_machine


def _existing(spark: SparkSession, location: Location, pattern: str) -> Location | None:
    """The location in a form with which Spark reads the files that are meant; None if neither side finds any."""
    is_here = bool(files_here(location, pattern))
    seen = sight(spark, location, pattern)
    if seen == "the same":
        return location
    if not is_here:
        return None if seen == "nothing" else replace(location, only_spark=True)
    if seen == "nothing" and not has_scheme(location.text):
        location = _as_file_uri(location)
        seen = sight(spark, location, pattern)
    if seen == "the same":
        return location
    if seen != "something else":
        raise InputError(
            f"{location.local} is on this machine, but Spark can't read it there. If Spark runs on other machines, "
            f"copy it to {_SHARED}, or pass a small table as a pandas DataFrame. If not, check its permissions, and "
            "that no file's name holds a colon."
        )
    if has_scheme(location.text):
        raise InputError(f"Spark's machines have other files at {location.local}. Copy the right ones to {_SHARED}.")
    raise InputError(
        f"{location.text} is on this machine and also on Spark's file system, and the two may differ. Say which you "
        f"mean: file:{location.text}, or Spark's with its scheme, such as hdfs:{location.text} or dbfs:{location.text}."
    )


def _as_file_uri(location: Location) -> Location:
    return location if has_scheme(location.text) else replace(location, text=f"file:{location.text}")


def _cannot_write(location: Location) -> InputError:
    return InputError(f"Spark's executors can't write to {location.local} on this machine. Name a place on {_SHARED}.")
