"""The executors' half of merging: from the pieces of every partition's states to one sum for each key."""

import io
import pickle
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import reduce
from itertools import groupby
from operator import add, itemgetter
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from synth_eval_spark.arrays import Array, record_batch
from synth_eval_spark.engine.partials import Row, in_batches, read_key, write_key
from synth_eval_spark.engine.shuffle.buckets import BUCKET_SCHEMA
from synth_eval_spark.model.summary import Finish, Joint

MERGING_ORDER = ("source", "key", "digest", "start")
MERGED_SCHEMA = "source long, key string, state binary"
_MERGED = pa.schema({"source": pa.int64(), "key": pa.string(), "state": pa.binary()})


def merge(finish: Finish[Any, Any] | None, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """From pieces in the MERGING_ORDER to a row for each key. One sum and one state are held, however many come."""
    return in_batches(_sums(finish, (row for batch in batches for row in _pieces_in(batch))), _MERGED)


def in_buckets(joined: Collection[str], batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Pieces as rows of BUCKET_SCHEMA: a bucket for each table and key, or for each joint of the `joined` names.

    So a joint can't take a key that a `Finish` makes.
    """
    for batch in filter(len, batches):
        buckets, records = [], []
        for (source, text), pieces in groupby(_pieces_in(batch), itemgetter(0, 1)):
            buckets.append(zlib.crc32(repr(_joint_task(text, joined) or (source, text)).encode()))
            records.append(pickle.dumps(list(pieces)))
        yield record_batch(BUCKET_SCHEMA, np.array(buckets, np.int64), 0, pa.array(records))


def merge_bucket(
    finish: Finish[Any, Any] | None, joints: Sequence[Joint[Any, Any]], tables: int, parts: Iterable[Array]
) -> Iterator[pa.RecordBatch]:
    """From a bucket that `in_buckets` filled to a row for each key."""
    (records,) = parts
    data, pieces = io.BytesIO(records.data), []
    while data.tell() < len(records):
        pieces += pickle.load(data)
    tasks: dict[object, list[Row]] = defaultdict(list)
    for row in _sums(finish, sorted(pieces)):
        tasks[_joint_task(row[1], [joint.key.name for joint in joints])].append(row)
    return in_batches((row for rows in tasks.values() for row in _combined(joints, tables, rows)), _MERGED)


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
        yield source, write_key(key), pickle.dumps(state)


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
    text = write_key(joint.into.at(key.index[0]))
    return [(table, text, pickle.dumps(state)) for table, state in enumerate(joint.combine(states))]
