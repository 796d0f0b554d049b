"""Time and peak memory at national size and on awkward shapes, with a 4 GB heap. Name the cases to run.

With --embedded, each runs on that engine, whose memory is shown as the worker's. With --laptop too, it budgets as
if 6 GB were free.
"""

import sys

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.compute as pc
from data import QUASI_IDENTIFIERS, table
from harness import peak_memory, plain_session, timed

from synth_eval_spark import evaluate

EVERY_ROW = {"only": ["fidelity", "identity", "copies"]}


def many_values(columns, rng):
    columns["c7"] = pa.array(rng.integers(0, 6_300_000, len(columns["c7"]))).cast(pa.string())
    columns["c7"] = pc.binary_join_element_wise("Code", columns["c7"], " ")


def one_large_class(columns, rng):
    half = rng.random(len(columns["n0"])) < 0.5
    for name in QUASI_IDENTIFIERS:
        columns[name] = np.where(half, 40 if name == "n0" else "Level 0", np.asarray(columns[name]))


def inputs(rows, shape=(8, 4), candidates=1, change=None):
    real, *others = (table(rows, *shape, seed, change) for seed in range(candidates + 1))
    return {"real": real, "synthetic": {f"candidate {place}": path for place, path in enumerate(others)}}


def every_family(rows):
    return inputs(rows) | {"holdout": table(rows, 8, 4, 2), "sensitive": ["c3"]}


CASES = {
    "2M": lambda: every_family(2_000_000),
    "5M": lambda: every_family(5_000_000),
    "20M": lambda: every_family(20_000_000),
    "50M": lambda: every_family(50_000_000),
    "300-columns": lambda: inputs(200_000, (180, 120)) | {"only": [*EVERY_ROW["only"], "utility"]},
    "5M-values": lambda: inputs(10_000_000, change=many_values) | {"only": ["fidelity", "identity"]},
    "one-candidate": lambda: inputs(2_000_000) | EVERY_ROW,
    "five-candidates": lambda: inputs(2_000_000, candidates=5) | EVERY_ROW,
    "half-in-one-class": lambda: (
        inputs(5_000_000, change=one_large_class) | {"only": ["identity", "disclosure"], "sensitive": ["c3"]}
    ),
    "numeric-secret": lambda: (
        inputs(20_000_000, change=one_large_class) | {"only": ["disclosure"], "sensitive": ["n1", "c3"]}
    ),
    "nearly-all-unique": lambda: (
        inputs(5_000_000)
        | {"only": ["identity", "disclosure"], "sensitive": ["c3"], "quasi_identifiers": ["c2", "n0", "n1"]}
    ),
}


def main(arguments):
    cases = [each for each in arguments if not each.startswith("--")]
    engine = "embedded" if "--embedded" in arguments else "spark"
    options = {case: {"quasi_identifiers": QUASI_IDENTIFIERS, "engine": engine} | CASES[case]() for case in cases}
    if "--laptop" in arguments:
        laptop = psutil.virtual_memory()._replace(available=6 * 10**9)
        psutil.virtual_memory = lambda: laptop
    if engine == "spark":
        plain_session("4g")
    evaluate(quasi_identifiers=QUASI_IDENTIFIERS, engine=engine, **inputs(30_000))  # To warm the session.
    for case in cases:
        with peak_memory() as peaks:
            seconds, result = timed(lambda case=case: evaluate(**options[case]))
        memory = ", ".join(f"{role} {megabytes:,} MB" for role, megabytes in peaks.items())
        print(f"{case}: {seconds:.0f} s; peak {memory}; {', '.join(set(result.verdicts.values()))}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
