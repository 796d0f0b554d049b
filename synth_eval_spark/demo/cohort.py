"""A simulated hospital cohort with the columns of Hu's study. Every rate here is made up: none comes from MIMIC."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from synth_eval_spark.arrays import Array, Floats, Ints, uniform

QUASI_IDENTIFIERS = ("ethnicity", "gender", "death", "religion", "marital_status")
DIAGNOSES = ("sepsis", "birth", "chest_pain", "hypertension", "overdose")
SCHEMA = (
    "admitted date, ethnicity string, gender string, death long, religion string, marital_status string, "
    "insurance string, age long, " + ", ".join(f"{name} long" for name in DIAGNOSES) + ", cost double"
)

_DAYS = 1100
_ETHNICITIES = ["White", "Black", "Hispanic", "Asian", "Other", "Not recorded"]
_RELIGIONS = ["Catholic", "Protestant", "Jewish", "Muslim", "Buddhist", "Other", "None", "Not recorded"]
_RELIGION_BY_ETHNICITY = [
    [38, 16, 10, 1, 1, 5, 14, 15],
    [14, 44, 1, 7, 1, 9, 11, 13],
    [58, 15, 1, 1, 1, 4, 9, 11],
    [11, 10, 1, 9, 24, 13, 18, 14],
    [24, 12, 4, 14, 4, 14, 14, 14],
    [18, 8, 4, 2, 2, 4, 12, 50],
]
_MARITAL = ["Single", "Married", "Divorced", "Separated", "Widowed"]
_INSURANCE = ["Private", "Medicare", "Medicaid", "Government", "Self pay"]
# By stage of life: newborn, under 35, under 65, under 80, older.
_MARITAL_BY_STAGE = [[1, 0, 0, 0, 0], [68, 26, 4, 2, 0], [27, 52, 13, 4, 4], [12, 56, 11, 2, 19], [8, 38, 6, 1, 47]]
_INSURANCE_BY_STAGE = [[66, 0, 27, 6, 1], [50, 4, 30, 9, 7], [57, 16, 18, 6, 3], [13, 83, 2, 1, 1], [4, 94, 1, 1, 0]]


def _choose(chance: Floats, weights: list[list[int]], row: Array) -> Ints:
    shares = np.cumsum(weights, axis=1) / np.sum(weights, axis=1, keepdims=True)
    return (chance[:, None] > shares[row]).sum(axis=1)


def patients(people: Ints, seed: int) -> dict[str, Array]:
    """The same person number and seed always give the same patient."""
    chance = iter([uniform([people], seed * 100 + stream) for stream in range(13)]).__next__
    newborn, male = chance() < 0.11, chance() < 0.55
    age = np.where(newborn, 0, 18 + 73 * (chance() ** 0.55 + chance() ** 0.8) / 2 * np.where(male, 0.97, 1.0))
    age = age.astype(np.int64)
    stage = np.searchsorted([1, 35, 65, 80], age, "right")
    ethnicity = _choose(chance(), [[48, 13, 13, 9, 6, 11], [66, 11, 6, 4, 4, 9]], (age >= 50).astype(int))
    sepsis = chance() < 0.02 + age / 700
    hypertension = chance() < age**1.5 / 1500 * np.where(ethnicity == 1, 1.3, 1.0)
    chest_pain = ~newborn & (chance() < 0.05 + 0.12 * hypertension + 0.04 * male)
    overdose = ~newborn & (chance() < 0.3 * np.exp(-age / 22))
    death = chance() < 0.01 + (age / 190) ** 2 + 0.22 * sepsis
    flags = zip(DIAGNOSES, (sepsis, newborn, chest_pain, hypertension, overdose), strict=True)
    return {
        "ethnicity": np.array(_ETHNICITIES)[ethnicity],
        "gender": np.where(male, "M", "F"),
        "death": death.astype(np.int64),
        "religion": np.array(_RELIGIONS)[_choose(chance(), _RELIGION_BY_ETHNICITY, ethnicity)],
        "marital_status": np.array(_MARITAL)[_choose(chance(), _MARITAL_BY_STAGE, stage)],
        "insurance": np.array(_INSURANCE)[_choose(chance(), _INSURANCE_BY_STAGE, stage)],
        "age": age,
        **{name: flag.astype(np.int64) for name, flag in flags},
    }


def billed_patients(people: Ints, seed: int) -> dict[str, Array]:
    """With the day of their stay, and its cost: so fine a measure that most people's is their own."""
    own = patients(people, seed)
    usual = 2500 + 45 * own["age"] + 6000 * own["sepsis"] + 1500 * own["chest_pain"]
    spread = sum(uniform([people], seed * 100 + stream) for stream in (20, 21, 22)) - 1.5
    admitted = np.datetime64("2020-01-01") + (_DAYS * uniform([people], seed * 100 + 23)).astype("timedelta64[D]")
    return {"admitted": admitted, **own, "cost": np.round(usual * np.exp(spread), 2)}


def most_unusual(count: int, among: int, seed: int) -> Ints:
    """The numbers of the patients whose values are the rarest."""
    surprise = np.zeros(among)
    for values in patients(np.arange(among), seed).values():
        _, value, people = np.unique(values, return_inverse=True, return_counts=True)
        surprise -= np.log(people[value])
    return np.argsort(-surprise, kind="stable")[:count]


def cohort_batches(seed: int, apart: bool, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Patients for person numbers. With `apart`, each column comes from a different person."""
    for batch in batches:
        people = batch.column(0).to_numpy()
        columns = billed_patients(people, seed)
        if apart:
            columns = {name: billed_patients(people + (place << 48), seed)[name] for place, name in enumerate(columns)}
        yield pa.RecordBatch.from_pydict(columns)
