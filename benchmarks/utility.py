"""The family `utility` with one logistic model, beside fidelity and identity, in one warm session."""

import sys

from data import QUASI_IDENTIFIERS, table
from harness import plain_session, timed

from synth_eval_spark import evaluate

MODEL = {"model": "logistic", "outcome": "c0 = 'Level 0'", "predictors": ["n0", "n1", "c1", "c3"]}
RUNS = {
    "fidelity and identity": {"only": ["fidelity", "identity"], "quasi_identifiers": QUASI_IDENTIFIERS},
    "utility": {"only": ["utility"]},
    "utility with one logistic model": {"only": ["utility"], "analyses": {"model": MODEL}},
}


def main(rows=10_000_000):
    paths, small = ([table(size, 8, 4, seed) for seed in (0, 1)] for size in (int(rows), 500_000))
    plain_session("4g")
    for options in RUNS.values():
        evaluate(*small, **options)  # To warm the session.
    rounds = [[timed(lambda own=own: evaluate(*paths, **own))[0] for own in RUNS.values()] for _ in range(2)]
    best = list(map(min, *rounds))
    for name, seconds in zip(RUNS, best, strict=True):
        print(f"{name}: {seconds:.1f} s, {seconds / best[0]:.2f} x the first")


if __name__ == "__main__":
    main(*sys.argv[1:])
