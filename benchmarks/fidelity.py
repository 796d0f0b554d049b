"""Fidelity plus identity on every row, in a warm session, beside the other ways to get them.

The slow contenders are extrapolated: PySpark from one pair in 5 (in 31 on the wide table), DuckDB from one pair in 5 on
the wide table, and SDMetrics, which is asked for all rows and pairs, from a tenth of the rows.
"""

import sys

import per_pair
from data import QUASI_IDENTIFIERS, table
from harness import answers, peer, plain_session, require_same, timed

from synth_eval_spark import evaluate
from synth_eval_spark.engine.embedded.session import embedded_session
from synth_eval_spark.engine.spark.session import local_settings

# Rows, categoricals, numerics, Spark's heap, and which pairs the slow contenders run: every nth.
SHAPES = {
    "small": (5_000_000, 8, 4, "2g", 5, None),
    "tall": (10_000_000, 8, 4, "4g", 5, 1),
    "wide": (2_000_000, 30, 20, "4g", 31, 5),
}
SDMETRICS_SHARE = 10
BATCH_LIMIT = "spark.sql.execution.arrow.maxBytesPerBatch"


def ours(real, synthetic):
    return evaluate(real, synthetic, quasi_identifiers=QUASI_IDENTIFIERS, only=["fidelity", "identity"])


def better_of_two(paths):
    return min((timed(lambda: ours(*paths)) for _ in range(2)), key=lambda run: run[0])


def main(shape):
    rows, categoricals, numerics, heap, spark_every, duckdb_every = SHAPES[shape]
    paths = [table(rows, categoricals, numerics, seed) for seed in (0, 1)]
    parts = [table(rows // SDMETRICS_SHARE, categoricals, numerics, seed) for seed in (0, 1)]
    with embedded_session():  # `evaluate` uses the session that is running.
        ours(*parts)
        embedded, on_embedded = better_of_two(paths)
    spark = plain_session(heap)
    frames = [spark.read.parquet(path) for path in paths]
    for name, frame in zip(per_pair.TABLES, frames, strict=True):
        frame.createOrReplaceTempView(name)

    def read():
        frames[0].union(frames[1]).write.format("noop").mode("overwrite").save()

    on_parts = answers(ours(*parts))  # This also warms the session.
    seconds, result = better_of_two(paths)
    reading = min(timed(read)[0] for _ in range(3))
    spark.conf.set(BATCH_LIMIT, local_settings()[BATCH_LIMIT])
    unlimited, _ = better_of_two(paths)
    print(f"2 x {rows:,} x {categoricals + numerics}, heap {heap}. In brackets, with {BATCH_LIMIT} lifted.")
    print(f"  synth-eval: {seconds:.1f} s ({unlimited:.1f})")
    print(
        f"  reading every column: {reading:.1f} s; we take {seconds / reading:.1f} x that ({unlimited / reading:.1f})"
    )
    same = require_same("The embedded engine", answers(result), answers(on_embedded))
    print(f"  embedded: {embedded:.1f} s, {embedded / reading:.1f} x Spark's read; {same}", flush=True)

    def compare(name, theirs, found, expected):
        speed = f"{theirs / seconds:.1f} x as fast ({theirs / unlimited:.1f}), and embedded {theirs / embedded:.1f} x"
        print(f"  {name}: {theirs:.0f} s; we are {speed}; {require_same(name, expected, found)}", flush=True)

    quantiles = "percentile_approx({}, array({}), 1000)"
    grouped = per_pair.run(
        lambda sql: spark.sql(sql).collect(), frames[0].columns, QUASI_IDENTIFIERS, quantiles, spark_every
    )
    compare(
        f"a groupBy for each column and pair (extrapolated from 1 pair in {spark_every})", *grouped, answers(result)
    )
    spark.stop()
    if duckdb_every:
        name = "DuckDB" + (f" (extrapolated from 1 pair in {duckdb_every})" if duckdb_every > 1 else "")
        compare(name, *peer("duckdb_fidelity", *paths, ",".join(QUASI_IDENTIFIERS), duckdb_every), answers(result))
        theirs, found = peer("sdmetrics_quality", *parts)
        compare(
            f"SDMetrics (extrapolated from 1/{SDMETRICS_SHARE} of the rows)", theirs * SDMETRICS_SHARE, found, on_parts
        )


if __name__ == "__main__":
    main(sys.argv[1])
