"""The places behind catalog names and Spark DataFrames, which only a session knows."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pyspark.sql import SparkSession

from synth_eval_spark.engine.failures import SPARK_ERRORS
from synth_eval_spark.inputs.paths.locations import Location
from synth_eval_spark.inputs.paths.overlaps import Place


def in_full(spark: SparkSession, place: Place) -> Place:
    """With a table's catalog and schema spelled out."""
    parts = [] if place.location.is_path else place.location.name_parts
    if len(parts) in (1, 2):
        with suppress(*SPARK_ERRORS):
            current = [spark.catalog.currentCatalog(), spark.catalog.currentDatabase()][: 3 - len(parts)]
            quoted = [name if name.isidentifier() else "`" + name.replace("`", "``") + "`" for name in current]
            return Place(place.what, replace(place.location, text=".".join([*quoted, place.location.text])))
    return place


def folders_of_tables(spark: SparkSession, places: Sequence[Place]) -> Iterator[Place]:
    for what, location in places:
        # A view has no folder, and a table that can't be described is refused when it is opened.
        with suppress(*SPARK_ERRORS):
            rows = [] if location.is_path else spark.sql(f"DESCRIBE TABLE EXTENDED {location.sql}").collect()
            folders = [row[1] for row in rows if row[0] == "Location" and ":/" in row[1]]
            yield from (Place(what, Location.of_path(folder)) for folder in folders)


def files_of_frame(what: str, frame: Any) -> Iterator[Place]:
    """The DataFrame's files that are on this machine. Not every kind of DataFrame can name its files."""
    with suppress(*SPARK_ERRORS):
        for location in map(Location.of_path, frame.inputFiles()):
            if location.is_here():
                yield Place(what, location)
