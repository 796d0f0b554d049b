"""The executors' half of group-and-join. Spark's shuffle costs by the row, so records travel by the hundred.

A *record* is a row of a numpy structured array with a field `digest`. Records with one digest share a bucket.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from math import gcd

import numpy as np
import pyarrow as pa

from synth_eval_spark.arrays import Array, cut, record_batch, run_starts, uncut

BUCKET_SCHEMA = "bucket long, turn long, records binary"
TURNS = 3
_RECORDS_PER_BUCKET = 500_000
_BYTES_TO_GATHER = 32 * 2**20
_BYTES_PER_VALUE = 2**13  # Spark hands Python 10,000 values at a time, whatever their size.

# Is given all of one bucket's records of turn 0 at once, and then its *late* ones, a few at a time and turn by turn.
Reducer = Callable[[Array, Iterator[Array]], Iterable[pa.RecordBatch]]
Run = tuple[int, int, memoryview]  # A bucket, a turn, and some of its records.


@dataclass(frozen=True)
class Buckets:
    count: int

    @classmethod
    def for_records(cls, most: float) -> "Buckets":
        return cls(1 + int(most // _RECORDS_PER_BUCKET))

    def scatter(self, parts: Iterable[Array], turn: int = 0) -> Iterator[pa.RecordBatch]:
        """Rows of BUCKET_SCHEMA."""
        from synth_eval_spark.engine.shuffle.loops import sort_by_bucket

        assert turn < TURNS, "Files would take it for the next bucket's."
        for records in gathered(parts):
            words = records.view(f"u{gcd(records.itemsize, 4)}").reshape(len(records), -1)
            firsts = sort_by_bucket(records["digest"], self.count, words, ordered := np.empty_like(words))
            evenly = np.arange(0, len(records), max(_BYTES_PER_VALUE // records.itemsize, 1))
            starts = np.union1d(firsts[firsts < len(records)], evenly)
            bucket = np.searchsorted(firsts, starts, "right") - 1  # An empty bucket starts where the next does.
            values = cut(ordered.view(np.uint8).ravel(), starts * records.itemsize)
            yield record_batch(BUCKET_SCHEMA, bucket, turn, values)


def gathered(parts: Iterable[Array]) -> Iterator[Array]:
    """Joined into arrays that are long enough for Python's overhead not to show."""
    waiting: list[Array] = []
    size = 0
    for part in parts:
        waiting.append(part)
        size += part.nbytes
        if size >= _BYTES_TO_GATHER:
            yield end_to_end(waiting)
            waiting, size = [], 0
    if size:
        yield end_to_end(waiting)


def end_to_end(parts: list[Array]) -> Array:
    """Joined as bytes, since numpy would copy records one field at a time."""
    return np.concatenate([np.ascontiguousarray(part).view(np.uint8) for part in parts]).view(parts[0].dtype)


def records_of(layout: np.dtype, **fields: Array | int) -> Array:
    records = np.empty(len(np.atleast_1d(fields["digest"])), layout)
    for name in layout.names or ():
        records[name] = fields[name]
    return records


def reduce_buckets(
    reducer: Reducer,
    layout: np.dtype,
    read: Callable[[Iterable[pa.RecordBatch]], Iterator[Run]],
    batches: Iterable[pa.RecordBatch],
) -> Iterator[pa.RecordBatch]:
    """`read` gives runs in the order of `bucket` and `turn`. Only one bucket is held at a time."""
    for _, runs in groupby(read(batches), lambda run: run[0]):
        early = []
        late: Iterator[Array] = iter(())
        for _, turn, data in runs:
            if turn:
                late = (np.frombuffer(each, layout) for each in _from(data, runs))
                break
            early.append(data)
        yield from reducer(np.frombuffer(early[0] if len(early) == 1 else b"".join(early), layout), late)


def _from(first: memoryview, rest: Iterator[Run]) -> Iterator[memoryview]:
    yield first
    yield from (data for _, _, data in rest)


def runs_in(batches: Iterable[pa.RecordBatch]) -> Iterator[Run]:
    for batch in batches:
        bucket, turn = (batch.column(name).to_numpy() for name in ("bucket", "turn"))
        for rows, data in uncut(batch.column("records"), run_starts(bucket, turn)):
            yield int(bucket[rows.start]), int(turn[rows.start]), data
