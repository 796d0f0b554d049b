"""Refuse what can be refused without Spark, then find or start a session that suits the run."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from synth_eval_spark.config.reader import Reader
from synth_eval_spark.config.settings import Settings
from synth_eval_spark.errors import InputError
from synth_eval_spark.session import for_small_tables, get_session, is_spark_frame, will_start_session
from synth_eval_spark.tables.locations import Location, require_writable

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_SMALL_BYTES = 8 * 2**20


def start(settings: Settings, open_ended: bool = False, needs_candidates: bool = True) -> "SparkSession":
    """`open_ended` says that the session may go on to other work than these settings describe."""
    if settings.real is None or (needs_candidates and not settings.synthetic):
        missing = "real" if settings.real is None else "synthetic"
        raise InputError(f"No {missing} table was named. Set `{missing}`, or give --{missing} TABLE.")
    named = [(role, getattr(settings, role)) for role in ("real", "holdout", "population")]
    named += settings.synthetic.items()
    locations = [(name, Location.parse(source)) for name, source in named if isinstance(source, str | os.PathLike)]
    _check_outputs(settings, [location for _, location in locations])
    for _, source in named:
        if is_spark_frame(source):
            return source.sparkSession
    for name, location in locations:
        # On a cluster, a path that this machine lacks may still be one that Spark has.
        if location.is_absent() and will_start_session():
            raise InputError(f"There is no file or folder {location.text}, given as {name!r}. Check the path.")
    formats = {settings.readers.get(name, Reader()).format or location.evident_format() for name, location in locations}
    delta = True if settings.delta or "delta" in formats else None if open_ended or None in formats else False
    is_small = not open_ended and all(_is_small(location) for _, location in locations)
    return get_session(for_small_tables(settings.spark) if is_small else settings.spark, settings.delta_jars, delta)


def _check_outputs(settings: Settings, inputs: list[Location]) -> None:
    files = {
        what: Path(file).absolute() for what, file in (("JSON", settings.json_file), ("HTML", settings.html)) if file
    }
    for what, file in files.items():
        require_writable(file, f"the {what} file")
    if len(set(files.values()) - {location.local for location in inputs}) < len(files):
        raise InputError("An output file would overwrite an input, or the other output. Give each its own path.")
    if settings.delta and (folder := Location.parse(settings.delta).local):
        require_writable(folder, "the Delta tables", is_folder=True)


def _is_small(location: Location) -> bool:
    path = location.local
    return bool(path and path.exists() and sum(each.stat().st_size for each in (path, *path.rglob("*"))) < _SMALL_BYTES)
