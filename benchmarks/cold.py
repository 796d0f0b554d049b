"""The whole command, from a cold start, on each engine: beside SDMetrics' whole process, and on small tables."""

import os
import subprocess
import sys
from pathlib import Path

from data import QUASI_IDENTIFIERS, table
from harness import peer, timed

ENGINES = ("spark", "embedded")
ONLY = ("--only", "fidelity,identity")


def on_each_engine(*arguments):
    def seconds(engine):
        command = [sys.executable, "-m", "synth_eval_spark", "run", *arguments, "--engine", engine]
        taken, done = timed(lambda: subprocess.run(command, capture_output=True))
        if done.returncode not in (0, 3, 4):
            sys.exit(done.stderr.decode())
        return taken

    return {engine: seconds(engine) for engine in ENGINES}


def generated(rows):
    real, synthetic = (table(rows, 6, 3, seed) for seed in (0, 1))
    return "--real", real, "--synthetic", synthetic, "--quasi-identifiers", ",".join(QUASI_IDENTIFIERS)


def adult(folder):
    tables = {"real": "real.csv.gz", "holdout": "holdout.csv.gz", "synthetic": "mostly.csv.gz"}
    named = [part for role, name in tables.items() for part in (f"--{role}", folder / name)]
    return *named, "--quasi-identifiers", "age,sex,race", "--sensitive", "income"


def compare(name, times):
    spark, embedded = (times[engine] for engine in ENGINES)
    print(f"{name}: Spark {spark:.1f} s; embedded {embedded:.1f} s, {spark / embedded:.1f} x as fast", flush=True)


if __name__ == "__main__":
    compare("2 x 1,000 x 9", on_each_engine(*generated(1000), *ONLY))
    if "SYNTH_EVAL_ADULT" in os.environ:
        compare("Adult, every family", on_each_engine(*adult(Path(os.environ["SYNTH_EVAL_ADULT"]))))
    ours = on_each_engine(*generated(4_000_000), *ONLY)
    compare("2 x 4,000,000 x 9", ours)
    theirs, _ = timed(lambda: peer("sdmetrics_quality", *(table(4_000_000, 6, 3, seed) for seed in (0, 1))))
    print(
        f"  SDMetrics {theirs:.0f} s;",
        ", ".join(f"{name} is {theirs / own:.1f} x as fast" for name, own in ours.items()),
    )
