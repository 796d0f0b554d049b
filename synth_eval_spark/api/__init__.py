"""The only place that orders the steps of a run."""

import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

from synth_eval_spark.api.options import parse_settings
from synth_eval_spark.api.result import Result
from synth_eval_spark.api.starting import started
from synth_eval_spark.config.settings import Settings
from synth_eval_spark.errors import InputError, RunIdTaken, SynthEvalError

if TYPE_CHECKING:
    import pandas as pd
    from pyspark.sql import DataFrame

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

    The running Spark session is used as it is, or else a local one is started; `engine="embedded"` needs neither, nor
    Java. Raises `InputError` for a table or option that can't be used; a candidate that fails is a result, not an
    error.
    """
    candidates = dict(synthetic) if isinstance(synthetic, Mapping) else synthetic
    settings = parse_settings({**options, "real": real, "synthetic": candidates, "holdout": holdout})
    with started(settings, open_ended=True, usual="spark") as spark:
        from synth_eval_spark.api import steps  # This imports PySpark, whose absence `started` explains.

        result = steps.run(spark, settings)
    write_outputs(result, settings)
    return result


def write_outputs(result: Result, settings: Settings) -> None:
    """One that can't be written does not cost the others, nor the verdict."""
    written, failures, cause = [], list(result._unwritten), None
    # Delta goes first because it alone may refuse the run, and then no file should say that it happened.
    writers: list[tuple[Any, Callable[[Any], None]]] = [
        (settings.delta, result.write_delta),
        (settings.json_file, result.write_json),
        (settings.html, result.write_html),
    ]
    for target, write in (each for each in writers if each[0]):
        try:
            write(target)
            written.append(str(target))
        except RunIdTaken:
            raise
        except (SynthEvalError, OSError) as error:
            failures.append(str(error))
            cause = cause or error.__cause__  # The engine's own message, if the user has asked to see it.
    if failures:
        verdicts = ", ".join(f"{name!r}: {verdict}" for name, verdict in result.verdicts.items())
        wrote = f", and wrote {', '.join(written)}" if written else ""
        lines = [*failures, f"The run itself finished ({verdicts}){wrote}."]
        raise InputError("\n".join(lines)) from cause
