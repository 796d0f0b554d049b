"""Hospital episodes for the simulated cohort. A patient tends to return soon, to one ward, with one complaint."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from synth_eval_spark.arrays import Array, Floats, Ints, digest, run_starts, uniform
from synth_eval_spark.demo.cohort import patients

PEOPLE_SCHEMA = "patient_id string, ethnicity string, gender string, insurance string, age long"
EPISODE_SCHEMA = "patient_id string, admitted date, discharged date, ward string, diagnosis string, cost double"
_FIRST_DAY, _DAYS = 18_262, 1100  # From the start of 2020.
_WARDS, _DIAGNOSES = 12, 80


def _keys(people: Ints) -> pa.Array:
    return pa.array([f"P{number:015}" for number in (digest([people], 0) % 10**15).tolist()], pa.string())


def episodes(people: Ints, seed: int) -> tuple[Ints, dict[str, Array]]:
    """Each episode's place among the people, and its values. The same person number always gives the same ones."""
    age = patients(people, seed)["age"]
    counts = 1 + (-np.log(uniform([people], seed + 50)) * (0.8 + age / 25)).astype(np.int64)
    owner = np.repeat(np.arange(len(people)), counts)
    number = np.arange(len(owner)) - run_starts(owner)[owner]

    def chance(stream: int, each_time: bool = True) -> Floats:
        return uniform([people[owner], number * each_time + each_time], seed * 100 + 60 + stream)

    def mostly(stream: int, share: float) -> Floats:
        return np.where(chance(stream) < share, chance(stream + 1, each_time=False), chance(stream + 2))

    stay = (-np.log(chance(0)) * (1.5 + age[owner] / 20)).astype(np.int64)
    step = stay + 1 + (-np.log(chance(1)) * np.where(chance(2) < 0.4, 18, 140)).astype(np.int64)
    before = np.cumsum(step) - step
    admitted = (
        _FIRST_DAY + (chance(3, each_time=False) * _DAYS).astype(np.int64) + before - before[run_starts(owner)][owner]
    )
    return owner, {
        "admitted": admitted,
        "discharged": admitted + stay,
        "ward": np.char.add("Ward ", np.array(list("ABCDEFGHIJKL"))[(mostly(4, 0.85) * _WARDS).astype(np.int64)]),
        "diagnosis": np.char.add("D", (10 + _DIAGNOSES * mostly(7, 0.7) ** 2).astype(np.int64).astype(str)),
        "cost": np.round((400 + 350 * stay) * (0.6 + chance(10) + chance(11)), 2),
    }


def people_batches(seed: int, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """For rows of a `key` to show, and the number of the `person` whose values it has."""
    for batch in batches:
        own = patients(batch.column("person").to_numpy(), seed)
        columns = {name: own[name] for name in ("ethnicity", "gender", "insurance", "age")}
        yield pa.RecordBatch.from_pydict({"patient_id": _keys(batch.column("key").to_numpy()), **columns})


def episode_batches(seed: int, dealt: bool, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """A history under another person's key has its dates shifted. With `dealt`, each episode goes to someone else."""
    for batch in batches:
        keys, people = (batch.column(name).to_numpy() for name in ("key", "person"))
        owner, values = episodes(people, seed)
        shift = np.where(keys == people, 0, 5 + digest([keys], seed) % 60)[owner]
        dates = {name: (values[name] + shift).astype("datetime64[D]") for name in ("admitted", "discharged")}
        owner = np.random.default_rng(seed).permutation(owner) if dealt else owner
        yield pa.RecordBatch.from_pydict({"patient_id": _keys(keys).take(owner), **values, **dates})
