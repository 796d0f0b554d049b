"""Read a series of finished runs back from the Delta results."""

import json
from datetime import UTC

from pyspark.sql import functions as F

from synth_eval_spark.errors import InputError, suggest
from synth_eval_spark.families.registry import HEADLINE
from synth_eval_spark.model.record import PastRun, require_format
from synth_eval_spark.store.delta_store import Store, stored_inputs


def read_history(store: Store, dataset: str | None, last: int) -> list[PastRun]:
    """The last runs of each dataset, oldest first."""
    if not store.has("runs"):
        raise InputError(f"There are no results in {store.location.text}. Name the place that a run's `delta` named.")
    runs = sorted(store.read("runs").drop("warnings").collect(), key=lambda run: run.finished_at)
    labels = list(dict.fromkeys(run.dataset for run in runs))
    if dataset is not None and dataset not in labels:
        advice = suggest(dataset, filter(None, labels)) if any(labels) else "No run there has a label."
        raise InputError(f"No run in {store.location.text} has the dataset label {dataset!r}. {advice}")
    past = {}
    for label in labels if dataset is None else [dataset]:
        for run in [run for run in runs if run.dataset == label][-last:]:
            require_format(run.format_version, f"Run {run.run_id!r} in {store.location.text}")
            finished, inputs = run.finished_at.astimezone(UTC), stored_inputs(run)
            past[run.run_id, run.attempt] = PastRun(run.run_id, label, finished, inputs, json.loads(run.configuration))
    wanted = F.col("run_id").isin([run_id for run_id, _ in past])
    headline = F.col("metric").isin(list(HEADLINE)) & F.coalesce("column", "detail", "subgroup").isNull()
    for row in store.read("verdicts").where(wanted).orderBy("candidate").collect():
        if (row.run_id, row.attempt) in past:
            past[row.run_id, row.attempt].verdicts[row.candidate] = row.verdict
    for row in store.read("scores").where(wanted & headline).collect():
        if (row.run_id, row.attempt) in past:
            past[row.run_id, row.attempt].scores[row.candidate, row.metric] = row.value
    return list(past.values())
