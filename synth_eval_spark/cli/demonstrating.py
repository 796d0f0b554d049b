"""The command `demo`."""

import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from synth_eval_spark.api.engines import auto_may_embed
from synth_eval_spark.api.mending import mend_in
from synth_eval_spark.api.options import parse_settings
from synth_eval_spark.api.starting import output_places
from synth_eval_spark.cli.console import say, show
from synth_eval_spark.cli.evaluating import finish
from synth_eval_spark.cli.flags import EngineFlag, VerboseFlag
from synth_eval_spark.config.settings import Engine, Settings
from synth_eval_spark.demo.cohort import QUASI_IDENTIFIERS
from synth_eval_spark.engine.embedded.session import embedded_session, is_installed
from synth_eval_spark.engine.spark.session import for_small_tables, get_session, has_java, will_start_session
from synth_eval_spark.inputs.paths.local_files import local_path
from synth_eval_spark.inputs.paths.locations import Location, require_writable
from synth_eval_spark.inputs.paths.overlaps import Place, require_apart
from synth_eval_spark.mending.options import of_candidate
from synth_eval_spark.mending.output import require_free
from synth_eval_spark.mending.telling import mend_summary
from synth_eval_spark.threads import concurrently

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

_PATIENTS, _WITH_EPISODES = 58_977, 12_000
_SMALL = 500_000
_TO_MEND = "trees"

Demo = tuple[dict[str, "DataFrame"], dict[str, Any]]  # Tables by their paths, and the options that name them.


def demo(
    rows: Annotated[
        int | None,
        typer.Option(min=100, help=f"Patients in the real table ({_PATIENTS}, or {_WITH_EPISODES} with episodes)."),
    ] = None,
    episodes: Annotated[
        bool, typer.Option("--episodes", help="Give the patients a linked table of hospital stays.")
    ] = False,
    output: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the tables and results.")] = Path(
        "demo-output"
    ),
    engine: EngineFlag = None,
    verbose: VerboseFlag = False,
) -> None:
    """Evaluate candidates of a simulated cohort, of which some leak, and mend one."""
    output, rows = local_path(output, "the demo"), rows or (_WITH_EPISODES if episodes else _PATIENTS)
    require_writable(output, "the demo", is_folder=True)
    options = {"json": output / "run.json", "html": output / "report.html", "verbose": verbose}
    with _session(parse_settings({"engine": engine or None}).engine, rows) as spark:
        _run(spark, _with_episodes if episodes else _cohort, rows, output, options)


def _session(engine: Engine | None, rows: int) -> AbstractContextManager["SparkSession"]:
    """The demo writes Delta tables, so it uses Spark if that is installed."""
    lacks_spark = will_start_session() and not (has_java() and find_spec("delta"))
    if engine == "embedded" or (engine != "spark" and lacks_spark and is_installed() and auto_may_embed()):
        say("Delta tables need Spark, so this demo writes none.")
        return embedded_session()
    return nullcontext(get_session(for_small_tables({}) if rows <= _SMALL else {}, (), delta=True))


def _run(spark: "SparkSession", make: Callable[..., Demo], rows: int, output: Path, outputs: dict[str, Any]) -> None:
    from synth_eval_spark.api import steps
    from synth_eval_spark.engine.failures import without_values
    from synth_eval_spark.engine.lookup import engine_of
    from synth_eval_spark.inputs.paths.reach import reach_this_machine

    folder = reach_this_machine(spark, Location.of_path(output))
    say(f"Simulating {rows:,} patients. They are made up: none of this is MIMIC data.")
    tables, options = make(spark, rows, lambda name: folder.child(name).text)
    delta = folder.child("delta").text if engine_of(spark).has_delta else None
    settings = parse_settings(options | outputs | {"delta": delta})
    written = [Place(f"table {Path(path).name!r}", Location.of_path(path)) for path in tables]
    require_apart([*written, *output_places(settings)])
    with without_values():
        concurrently(lambda path: tables[path].write.mode("overwrite").parquet(path), tables)
    finish(steps.run(spark, settings), settings)
    if _TO_MEND in settings.synthetic:
        _mend(spark, settings, folder.child("tables/mended"), output)


def _mend(spark: "SparkSession", settings: Settings, table: Location, output: Path) -> None:
    say(f"\nMending {_TO_MEND!r}, as `synth-eval mend` does.")
    shutil.rmtree(output / "tables/mended", ignore_errors=True)  # An earlier demo's. A mend never overwrites.
    require_free(table)
    files = {"json_file": str(output / "mended.json"), "html": str(output / "mended.html")}
    own = of_candidate(settings, _TO_MEND).model_copy(update=files)
    result = finish(mend_in(spark, own, None, table), own)
    show(mend_summary(result._record))


def _by_role(paths: dict[str, str]) -> dict[str, Any]:
    candidates = {name: path for name, path in paths.items() if name not in ("real", "holdout")}
    return {"real": paths["real"], "holdout": paths["holdout"], "synthetic": candidates}


def _cohort(spark: "SparkSession", rows: int, path_of: Callable[[str], str]) -> Demo:
    from synth_eval_spark.demo.candidates import demo_tables

    tables = demo_tables(spark, rows, seed=0)
    paths = {name: path_of(f"tables/{name}") for name in tables}
    return {paths[name]: table for name, table in tables.items()}, _by_role(paths) | {
        "quasi_identifiers": QUASI_IDENTIFIERS,
        "sensitive": ["sepsis"],
        "by": "insurance",
        "rules": {"no married children": "age >= 16 or marital_status = 'Single'"},
        "targets": ["death"],
        "analyses": {
            "who dies": {"model": "logistic", "outcome": "death", "predictors": ["age", "gender", "sepsis"]},
            "hypertension by ethnicity": {"outcome": "hypertension", "by": "ethnicity", "where": "age >= 16"},
        },
        "dataset": "simulated patients (not MIMIC)",
    }


def _with_episodes(spark: "SparkSession", people: int, path_of: Callable[[str], str]) -> Demo:
    from synth_eval_spark.demo.candidates import episode_tables

    tables = episode_tables(spark, people, seed=0)
    paths = [{name: path_of(f"{folder}/{name}") for name in tables} for folder in ("patients", "episodes")]
    frames = {own[name]: pair[part] for part, own in enumerate(paths) for name, pair in tables.items()}
    return frames, _by_role(paths[0]) | {
        "person": "patient_id",
        "linked": {"episodes": _by_role(paths[1]) | {"order": "admitted"}},
        "quasi_identifiers": ["ethnicity", "gender"],
        "sensitive": ["episodes.diagnosis"],
        "by": "insurance",
        "rules": {"no discharge before admission": "episodes.discharged >= episodes.admitted"},
        "analyses": {"cost": {"model": "linear", "outcome": "ln(episodes.cost)", "predictors": ["age", "gender"]}},
        "dataset": "simulated episodes (not MIMIC)",
    }
