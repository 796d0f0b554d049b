"""The commands that evaluate tables: `run` and `demo`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from synth_eval_spark import api
from synth_eval_spark.api.options import parse_settings
from synth_eval_spark.api.result import Result
from synth_eval_spark.api.starting import output_places, start
from synth_eval_spark.cli import flags
from synth_eval_spark.cli.console import say, show
from synth_eval_spark.cli.flags import MissingFlag, ReaderFlag, VerboseFlag, flag
from synth_eval_spark.config.settings import Settings
from synth_eval_spark.config.yaml_file import read_yaml
from synth_eval_spark.demo.cohort import QUASI_IDENTIFIERS
from synth_eval_spark.engine.session import for_small_tables, get_session
from synth_eval_spark.families.registry import OPTIONAL
from synth_eval_spark.inputs.paths.local_files import local_path
from synth_eval_spark.inputs.paths.locations import Location, require_writable
from synth_eval_spark.inputs.paths.overlaps import Place, require_apart
from synth_eval_spark.report import terminal
from synth_eval_spark.threads import concurrently

Text = str | None
_SMALL_DEMO = 500_000


def run(
    context: typer.Context,
    config: Annotated[Text, typer.Argument(metavar="[CONFIG.yml]", help="Options; a flag overrides the file.")] = None,
    real: Annotated[Text, flag("TABLE", "The table that the generator was trained on: a name or path.")] = None,
    synthetic: Annotated[list[str] | None, flag("[NAME=]TABLE", "A candidate. Repeatable.")] = None,
    holdout: Annotated[Text, flag("TABLE", "Real rows that the generator never saw.")] = None,
    population: Annotated[Text, flag("TABLE", "The population that real was drawn from.")] = None,
    released: Annotated[list[str] | None, flag("TABLE", "An earlier release of these people. Repeatable.")] = None,
    quasi_identifiers: Annotated[Text, flag("A,B", "Columns that an attacker could know.")] = None,
    sensitive: Annotated[Text, flag("A,B", "Columns that an attacker wants to learn.")] = None,
    ignore: Annotated[Text, flag("A,B", "Columns to leave out.")] = None,
    missing: MissingFlag = None,
    reader: ReaderFlag = None,
    only: Annotated[Text, flag("FAMILY,FAMILY", f"Of {', '.join(OPTIONAL)}.")] = None,
    queries: Annotated[Text, flag("N|all", "Rows of each table to find neighbours for (20000).")] = None,
    seed: Annotated[Text, flag("N", "Seed of the sampled queries (0).")] = None,
    by: Annotated[Text, flag("COLUMN", "Also score each group of this column.")] = None,
    where: Annotated[Text, flag("SQL", "Evaluate only the rows that meet this condition.")] = None,
    dataset: Annotated[Text, flag("LABEL", "The series that this run belongs to.")] = None,
    run_id: Annotated[Text, flag("ID", "Names the run, so that a retry adds nothing twice.")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check everything and show the plan, but measure nothing.")
    ] = False,
    delta: Annotated[Text, flag("SCHEMA_OR_FOLDER", "Append the results to Delta tables.")] = None,
    json: Annotated[Text, flag("FILE", "Write the results as JSON.")] = None,
    html: Annotated[Text, flag("FILE", "Write the committee's report.")] = None,
    matches: Annotated[
        Text, flag("FILE", "Write the suspect rows, which may be real people's: .csv or .parquet.")
    ] = None,
    verbose: VerboseFlag = False,
) -> None:
    """Evaluate synthetic tables. Exits 0 if all pass, 3 if one fails, 4 if one is inconclusive, 2 for bad input."""
    file = local_path(config, "the configuration") if config else None
    options = read_yaml(file) if file else {}
    dry_run = str(options.pop("dry_run", "")).lower() in ("true", "yes", "on") or dry_run
    options |= flags.given(
        {name: value for name, value in context.params.items() if name not in ("config", "reader", "dry_run")}
    )
    if synthetic and any(synthetic):
        options["synthetic"] = flags.candidates(list(synthetic))
    if released and any(released):
        options["released"] = list(filter(None, released))
    if reader:
        options["readers"] = flags.readers(reader, options.get("readers"))
    settings = parse_settings(options)
    spark = start(settings, also_read=[Place("the configuration", Location.of_path(file))] if file else [])
    from synth_eval_spark.api import steps  # This imports PySpark, whose absence `start` explains.

    if dry_run:
        show(terminal.plan(steps.dry_run(spark, settings)))
    else:
        _finish(steps.run(spark, settings), settings).require_pass()


def demo(
    rows: Annotated[int, typer.Option(min=100, help="Patients in the real table.")] = 58_977,
    output: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the tables and results.")] = Path(
        "demo-output"
    ),
    verbose: VerboseFlag = False,
) -> None:
    """Evaluate four candidates of a simulated cohort: faithful, shuffled, leaky, and one that copies outliers."""
    output = local_path(output, "the demo")
    require_writable(output, "the demo", is_folder=True)
    spark = get_session(for_small_tables({}) if rows <= _SMALL_DEMO else {}, (), delta=True)
    from synth_eval_spark.api import steps
    from synth_eval_spark.demo.candidates import demo_tables
    from synth_eval_spark.engine.failures import without_values
    from synth_eval_spark.inputs.paths.reach import reach_this_machine

    folder = reach_this_machine(spark, Location.of_path(output))
    say(f"Simulating {rows:,} patients. They are made up: none of this is MIMIC data.")
    tables = demo_tables(spark, rows, seed=0)
    paths = {name: folder.child(f"tables/{name}").text for name in tables}
    options: dict[str, Any] = {
        "real": paths["real"],
        "holdout": paths["holdout"],
        "synthetic": {name: path for name, path in paths.items() if name not in ("real", "holdout")},
        "quasi_identifiers": QUASI_IDENTIFIERS,
        "sensitive": ["sepsis"],
        "by": "insurance",
        "rules": {"no married children": "age >= 16 or marital_status = 'Single'"},
        "dataset": "simulated patients (not MIMIC)",
        "delta": folder.child("delta").text,
        "json": output / "run.json",
        "html": output / "report.html",
        "verbose": verbose,
    }
    settings = parse_settings(options)
    written = [Place(f"table {name!r}", Location.of_path(path)) for name, path in paths.items()]
    require_apart([*written, *output_places(settings)])
    with without_values():
        concurrently(lambda name: tables[name].write.mode("overwrite").parquet(paths[name]), tables)
    _finish(steps.run(spark, settings), settings)


def _finish(result: Result, settings: Settings) -> Result:
    try:
        api.write_outputs(result, settings)
    finally:  # A failed write must not lose the answer.
        show(terminal.summary(result._record, settings.verbose))
    if outputs := [output for output in (settings.delta, settings.json_file, settings.html) if output]:
        say(f"Wrote {', '.join(outputs)}")
    if settings.matches:
        say(f"Wrote the suspect rows to {settings.matches}. Guard it as you do the real table.")
    return result
