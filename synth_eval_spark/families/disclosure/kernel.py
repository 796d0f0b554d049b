"""Rows to records of classes and their secrets. A class may hold half of a table, so its records are never all held."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from synth_eval_spark.arrays import Array, Ints, collapse, row_digests
from synth_eval_spark.engine.shuffle.buckets import records_of
from synth_eval_spark.values.decoding import Batch, batch_rows
from synth_eval_spark.values.generalise import View

REAL_SOURCE, POPULATION = 0, -1  # The other tables count from 1.
OTHERS_TURN, REALS_TURN = 1, 2  # Real's people are looked up in what the others have offered.


def layout_for(secrets: int) -> np.dtype:
    """Some rows of one class that agree in every secret. `digest` finds the bucket, and `class` the class within it."""
    own = [("digest", "i8"), ("class", "i8"), ("source", "i8"), ("rows", "f8")]
    return np.dtype([*own, ("keys", "i8", (secrets,)), ("numbers", "f8", (secrets,))])


@dataclass(frozen=True)
class Recorder:
    known: list[View]
    secrets: list[int]  # Their places in a batch.

    def of_rows(self, source: int, batch: Batch) -> Iterator[Array]:
        classes, columns = self._classes(batch), [batch.columns[place] for place in self.secrets]
        keys, numbers = [each.keys() for each in columns], [each.numbers() for each in columns]
        first, rows = collapse([*classes, *keys, *(each.view(np.int64) for each in numbers)], batch.repeats)
        held = (np.column_stack([each.take(first) for each in own]) for own in (keys, numbers))
        yield self._records([each.take(first) for each in classes], source, rows, *held)

    def of_population(self, count: int | None, batch: Batch) -> Iterator[Array]:
        """People in each class: one for a row, or as many as the column at `count` says. NaN if that is no count.

        They come a few at a time, since a record has room for every secret.
        """
        each = np.ones(len(batch.repeats)) if count is None else batch.columns[count].numbers()
        classes, people = self._classes(batch), np.where(each >= 0, each, np.nan) * batch.repeats
        for start in range(0, len(people), step := batch_rows(len(self.secrets))):
            own = slice(start, start + step)
            yield self._records([half[own] for half in classes], POPULATION, people[own], 0, 0)

    def _classes(self, batch: Batch) -> list[Ints]:
        return list(row_digests([view.of(batch.columns).keys() for view in self.known]))

    def _records(self, classes: list[Ints], source: int, rows: Array, keys: Array | int, numbers: Array | int) -> Array:
        ids = {"digest": classes[0], "class": classes[1]}
        return records_of(layout_for(len(self.secrets)), **ids, source=source, rows=rows, keys=keys, numbers=numbers)
