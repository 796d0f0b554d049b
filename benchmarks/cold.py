"""The whole command, from a cold start, beside SDMetrics' whole process; and the fixed cost of a small run."""

import subprocess
import sys

from data import QUASI_IDENTIFIERS, table
from harness import peer, timed


def command(rows, *options):
    real, synthetic = (table(rows, 6, 3, seed) for seed in (0, 1))
    arguments = ["run", "--real", real, "--synthetic", synthetic, "--quasi-identifiers", ",".join(QUASI_IDENTIFIERS)]
    seconds, done = timed(
        lambda: subprocess.run([sys.executable, "-m", "synth_eval_spark", *arguments, *options], capture_output=True)
    )
    if done.returncode not in (3, 4):  # Without a holdout, nothing passes.
        sys.exit(done.stderr.decode())
    return seconds


if __name__ == "__main__":
    only = ("--only", "fidelity,identity")
    print(
        f"Cold command, 2 x 1,000 x 9: {command(1000, *only):.0f} s; with every family, {command(1000):.0f} s",
        flush=True,
    )
    ours = command(4_000_000, *only)
    theirs, _ = timed(lambda: peer("sdmetrics_quality", *(table(4_000_000, 6, 3, seed) for seed in (0, 1))))
    print(
        f"Cold command, 2 x 4,000,000 x 9: {ours:.0f} s; SDMetrics {theirs:.0f} s; we are {theirs / ours:.1f} x as fast"
    )
