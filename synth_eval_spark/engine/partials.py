"""What runs on executors around every kernel: decoding its batches, and adding up its partial summaries."""

import hashlib
import io
import json
import pickle
import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import reduce
from itertools import groupby
from operator import add, itemgetter
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from synth_eval_spark.arrays import Array, record_batch
from synth_eval_spark.engine.shuffle.buckets import BUCKET_SCHEMA
from synth_eval_spark.model.summary import Finish, Joint, Key, Partial, Summary
from synth_eval_spark.values.decoding import Batch, Decode

# A kernel takes one partition's batches. It must pickle: a module's function, a `partial` of one, or a dataclass.
ArrowKernel = Callable[[Iterable[pa.RecordBatch]], Iterable[pa.RecordBatch]]
RowKernel = Callable[[Iterable[Batch]], Iterable[pa.RecordBatch]]  # Its rows go on to Spark.
SummaryKernel = Callable[[Iterable[Batch]], Iterable[Partial]]
Input = TypeVar("Input")

# A state travels in pieces, because Spark hands Python 10,000 rows at a time, whatever their size.
PARTIAL_SCHEMA = "key string, digest long, start long, piece binary"
MERGING_ORDER = ("source", "key", "digest", "start")
MERGED_SCHEMA = "source long, key string, state binary"
ROWS: Key[int] = Key("rows seen")
_BYTES_PER_BATCH = 2**22
_PIECE_BYTES = 2**12
_PARTIAL = pa.schema({"key": pa.string(), "digest": pa.int64(), "start": pa.int64(), "piece": pa.binary()})
_MERGED = pa.schema({"source": pa.int64(), "key": pa.string(), "state": pa.binary()})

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
    yield from _in_batches(_pieces(summary.states), _PARTIAL)


def _pieces(states: dict[Key[Any], Any]) -> Iterator[Row]:
    while states:
        key, state = states.popitem()
        text, data = _write_key(key), pickle.dumps(state)
        # It tells partitions' pieces apart. It also sets the order of adding, so that rounding is the same each time.
        digest = int.from_bytes(hashlib.blake2b(data, digest_size=8).digest(), signed=True)
        for start in range(0, len(data), _PIECE_BYTES):
            yield text, digest, start, data[start : start + _PIECE_BYTES]


def _in_batches(rows: Iterable[Row], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    held, size = [], 0
    for row in rows:
        held.append(row)
        size += len(row[-1])
        if size >= _BYTES_PER_BATCH:
            yield pa.record_batch(list(zip(*held, strict=True)), schema=schema)
            held, size = [], 0
    if held:
        yield pa.record_batch(list(zip(*held, strict=True)), schema=schema)


def _write_key(key: Key[Any]) -> str:
    return json.dumps([key.name, *key.index])


def read_key(text: str) -> Key[Any]:
    name, *index = json.loads(text)
    return Key(name, tuple(index))


def merge(finish: Finish[Any, Any] | None, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """From pieces in the MERGING_ORDER to a row for each key. One sum and one state are held, however many come."""
    return _in_batches(_sums(finish, (row for batch in batches for row in _pieces_in(batch))), _MERGED)


def in_buckets(joined: Collection[str], batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Pieces as rows of BUCKET_SCHEMA: a bucket for each table and key, or for each joint of the `joined` names.

    So a joint can't take a key that a `Finish` makes.
    """
    for batch in filter(len, batches):
        buckets, records = [], []
        for (source, text), pieces in groupby(_pieces_in(batch), itemgetter(0, 1)):
            buckets.append(zlib.crc32(repr(_joint_task(text, joined) or (source, text)).encode()))
            records.append(pickle.dumps(list(pieces)))
        yield record_batch(BUCKET_SCHEMA, np.array(buckets, np.int64), np.zeros(len(buckets), bool), pa.array(records))


def merge_bucket(
    finish: Finish[Any, Any] | None, joints: Sequence[Joint[Any, Any]], tables: int, records: Array, _: object
) -> Iterator[pa.RecordBatch]:
    """From a bucket that `in_buckets` filled to a row for each key."""
    data, pieces = io.BytesIO(records.data), []
    while data.tell() < len(records):
        pieces += pickle.load(data)
    tasks: dict[object, list[Row]] = defaultdict(list)
    for row in _sums(finish, sorted(pieces)):
        tasks[_joint_task(row[1], [joint.key.name for joint in joints])].append(row)
    return _in_batches((row for rows in tasks.values() for row in _combined(joints, tables, rows)), _MERGED)


def _joint_task(text: str, joined: Collection[str]) -> tuple[object, ...] | None:
    key = read_key(text)
    return (key.name, key.index[0]) if key.name in joined else None


def _pieces_in(batch: pa.RecordBatch) -> Iterator[Row]:
    return zip(*(batch.column(name).to_pylist() for name in (*MERGING_ORDER, "piece")), strict=True)


def _sums(finish: Finish[Any, Any] | None, pieces: Iterable[Row]) -> Iterator[Row]:
    for (source, text), own in groupby(_checked(pieces), itemgetter(0, 1)):
        key, state = read_key(text), reduce(add, _states(own))
        if finish:
            key, state = finish(key, state)
        yield source, _write_key(key), pickle.dumps(state)


def _checked(pieces: Iterable[Row]) -> Iterator[Row]:
    """Out of order, a key would get several sums, and one of them would pass for the whole."""
    last: Row = ()
    for row in pieces:
        if row[:-1] < last:
            raise RuntimeError("The engine did not sort the partial summaries.")
        last = row[:-1]
        yield row


def _states(pieces: Iterable[Row]) -> Iterator[Any]:
    """Where several partitions have the same state, each of its pieces comes that many times."""
    for _, same in groupby(pieces, itemgetter(2)):
        by_start, partitions = {}, 0
        for *_, start, piece in same:
            by_start[start] = piece
            partitions += start == 0
        data = b"".join(by_start.values())
        yield from (pickle.loads(data) for _ in range(partitions))


def combine(joints: Sequence[Joint[Any, Any]], tables: int, group: pd.DataFrame) -> pd.DataFrame:
    """All the tables' rows for one key and first place, as they are unless a joint takes them."""
    rows = list(zip(*(group[name].tolist() for name in _MERGED.names), strict=True))
    return pd.DataFrame(_combined(joints, tables, rows), columns=_MERGED.names)


def _combined(joints: Sequence[Joint[Any, Any]], tables: int, rows: list[Row]) -> list[Row]:
    key = read_key(rows[0][1])
    joint = next((each for each in joints if each.key.name == key.name), None)
    if joint is None:
        return rows
    states = [[pickle.loads(state) for source, _, state in rows if source == table] for table in range(tables)]
    text = _write_key(joint.into.at(key.index[0]))
    return [(table, text, pickle.dumps(state)) for table, state in enumerate(joint.combine(states))]
