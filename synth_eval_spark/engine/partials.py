"""What runs on executors around every kernel: decoding its batches, and sending off its partial summaries."""

import hashlib
import json
import pickle
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import pyarrow as pa

from synth_eval_spark.model.summary import Key, Partial, Summary
from synth_eval_spark.values.decoding import Batch, Decode

# A kernel takes one partition's batches. It must pickle: a module's function, a `partial` of one, or a dataclass.
ArrowKernel = Callable[[Iterable[pa.RecordBatch]], Iterable[pa.RecordBatch]]
RowKernel = Callable[[Iterable[Batch]], Iterable[pa.RecordBatch]]  # Its rows go on to Spark.
SummaryKernel = Callable[[Iterable[Batch]], Iterable[Partial]]
Input = TypeVar("Input")

# A state travels in pieces, because Spark hands Python 10,000 rows at a time, whatever their size.
PARTIAL_SCHEMA = "key string, digest long, start long, piece binary"
ROWS: Key[int] = Key("rows seen")
_BYTES_PER_BATCH = 2**22
_PIECE_BYTES = 2**12
_PARTIAL = pa.schema({"key": pa.string(), "digest": pa.int64(), "start": pa.int64(), "piece": pa.binary()})

Row = tuple[Any, ...]  # The last field is its bytes.


def decoded(decoder: Decode, kernel: RowKernel, batches: Iterable[pa.RecordBatch]) -> Iterable[pa.RecordBatch]:
    return kernel(decoder(batches))


def counted(kernel: SummaryKernel, batches: Iterable[Batch]) -> Iterator[Partial]:
    """The kernel's partial summaries, and the number of rows that it saw, which shows if a table has changed."""
    rows = 0

    def counting() -> Iterator[Batch]:
        nonlocal rows
        for batch in batches:
            rows += int(batch.repeats.sum())
            yield batch

    yield from kernel(counting())
    yield ROWS.holding(rows)


def partials(
    kernel: Callable[[Iterable[Input]], Iterable[Partial]], batches: Iterable[Input]
) -> Iterator[pa.RecordBatch]:
    """For each key, the pieces of the sum of this partition's states."""
    summary = Summary()
    summary.add(kernel(batches))
    yield from in_batches(_pieces(summary.states), _PARTIAL)


def _pieces(states: dict[Key[Any], Any]) -> Iterator[Row]:
    while states:
        key, state = states.popitem()
        text, data = write_key(key), pickle.dumps(state)
        # It tells partitions' pieces apart. It also sets the order of adding, so that rounding is the same each time.
        digest = int.from_bytes(hashlib.blake2b(data, digest_size=8).digest(), signed=True)
        for start in range(0, len(data), _PIECE_BYTES):
            yield text, digest, start, data[start : start + _PIECE_BYTES]


def in_batches(rows: Iterable[Row], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    held, size = [], 0
    for row in rows:
        held.append(row)
        size += len(row[-1])
        if size >= _BYTES_PER_BATCH:
            yield pa.record_batch(list(zip(*held, strict=True)), schema=schema)
            held, size = [], 0
    if held:
        yield pa.record_batch(list(zip(*held, strict=True)), schema=schema)


def write_key(key: Key[Any]) -> str:
    return json.dumps([key.name, *key.index])


def read_key(text: str) -> Key[Any]:
    name, *index = json.loads(text)
    return Key(name, tuple(index))
