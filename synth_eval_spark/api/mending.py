"""A mend, in order: refuse what can't work, judge the candidate, try recipes, and publish the table that passes."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from synth_eval_spark import progress
from synth_eval_spark.api.evaluating import PathLike, Source
from synth_eval_spark.api.options import parse_settings
from synth_eval_spark.api.outputs import write_outputs
from synth_eval_spark.api.result import Result
from synth_eval_spark.api.starting import started
from synth_eval_spark.config.settings import Engine, Settings
from synth_eval_spark.errors import RunIdTaken, listed, printable
from synth_eval_spark.inputs.paths.locations import Location
from synth_eval_spark.inputs.paths.overlaps import Place
from synth_eval_spark.mending.options import of_candidate
from synth_eval_spark.mending.output import output_location, require_free
from synth_eval_spark.mending.recipes import Recipe, parse_recipe

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

log = logging.getLogger(__name__)


def mend(
    real: Source,
    synthetic: "Source | Mapping[str, Source]",
    holdout: "Source | None" = None,
    *,
    output: PathLike,
    candidate: str | None = None,
    recipe: Mapping[str, Any] | None = None,
    **options: Any,
) -> Result:
    """Change the columns that make a candidate fail, and write the table to `output` only if it then passes.

    The tables and options are those of `evaluate`. `candidate` says which of several to mend, and `recipe` is tried in
    place of the usual steps (docs/mend.md). The result is the written table's, with what was done in its `recipe`.
    If that is None, nothing was written, and the result is of the candidate as it came.
    """
    tables = {"real": real, "synthetic": dict(synthetic) if isinstance(synthetic, Mapping) else synthetic}
    settings = parse_settings(options | tables | {"holdout": holdout})
    result = mended(settings, output, candidate, recipe, usual="spark", open_ended=True)
    write_outputs(result, settings)
    return result


def mended(
    settings: Settings,
    output: object,
    candidate: str | None,
    recipe: object,
    usual: Engine = "auto",
    open_ended: bool = False,
    also_read: Sequence[Place] = (),
) -> Result:
    """Writes the table, and none of the run's own outputs."""
    own, steps, target = of_candidate(settings, candidate), parse_recipe(recipe), output_location(output)
    require_free(target)
    if settings.matches:
        log.warning("`matches` is not written by a mend.")
    open_ended = open_ended or not target.is_path or target.evident_format() == "delta"
    written = [Place("the mended table", target)]
    with started(settings, open_ended, also_read=also_read, also_written=written, usual=usual) as spark:
        if settings.delta:
            _check_store(spark, settings)
        return mend_in(spark, own, steps, target)


def _check_store(spark: "SparkSession", settings: Settings) -> None:
    """Before the table is written. No mend can be repeated exactly, so a finished `run_id` is always another run's."""
    from synth_eval_spark.engine.failures import without_values
    from synth_eval_spark.store.delta_store import Store

    with without_values():
        store = Store.at(spark, settings.delta)
        store.check()
        if settings.run_id and store.finished(settings.run_id):
            raise RunIdTaken(
                f"Run {settings.run_id!r} has already finished in {store.location.text}. Choose a new `run_id`."
            )


def mend_in(spark: "SparkSession", settings: Settings, recipe: Recipe | None, target: Location) -> Result:
    # These import PySpark, whose absence `started` explains.
    from synth_eval_spark.api import steps
    from synth_eval_spark.api.preparation import scratch_for
    from synth_eval_spark.engine.failures import without_values
    from synth_eval_spark.engine.keeping import Lifetime
    from synth_eval_spark.engine.lookup import engine_of
    from synth_eval_spark.inputs.recalling import EarlierRuns
    from synth_eval_spark.inputs.storage import folder_of
    from synth_eval_spark.mending.candidate import open_candidate
    from synth_eval_spark.mending.trying import Mender
    from synth_eval_spark.mending.writing import staging

    with progress.reporting(), without_values(), staging(spark, target) as stage:
        with Lifetime(scratch_for(spark, settings)) as kept:  # Leaving it checks that no input has changed.
            opened = open_candidate(spark, settings, earlier := EarlierRuns(kept))
            run = partial(steps.run, spark, earlier=earlier, scratch=kept.scratch)
            mender = Mender(opened, stage, lambda own: run(own)._record)
            record = mender.mend(recipe)
        if mender.best:
            stage.publish(mender.best[1])
            (table,) = (each for each in record.run.inputs if each.role == "synthetic")
            if table.digests and table.digests.folder and (folder := folder_of(spark, target)):
                table.digests = replace(table.digests, folder=folder.text)  # Renaming a table may move its files.
    if record.mending and (ignored := record.mending.unjudged):
        record.warnings.append(f"Written without being judged, being in `ignore`: {listed(ignored)}.")
        log.warning("%s", printable(record.warnings[-1]))
    return Result(record, spark if engine_of(spark).has_delta else None, settings.verbose)
