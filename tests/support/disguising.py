"""Tables to disguise, and the audit's readings of them without an engine."""

import hashlib

import numpy as np
import pandas as pd
import pyarrow as pa

from synth_eval_spark.families.audit.disguises.learning import readings
from synth_eval_spark.families.audit.disguises.sample import sample_of
from synth_eval_spark.families.audit.samples.kernel import FOR_READINGS, draw
from synth_eval_spark.model.summary import Summary
from synth_eval_spark.values.canonical import Conventions
from synth_eval_spark.values.decoding import Batch, read_column

MEASURES = ["height", "weight", "income"]
CODED = ["sex", "region", "job", "grade"]


def staff(rows, seed):
    rng = np.random.default_rng(seed)
    sex = rng.choice(["f", "m"], rows)
    height = rng.normal(165 + 12 * (sex == "m"), 7)
    return pd.DataFrame(
        {
            "sex": sex,
            "region": rng.choice(list("nesw"), rows),
            "job": rng.choice(list("abcdefg"), rows, p=[0.4, 0.25, 0.15, 0.1, 0.05, 0.03, 0.02]),
            "grade": rng.choice([1, 2, 3, 4, 5], rows, p=[0.5, 0.25, 0.15, 0.07, 0.03]),
            "height": height.round(1),
            "weight": rng.normal(height - 85, 10).round(1),
            "income": rng.lognormal(10, 0.6, rows).round(2),
            "joined": pd.Timestamp("2010-01-01") + pd.to_timedelta(rng.integers(0, 3650, rows), "D"),
        }
    )


def answers(rows, seed, questions=12):
    """Five-point scales whose margins and pairs show nothing."""
    drawn = np.random.default_rng(seed).integers(1, 6, (questions, rows))
    return pd.DataFrame({f"q{n}": column for n, column in enumerate(drawn)})


def changed(table, names, change):
    return table.assign(**{name: change(table[name]) for name in names})


def in_other_units(table):
    return table.assign(height=table.height / 2.54, weight=table.weight * 2.205, income=table.income / 1000)


def hashed(column):
    return column.map(lambda value: hashlib.sha1(f"secret {value}".encode()).hexdigest())


def permuted(column, seed=0):
    codes = np.unique(column)
    rng = np.random.default_rng([seed, *column.name.encode()])
    return column.map(dict(zip(codes, rng.permutation(codes), strict=True)))


def columns(table):
    arrays = (pa.array(column) for _, column in table.items())
    return [
        read_column(each.cast(pa.timestamp("us")) if pa.types.is_timestamp(each.type) else each, Conventions())
        for each in arrays
    ]


def sample(tables, numeric, most=12_000):
    summaries = [Summary() for _ in tables]
    for summary, table in zip(summaries, tables, strict=True):
        batch = Batch(columns(table), np.ones(len(table), np.int64))
        summary.add(draw({FOR_READINGS: most / sum(map(len, tables))}, numeric, 0, [batch]))
    return sample_of(summaries, numeric, most)


def readings_of(real, holdout, candidate, most=12_000):
    numeric = [n for n, (_, each) in enumerate(real.items()) if each.dtype.kind in "ifM" and each.nunique() > 10]
    return readings(sample([real, holdout], numeric, most), sample([candidate], numeric, most))


def restored(reading, disguised, original):
    """By column, the share of the values that a reading gives back exactly."""
    pairs = zip(original, reading(columns(disguised)), columns(original), strict=True)
    return {
        name: np.mean((read.keys() == wanted.keys()) & np.isclose(read.numbers(), wanted.numbers(), equal_nan=True))
        for name, read, wanted in pairs
    }
