"""The commands that read results: `report`, `history` and `cair`."""

from pathlib import Path
from typing import Annotated

import typer

from synth_eval_spark.api.result import read_json
from synth_eval_spark.cair.assessments import published, read_assessments
from synth_eval_spark.cli.console import say, show
from synth_eval_spark.cli.flags import flag
from synth_eval_spark.engine.spark.session import for_small_tables, get_session
from synth_eval_spark.inputs.paths.local_files import local_path
from synth_eval_spark.report import history as history_report
from synth_eval_spark.report import terminal


def report(
    result: Annotated[Path, typer.Argument(metavar="RUN.json", help="What `run --json` wrote.")],
    html: Annotated[Path, flag("FILE", "Where to write the report.")],
) -> None:
    """Write the committee's report from a saved result. Needs no Spark."""
    read_json(result).write_html(html)
    say(f"Wrote {html}")


def history(
    delta: Annotated[str, flag("SCHEMA_OR_FOLDER", "Where the runs wrote their Delta tables.")],
    dataset: Annotated[str | None, flag("LABEL", "Show only this series.")] = None,
    last: Annotated[int, typer.Option(min=1, help="How many runs of each series to show.")] = 12,
) -> None:
    """Show each dataset's verdicts and headline scores over time, and what changed since the last run."""
    spark = get_session(for_small_tables({}), (), delta=True)
    from synth_eval_spark.engine.failures import without_values
    from synth_eval_spark.store.delta_store import Store  # These import PySpark, whose absence `get_session` explains.
    from synth_eval_spark.store.past_runs import read_history

    with without_values():
        show(history_report.history(read_history(Store.at(spark, delta), dataset, last)))


def cair(
    scores: Annotated[Path | None, typer.Argument(metavar="[SCORES.yml]", help="Your own assessments.")] = None,
    rubric: Annotated[bool, typer.Option("--rubric", help="Show the 16 dimensions and their levels.")] = False,
) -> None:
    """Rank privacy metrics by the CAIR rubric: the five published assessments, and any of your own. Needs no Spark."""
    own = read_assessments(local_path(scores, "the assessments")) if scores else []
    show(terminal.cair_rubric() if rubric else terminal.cair_ranking([*published(), *own]))
