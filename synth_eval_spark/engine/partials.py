"""What runs on executors around every kernel: decoding its batches, and adding up its partial summaries."""

import json
import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from operator import add
from typing import Any, TypeVar

import pandas as pd
import pyarrow as pa

from synth_eval_spark.model.summary import Finish, Joint, Key, Partial, Summary
from synth_eval_spark.values.decoding import Batch, Decode

# A kernel takes one partition's batches. It must pickle: a module's function, a `partial` of one, or a dataclass.
ArrowKernel = Callable[[Iterable[pa.RecordBatch]], Iterable[pa.RecordBatch]]
RowKernel = Callable[[Iterable[Batch]], Iterable[pa.RecordBatch]]  # Its rows go on to Spark.
SummaryKernel = Callable[[Iterable[Batch]], Iterable[Partial]]
Input = TypeVar("Input")

PARTIAL_SCHEMA = "key string, state binary"
ROWS: Key[int] = Key("rows seen")
_BYTES_PER_BATCH = 2**22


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
    """One row for each key, with the sum of this partition's states."""
    summary = Summary()
    summary.add(kernel(batches))
    states = summary.states
    keys, blobs, size = [], [], 0
    while states:
        key, state = states.popitem()
        keys.append(_write_key(key))
        blobs.append(pickle.dumps(state))
        size += len(blobs[-1])
        if size >= _BYTES_PER_BATCH or not states:
            yield pa.RecordBatch.from_arrays([pa.array(keys), pa.array(blobs, pa.binary())], ["key", "state"])
            keys, blobs, size = [], [], 0


def _write_key(key: Key[Any]) -> str:
    return json.dumps([key.name, *key.index])


def read_key(text: str) -> Key[Any]:
    name, *index = json.loads(text)
    return Key(name, tuple(index))


def merge(finish: Finish[Any, Any] | None, group: pd.DataFrame) -> pd.DataFrame:
    """All the partitions' rows for one key, as one row."""
    key, state = read_key(group["key"].iloc[0]), reduce(add, map(pickle.loads, group["state"]))
    if finish:
        key, state = finish(key, state)
    return group.iloc[:1].assign(key=_write_key(key), state=[pickle.dumps(state)])


def combine(joints: Sequence[Joint[Any, Any]], tables: int, group: pd.DataFrame) -> pd.DataFrame:
    """All the tables' rows for one key and first place, as they are unless a joint takes them."""
    key = read_key(group["key"].iloc[0])
    joint = next((each for each in joints if each.key.name == key.name), None)
    if joint is None:
        return group
    states = [list(map(pickle.loads, group["state"][group["source"] == table])) for table in range(tables)]
    finished = list(map(pickle.dumps, joint.combine(states)))
    return pd.DataFrame({"key": _write_key(joint.into.at(key.index[0])), "state": finished, "source": range(tables)})
