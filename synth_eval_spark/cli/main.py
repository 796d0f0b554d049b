"""The two entry points: one for a shell, which reads exit codes, and one for Databricks, which does not."""

import sys
from collections.abc import Sequence

import typer

from synth_eval_spark.cli import demonstrating, evaluating, judging, mending, preparing, reading, releasing
from synth_eval_spark.cli.console import progress, say
from synth_eval_spark.engine.limits import naming_shortages
from synth_eval_spark.errors import InputError, ReleaseError, SynthEvalError
from synth_eval_spark.threads import collect_garbage_seldom

EXIT_CODES = {"crash": 1, "bad input": 2, "fail": 3, "inconclusive": 4}

# Typer's own tracebacks can print local variables, which may hold real values.
app = typer.Typer(
    help="Decides whether a synthetic table may be released.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    demonstrating.demo,
    preparing.split,
    preparing.init,
    evaluating.run,
    mending.mend,
    judging.judge,
    releasing.approve,
    releasing.verify,
    reading.report,
    reading.history,
    reading.cair,
):
    app.command()(command)


def main(arguments: Sequence[str] | None = None) -> None:
    collect_garbage_seldom()
    try:
        with progress(), naming_shortages():
            app(arguments, prog_name="synth-eval")
    except ReleaseError as error:  # The summary has given the reasons.
        sys.exit(EXIT_CODES[error.verdict])
    except SynthEvalError as error:
        if error.__cause__:  # There is one only if the user has asked to see Spark's own message.
            say(str(error.__cause__))
        say(f"Error: {error}")
        sys.exit(EXIT_CODES["bad input" if isinstance(error, InputError) else "crash"])


def job(arguments: Sequence[str] | None = None) -> None:
    """A wheel task ignores what is returned and fails on any SystemExit: so return on success, and raise otherwise."""
    try:
        with progress():
            app(arguments, prog_name="synth-eval-job")
    except SystemExit as stop:
        if stop.code:
            raise InputError(f"The job stopped with status {stop.code}. The message above says why.") from None
