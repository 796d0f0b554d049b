"""Rows to the classes and secrets that Spark then groups and joins."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from synth_eval_spark.arrays import Array, collapse, digest, distinct, positions, record_batch, row_digests
from synth_eval_spark.engine.shuffle.buckets import Buckets, records_of
from synth_eval_spark.values.cells import Cells, NumberCells
from synth_eval_spark.values.decoding import Batch
from synth_eval_spark.values.generalise import View
from synth_eval_spark.values.histogram import Clusters

PRESENCE = np.dtype([("digest", "i8"), ("table", "i2")])  # A table has this class.
# Some rows of a class, with one `combination` of all the secrets' values, and what they hold of one `secret`.
# A synthetic row teaches a secret if it has the same `exact` and its `number` is within the real row's `reach`.
_WHOLES = ("digest", "digest2", "combination", "secret", "cell", "exact", "source")
_FRACTIONS = ("number", "reach", "rows")
SECRET = np.dtype([*((name, "i8") for name in _WHOLES), *((name, "f8") for name in _FRACTIONS)])
SECRET_SCHEMA = ", ".join([*(f"{name} long" for name in _WHOLES), *(f"{name} double" for name in _FRACTIONS)])


@dataclass(frozen=True)
class Secret:
    """A sensitive column, and what the real table says would be news about it."""

    position: int
    cells: Cells
    obvious: tuple[int, ...]  # Keys that half of real or more has: guessing those teaches nothing.
    clusters: Clusters | None


def secrets(
    known: list[View], hidden: list[Secret], buckets: Buckets, table: int, batches: Iterable[Batch]
) -> Iterator[pa.RecordBatch]:
    """`table` is its place among those that are joined, where real is first."""
    for batch in batches:
        parts = list(_secrets(known, hidden, table, batch))
        yield from buckets.scatter([records_of(PRESENCE, digest=distinct(parts[0]["digest"]), table=table)])
        yield from buckets.scatter(parts, late=True)


def _secrets(known: list[View], hidden: list[Secret], table: int, batch: Batch) -> Iterator[Array]:
    digest1, digest2 = row_digests([view.of(batch.columns).keys() for view in known])
    columns = [batch.columns[secret.position] for secret in hidden]
    combination = digest([values.keys() for values in columns] + [values.numbers() for values in columns], 0)
    first, rows = collapse([digest1, digest2, combination], batch.repeats.astype(np.float64))
    own = partial(records_of, SECRET, digest=digest1[first], digest2=digest2[first], combination=combination[first])
    for number, (secret, values) in enumerate(zip(hidden, columns, strict=True)):
        keys = values.keys()[first]
        cell, exact, numbers = keys, keys, np.zeros(len(first))
        reach = np.where(np.isin(keys, secret.obvious), 0.0, 1.0)
        if isinstance(secret.cells, NumberCells):
            cell, present = secret.cells.of(values)[first], ~np.isnan(values.numbers()[first])
            exact, numbers = np.where(present, 0, keys), np.nan_to_num(values.numbers()[first])
            reach = np.where(present, secret.clusters.reach(numbers) if secret.clusters else 0.0, reach)
        yield own(secret=number, cell=cell, exact=exact, source=table, number=numbers, reach=reach, rows=rows)


def shared_classes(
    secret_count: int, keep_real: bool, presence: Array, late: Iterator[Array]
) -> Iterator[pa.RecordBatch]:
    """Only a class that real shares with another table teaches anything, and where classes are small, few do.

    With `keep_real` the rest of real's go on too, for a population table to be checked against.
    """
    is_real = presence["table"] == 0
    real, others = (distinct(presence["digest"][side]) for side in (is_real, keep_real | ~is_real))
    shared = np.intersect1d(real, others, assume_unique=True)
    unshared = np.zeros(secret_count, SECRET)  # One class that stands for all those that only real has.
    unshared["secret"] = np.arange(secret_count)
    for records in late:
        kept = positions(records["digest"].copy(), shared, -1) >= 0
        dropped = records[~kept & (records["source"] == 0)]
        unshared["rows"] += np.bincount(dropped["secret"], dropped["rows"], secret_count)
        yield _as_rows(records[kept])
    yield _as_rows(unshared)


def _as_rows(records: Array) -> pa.RecordBatch:
    return record_batch(SECRET_SCHEMA, *(records[name].copy() for name in (*_WHOLES, *_FRACTIONS)))


POPULATION_SCHEMA = "digest long, digest2 long, people double, unreadable long"


def population(known: list[View], count: int | None, batches: Iterable[Batch]) -> Iterator[pa.RecordBatch]:
    """People in each class: one for a row, or as many as the column at `count` says."""
    for batch in batches:
        each = np.ones(len(batch.repeats)) if count is None else batch.columns[count].numbers()
        readable = each >= 0
        ids = row_digests([view.of(batch.columns).keys() for view in known])
        yield record_batch(
            POPULATION_SCHEMA, *ids, np.where(readable, each, 0.0) * batch.repeats, ~readable * batch.repeats
        )
