"""The distance to the closest record, for every synthetic row, in a warm session."""

import os
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from data import table
from harness import peer, plain_session, require_same, timed

from synth_eval_spark.api.options import parse_settings
from synth_eval_spark.api.parts import into_parts
from synth_eval_spark.api.preparation import Warnings, prepare
from synth_eval_spark.families.proximity.lookups import plan_searches
from synth_eval_spark.model.roles import REAL
from synth_eval_spark.search.neighbours import Lookup
from synth_eval_spark.search.scan import scan_neighbours

SCANNED_QUERIES = 200
SHAPES = {
    "1M x 1M x 12": (1_000_000, 1_000_000, 8, 4),
    "20k x 200k x 50": (20_000, 200_000, 30, 20),
    "20k x 200k x 12 numerics": (20_000, 200_000, 0, 12),
    "20k x 200k x 12 categoricals": (20_000, 200_000, 12, 0),
}


def dcr(spark, real, synthetic, **options):
    """Seconds for that one search, from fetching its queries to its merged answer; the queries; and the mean."""
    settings = parse_settings({"real": real, "synthetic": synthetic, "queries": "all", **options})
    prepared = into_parts(prepare(spark, settings, Warnings()), settings, Warnings(), ExitStack())[0].run
    lookup = Lookup(prepared.tables.candidates[0].id, REAL)
    plan = plan_searches(prepared, [1.0] * len(prepared.profile.columns), False, {})
    plan = replace(plan, lookups={lookup: plan.lookups[lookup]})
    seconds, found = timed(lambda: scan_neighbours(prepared.tables, plan, settings, {}))
    queries = found.queries[lookup.asked]
    return seconds, queries.count, {"dcr_mean": queries.share(found.nearest[lookup].closest)}


def numpy_scan(real, queries):
    """Count the categorical mismatches with every row, then measure the numerics of the rows that could still win."""
    both = pd.concat([real, queries])
    codes = np.array([pd.factorize(both[name])[0] for name in both if name[0] == "c"], np.int8).reshape(-1, len(both))
    numbers = both.filter(regex="^n").to_numpy(float) / np.ptp(real.filter(regex="^n").to_numpy(float), axis=0)

    def closest(query):
        mismatches = np.zeros(len(real), np.int8)
        for column in codes:
            mismatches += column[: len(real)] != column[query]

        def distance(rows):
            return (mismatches[rows] + np.minimum(np.abs(numbers[rows] - numbers[query]), 1).sum(axis=1)).min()

        best = distance(np.flatnonzero(mismatches == mismatches.min()))
        rest = np.flatnonzero((mismatches > mismatches.min()) & (mismatches < best))
        return min(best, distance(rest)) if len(rest) else best

    seconds, distances = timed(lambda: [closest(query) for query in range(len(real), len(both))])
    return seconds, {"dcr_mean": np.mean(distances) / real.shape[1]}


def compare(name, spark, real, synthetic, sample, peer_name, run_peer, **options):
    _, _, on_sample = dcr(spark, real, sample, **options)  # This also warms the session.
    seconds, queries, _ = dcr(spark, real, synthetic, **options)
    theirs, found = run_peer()
    ratio = (queries / seconds) / (SCANNED_QUERIES / theirs)
    print(
        f"{name}: {seconds:.1f} s; {ratio:.1f} x the rate of {peer_name} (one core, {theirs:.1f} s "
        f"for {SCANNED_QUERIES} "
        f"queries); {require_same(peer_name, on_sample, found)}",
        flush=True,
    )


def generated(spark, name, queries, rows, categoricals, numerics):
    real, synthetic = table(rows, categoricals, numerics, 0), table(queries, categoricals, numerics, 1)
    sample = pd.read_parquet(synthetic).head(SCANNED_QUERIES)
    compare(name, spark, real, synthetic, sample, "numpy", lambda: numpy_scan(pd.read_parquet(real), sample))


def adult(spark, folder):
    real, synthetic = str(folder / "real.csv.gz"), str(folder / "ctgan.csv.gz")
    with tempfile.NamedTemporaryFile(suffix=".csv") as sample:
        pd.read_csv(synthetic, nrows=SCANNED_QUERIES).to_csv(sample.name, index=False)
        compare(
            "Adult",
            spark,
            real,
            synthetic,
            sample.name,
            "SDMetrics",
            lambda: peer("sdmetrics_dcr", real, sample.name),
            missing="?",
        )


if __name__ == "__main__":
    session = plain_session("4g")
    for shape, sizes in SHAPES.items():
        generated(session, shape, *sizes)
    if "SYNTH_EVAL_ADULT" in os.environ:
        adult(session, Path(os.environ["SYNTH_EVAL_ADULT"]))
    else:
        print("Adult: skipped, because SYNTH_EVAL_ADULT does not name its folder")
