"""The populations of `make trial`. Each function gives fresh people, with `sex` and `area` as quasi-identifiers."""

import numpy as np
import pandas as pd

from synth_eval_spark.demo.cohort import patients

FOR_THE_VERDICT = ["fidelity", "identity", "copies", "proximity"]  # The other families decide nothing here.
KNOWN = ["sex", "area"]


def _known(rng, rows):
    return {"sex": rng.choice(["f", "m"], rows), "area": rng.choice(list("abcde"), rows, p=[0.4, 0.25, 0.2, 0.1, 0.05])}


def dense(rows, rng):
    """The demo's cohort: eleven categories and an age, so that many people are exactly alike."""
    people = patients(rng.integers(0, 2**40, rows), 0)
    return pd.DataFrame(people).rename(columns={"gender": "sex", "ethnicity": "area"})


def numeric(rows, rng):
    """Six linked measures, some skewed, and a date."""
    factor = rng.normal(size=rows)
    scores = (rng.normal(size=(6, rows)) + 0.7 * factor).round(3)
    measures = {f"m{n}": np.exp(3 + each / 2).round(2) if n % 2 else 100 + 10 * each for n, each in enumerate(scores)}
    seen = pd.Timestamp("2015-01-01") + pd.to_timedelta(rng.integers(0, 3000, rows), "D")
    return pd.DataFrame(_known(rng, rows) | measures | {"seen": seen})


def wide(rows, rng):
    """Twenty answers on a scale of 1 to 5, ten flags and ten measures."""
    factor = rng.normal(size=rows)
    scores = rng.normal(size=(40, rows)) + 0.5 * factor
    answers = {f"q{n}": np.clip(np.round(3.4 + each), 1, 5).astype(int) for n, each in enumerate(scores[:20])}
    flags = {f"flag{n}": np.where(each > 0.8, "yes", "no") for n, each in enumerate(scores[20:30])}
    measures = {f"m{n}": (50 + 8 * each).round(1) for n, each in enumerate(scores[30:])}
    return pd.DataFrame(_known(rng, rows) | answers | flags | measures)


def gappy(rows, rng):
    """Measures and codes that are each missing for two people in five, and a record number."""
    table = numeric(rows, rng).assign(job=rng.choice([f"job {n}" for n in range(30)], rows))
    others = table.columns.drop(KNOWN)
    table[others] = table[others].mask(rng.random((rows, len(others))) < 0.4)
    return table.assign(record=[f"R-{n:09}" for n in rng.integers(0, 10**9, rows)])


SHAPES = {"dense": dense, "numeric": numeric, "wide": wide, "many missing": gappy}
