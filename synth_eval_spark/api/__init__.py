"""The only place that orders the steps of a run."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from synth_eval_spark.config.reader import Reader
from synth_eval_spark.config.settings import Settings
from synth_eval_spark.errors import InputError
from synth_eval_spark.result import Result
from synth_eval_spark.session import active_session, get_session, has_platform, require_pyspark
from synth_eval_spark.tables.locations import Location, require_writable

if TYPE_CHECKING:
    import pandas as pd
    from pyspark.sql import DataFrame, SparkSession

Source: TypeAlias = "DataFrame | pd.DataFrame | str | os.PathLike[str]"


def evaluate(
    real: Source, synthetic: "Source | Mapping[str, Source]", holdout: "Source | None" = None, **options: Any
) -> Result:
    """Score synthetic tables against the real one, and decide whether each may be released.

    A table is a Spark or pandas DataFrame, a catalog name, or a path; `name@v12` is a Delta version. `synthetic` is
    one table, named "synthetic", or a mapping of names to tables. `holdout` is real rows that the generator never saw:
    without one, no candidate passes unless `require_holdout=False`.

    The options are the keys of a configuration file (docs/configuration.md), above all `quasi_identifiers`, the
    columns that an attacker could know, and `sensitive`. Nothing is written unless `delta`, `json` or `html` asks.

    The running Spark session is used as it is, or else a local one is started. Raises `InputError` for a table or
    option that can't be used; a candidate that fails is a result, not an error.
    """
    candidates = dict(synthetic) if isinstance(synthetic, Mapping) else synthetic
    settings = Settings.parse({**options, "real": real, "synthetic": candidates, "holdout": holdout})
    spark = start(settings, may_want_delta=True)
    from synth_eval_spark.api import steps  # This imports PySpark, whose absence `start` explains.

    result = steps.run(spark, settings)
    write_outputs(result, settings)
    return result


def start(settings: Settings, may_want_delta: bool = False, needs_candidates: bool = True) -> "SparkSession":
    """Refuse what can be refused without Spark, then find or start a session."""
    if settings.real is None or (needs_candidates and not settings.synthetic):
        missing = "real" if settings.real is None else "synthetic"
        raise InputError(f"No {missing} table was named. Set `{missing}`, or give --{missing} TABLE.")
    files = {
        what: Path(file).absolute() for what, file in (("JSON", settings.json_file), ("HTML", settings.html)) if file
    }
    for what, file in files.items():
        require_writable(file, f"the {what} file")
    if settings.delta and (folder := Location.parse(settings.delta).local):
        require_writable(folder, "the Delta tables", is_folder=True)
    require_pyspark()
    named = [("real", settings.real), ("holdout", settings.holdout), ("population", settings.population)]
    named += settings.synthetic.items()
    locations = [(name, Location.parse(source)) for name, source in named if isinstance(source, str | os.PathLike)]
    if len(set(files.values()) - {location.local for _, location in locations}) < len(files):
        raise InputError("An output file would overwrite an input, or the other output. Give each its own path.")
    for _, source in named:
        if hasattr(type(source), "sparkSession"):
            return source.sparkSession
    # On a cluster, a path that this machine lacks may still be one that Spark has.
    if not has_platform() and active_session() is None:
        for name, location in locations:
            if location.is_absent():
                raise InputError(f"There is no file or folder {location.text}, given as {name!r}. Check the path.")
    formats = {settings.readers.get(name, Reader()).format or location.evident_format() for name, location in locations}
    needs_delta = bool(settings.delta) or "delta" in formats
    return get_session(
        settings.spark, settings.delta_jars, needs_delta or (None if may_want_delta or None in formats else False)
    )


def write_outputs(result: Result, settings: Settings) -> None:
    # Delta goes first because it alone may refuse the run, and then no file should say that it happened.
    if settings.delta:
        result.write_delta(settings.delta)
    if settings.json_file:
        result.write_json(settings.json_file)
    if settings.html:
        result.write_html(settings.html)
