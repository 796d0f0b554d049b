"""Rows to the classes and secrets that Spark then groups and joins."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from synth_eval_spark.arrays import Ints, collapse, record_batch, row_digests
from synth_eval_spark.values.canonical import MISSING
from synth_eval_spark.values.cells import Cells, NumberCells
from synth_eval_spark.values.decoding import Batch
from synth_eval_spark.values.generalise import View
from synth_eval_spark.values.histogram import Clusters

SECRET_SCHEMA = (
    "digest1 long, digest2 long, combination long, secret long, cell long, "
    "exact long, number double, reach double, rows double"
)


@dataclass(frozen=True)
class Secret:
    """A sensitive column, and what the real table says would be news about it."""

    position: int
    cells: Cells
    obvious: tuple[int, ...]  # Keys that half of real or more has: guessing those teaches nothing.
    clusters: Clusters | None


def secrets(known: list[View], hidden: list[Secret], batches: Iterable[Batch]) -> Iterator[pa.RecordBatch]:
    """One row for each class, `combination` of all the secrets' values, and secret.

    A synthetic row teaches a secret if it has the same `exact` and its `number` is within the real row's `reach`.
    """
    for batch in batches:
        digest1, digest2 = row_digests([view.of(batch.columns).keys() for view in known])
        columns = [batch.columns[secret.position] for secret in hidden]
        combination = row_digests([values.keys() for values in columns] + [values.numbers() for values in columns])[0]
        first, rows = collapse([digest1, digest2, combination], batch.repeats.astype(np.float64))
        for number, (secret, values) in enumerate(zip(hidden, columns, strict=True)):
            keys = values.keys()[first]
            cell, exact, numbers = keys, keys, np.zeros(len(first))
            reach = np.where(np.isin(keys, secret.obvious), 0.0, 1.0)
            if isinstance(secret.cells, NumberCells):
                cell, present = secret.cells.of(values)[first], keys != MISSING
                exact, numbers = np.where(present, 0, MISSING), np.nan_to_num(values.numbers()[first])
                reach = np.where(present, secret.clusters.reach(numbers) if secret.clusters else 0.0, reach)
            combinations: Ints = combination[first]
            yield record_batch(
                SECRET_SCHEMA, digest1[first], digest2[first], combinations, number, cell, exact, numbers, reach, rows
            )


POPULATION_SCHEMA = "digest1 long, digest2 long, people double, unreadable long"


def population(known: list[View], count: int | None, batches: Iterable[Batch]) -> Iterator[pa.RecordBatch]:
    """People in each class: one for a row, or as many as the column at `count` says."""
    for batch in batches:
        each = np.ones(len(batch.repeats)) if count is None else batch.columns[count].numbers()
        readable = each >= 0
        ids = row_digests([view.of(batch.columns).keys() for view in known])
        yield record_batch(
            POPULATION_SCHEMA, *ids, np.where(readable, each, 0.0) * batch.repeats, ~readable * batch.repeats
        )
