"""The default run beside Spark's bare read of its three tables, and beside an earlier release.

Each contender is a process of its own, warmed on small tables. `--against` names a checkout of the earlier release.
"""

import argparse
import os
import subprocess
import sys
from functools import reduce

from data import QUASI_IDENTIFIERS
from harness import ROOT, peak_memory, plain_session, timed
from scale import every_family

_WARMING_ROWS = 30_000  # Enough for the loops that only long arrays take.


def bare_read(rows):
    spark, given = plain_session("4g"), every_family(rows)
    frames = map(spark.read.parquet, [given["real"], given["holdout"], *given["synthetic"].values()])
    write = reduce(lambda first, second: first.union(second), frames).write.format("noop").mode("overwrite").save
    print(min(timed(write)[0] for _ in range(3)), 0)


def default_run(rows, engine):
    from synth_eval_spark import evaluate

    if engine == "spark":
        plain_session("4g")
    given = every_family(rows)
    evaluate(quasi_identifiers=QUASI_IDENTIFIERS, engine=engine, **every_family(_WARMING_ROWS))
    with peak_memory() as peaks:
        seconds, _ = timed(lambda: evaluate(quasi_identifiers=QUASI_IDENTIFIERS, engine=engine, **given))
    print(seconds, peaks["together"])


def apart(call, checkout=ROOT):
    """A call's seconds and megabytes, with the package of `checkout`. Spark's workers look in their folder first."""
    paths = os.pathsep.join(map(str, (checkout, ROOT / "benchmarks")))
    command = [sys.executable, "-P", "-c", f"import default_run; default_run.{call}"]
    done = subprocess.run(
        command, cwd=checkout, env=os.environ | {"PYTHONPATH": paths}, stdout=subprocess.PIPE, check=True
    )
    return map(float, done.stdout.splitlines()[-1].split())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--engines", nargs="+", default=["spark", "embedded"])
    parser.add_argument("--against", type=os.path.abspath)
    asked = parser.parse_args()
    reading, _ = apart(f"bare_read({asked.rows})")
    print(f"3 x {asked.rows:,} x 12. Spark's bare read: {reading:.1f} s", flush=True)
    for engine in asked.engines:
        for name, checkout in ({"this release": ROOT, "the earlier one": asked.against}).items():
            if checkout:
                seconds, megabytes = apart(f"default_run({asked.rows}, {engine!r})", checkout)
                said = f"{seconds:.0f} s, {seconds / reading:.0f} x the read; {megabytes:,.0f} MB in all"
                print(f"  {engine}, {name}: {said}", flush=True)


if __name__ == "__main__":
    main()
