"""The executors' half of group-and-join. Spark's shuffle costs by the row, so records travel by the hundred.

A *record* is a row of a numpy structured array with a field `digest`. Records with one digest share a bucket.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from math import gcd
from typing import TypeVar

import numpy as np
import pyarrow as pa

from synth_eval_spark.arrays import Array, cut, record_batch, run_starts, uncut

BUCKET_SCHEMA = "bucket long, turn long, records binary"
TURNS = 3
_RECORDS_PER_BUCKET = 500_000
_BYTES_TO_GATHER = 32 * 2**20
_BYTES_PER_VALUE = 2**13  # Spark hands Python 10,000 values at a time, whatever their size.

Made = TypeVar("Made")
# Is given one bucket: all its records of turn 0 in one array, and then any others, a few at a time and turn by turn.
Reducer = Callable[[Iterable[Array]], Iterable[Made]]
Run = tuple[int, int, memoryview]  # A bucket, a turn, and some of its records.
Reducing = Callable[[Iterable[Run]], Iterable[pa.RecordBatch]]  # Is given all of a task's buckets, in order.


@dataclass(frozen=True)
class Buckets:
    count: int
    first: int = 0  # The number of the first.

    @classmethod
    def for_records(cls, most: float) -> "Buckets":
        return cls(1 + int(most // _RECORDS_PER_BUCKET))

    def scatter(self, parts: Iterable[Array], turn: int = 0) -> Iterator[pa.RecordBatch]:
        """Rows of BUCKET_SCHEMA. No part may be empty."""
        from synth_eval_spark.engine.shuffle.loops import sort_by_bucket

        assert turn < TURNS, "Files would take it for the next bucket's."
        for records in parts:
            words = records.view(f"u{gcd(records.itemsize, 4)}").reshape(len(records), -1)
            firsts = sort_by_bucket(records["digest"], self.count, words, ordered := np.empty_like(words))
            evenly = np.arange(0, len(records), max(_BYTES_PER_VALUE // records.itemsize, 1))
            starts = np.union1d(firsts[firsts < len(records)], evenly)
            bucket = np.searchsorted(firsts, starts, "right") - 1  # An empty bucket starts where the next does.
            values = cut(ordered.view(np.uint8).ravel(), starts * records.itemsize)
            yield record_batch(BUCKET_SCHEMA, self.first + bucket, turn, values)


class Pile:
    """Gathers records into arrays that are long enough for Python's overhead not to show."""

    def __init__(self) -> None:
        self._waiting: list[Array] = []
        self._size = 0

    def add(self, records: Array) -> list[Array]:
        """Gives what it holds, once that is enough."""
        self._waiting.append(records)
        self._size += records.nbytes
        return self.take() if self._size >= _BYTES_TO_GATHER else []

    def take(self) -> list[Array]:
        taken = [end_to_end(self._waiting)] if self._size else []
        self._waiting, self._size = [], 0
        return taken


def gathered(parts: Iterable[Array]) -> Iterator[Array]:
    pile = Pile()
    for part in parts:
        yield from pile.add(part)
    yield from pile.take()


def end_to_end(parts: list[Array]) -> Array:
    """Joined as bytes, since numpy would copy records one field at a time."""
    return np.concatenate([np.ascontiguousarray(part).view(np.uint8) for part in parts]).view(parts[0].dtype)


def records_of(layout: np.dtype, **fields: Array | int) -> Array:
    records = np.empty(len(np.atleast_1d(fields["digest"])), layout)
    for name in layout.names or ():
        records[name] = fields[name]
    return records


def reduce_runs(
    reducing: Reducing, read: Callable[[Iterable[pa.RecordBatch]], Iterator[Run]], batches: Iterable[pa.RecordBatch]
) -> Iterable[pa.RecordBatch]:
    return reducing(read(batches))


def reduce_buckets(reducer: Reducer[Made], layout: np.dtype, runs: Iterable[Run]) -> Iterator[Made]:
    """The runs come in the order of `bucket` and `turn`. Only one bucket is held at a time."""
    for _, own in groupby(runs, lambda run: run[0]):
        yield from reducer(np.frombuffer(data, layout) for data in _first_turn_whole(own))


def _first_turn_whole(runs: Iterable[Run]) -> Iterator[memoryview | bytes]:
    for turn, own in groupby(runs, lambda run: run[1]):
        if turn:
            yield from (data for _, _, data in own)
        else:
            early = [data for _, _, data in own]
            yield early[0] if len(early) == 1 else b"".join(early)


def runs_in(batches: Iterable[pa.RecordBatch]) -> Iterator[Run]:
    for batch in batches:
        bucket, turn = (batch.column(name).to_numpy() for name in ("bucket", "turn"))
        for rows, data in uncut(batch.column("records"), run_starts(bucket, turn)):
            yield int(bucket[rows.start]), int(turn[rows.start]), data
