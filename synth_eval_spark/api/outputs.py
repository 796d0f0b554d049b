"""Write the outputs that a run was asked for."""

from collections.abc import Callable
from typing import Any

from synth_eval_spark.api.result import Result
from synth_eval_spark.config.settings import Settings
from synth_eval_spark.errors import InputError, RunIdTaken, SynthEvalError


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
