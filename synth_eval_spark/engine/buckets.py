"""The executors' half of group-and-join. Spark's shuffle costs by the row, so records travel by the hundred.

A *record* is a row of a numpy structured array with a field `digest`. Records with one digest share a bucket.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pyarrow as pa

from synth_eval_spark.arrays import Array, Ints, record_batch, run_starts

BUCKET_SCHEMA = "bucket long, late boolean, records binary"
_RECORDS_PER_BUCKET = 500_000
_BYTES_TO_GATHER = 32 * 2**20
_BYTES_PER_VALUE = 2**13  # Spark hands Python 10,000 values at a time, whatever their size.

# Is given all of one bucket's records, then its late ones a few at a time.
Reducer = Callable[[Array, Iterator[Array]], Iterable[pa.RecordBatch]]


@dataclass(frozen=True)
class Buckets:
    count: int

    @classmethod
    def for_records(cls, most: float) -> "Buckets":
        return cls(1 + int(most // _RECORDS_PER_BUCKET))

    def scatter(self, parts: Iterable[Array], late: bool = False) -> Iterator[pa.RecordBatch]:
        """Rows of BUCKET_SCHEMA."""
        for records in _gathered(parts):
            bucket = (records["digest"].view(np.uint64) >> np.uint64(32)) * np.uint64(self.count) >> np.uint64(32)
            # On 16 bits numpy sorts in linear time.
            order = np.argsort(bucket.astype(np.uint16) if self.count <= 2**16 else bucket, kind="stable")
            records, bucket = records.take(order), bucket.take(order).astype(np.int64)
            starts = np.union1d(run_starts(bucket), np.arange(0, len(records), _BYTES_PER_VALUE // records.itemsize))
            offsets = (np.r_[starts, len(records)] * records.itemsize).astype(np.int32)
            buffers = [None, pa.py_buffer(offsets), pa.py_buffer(records.view(np.uint8))]
            values = pa.Array.from_buffers(pa.binary(), len(starts), buffers)
            yield record_batch(BUCKET_SCHEMA, bucket[starts], np.full(len(starts), late), values)


def _gathered(parts: Iterable[Array]) -> Iterator[Array]:
    waiting: list[Array] = []
    size = 0
    for part in parts:
        waiting.append(part)
        size += part.nbytes
        if size >= _BYTES_TO_GATHER:
            yield np.concatenate(waiting)
            waiting, size = [], 0
    if size:
        yield np.concatenate(waiting)


def records_of(layout: np.dtype, **fields: Array | int) -> Array:
    records = np.empty(len(np.atleast_1d(fields["digest"])), layout)
    for name in layout.names or ():
        records[name] = fields[name]
    return records


def reduce_buckets(
    reducer: Reducer, layout: np.dtype, late_layout: np.dtype | None, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """For a partition that is in the order of `bucket` and `late`. Only one bucket is held at a time."""
    for _, runs in groupby(_runs(batches), lambda run: run[0]):
        early = []
        late: Iterator[Array] = iter(())
        for _, is_late, data in runs:
            if is_late:
                late = (np.frombuffer(each, late_layout) for each in _from(data, runs))
                break
            early.append(data)
        yield from reducer(np.frombuffer(b"".join(early), layout), late)


def _from(first: memoryview, rest: Iterator[tuple[int, bool, memoryview]]) -> Iterator[memoryview]:
    yield first
    yield from (data for _, _, data in rest)


def _runs(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[int, bool, memoryview]]:
    """Neighbouring values lie end to end in Arrow's buffer, so a run of them needs no copy."""
    for batch in batches:
        bucket, late = (batch.column(name).to_numpy(zero_copy_only=False) for name in ("bucket", "late"))
        values = batch.column("records").cast(pa.large_binary())
        offsets: Ints = np.frombuffer(values.buffers()[1], np.int64)[values.offset :]
        data, starts = memoryview(values.buffers()[2]), run_starts(bucket, late)
        for start, stop in zip(starts, [*starts[1:], len(batch)], strict=True):
            yield int(bucket[start]), bool(late[start]), data[offsets[start] : offsets[stop]]
