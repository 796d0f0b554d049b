"""Partial summaries: each partition adds up its own, and those with one key are then added together."""

import json
import pickle
from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from operator import add
from typing import Any

import pandas as pd
import pyarrow as pa

from synth_eval_spark.values.decoding import Batch, Decoder

PARTIAL_SCHEMA = "key string, state binary"
ROWS = "rows"
_BYTES_PER_BATCH = 2**22

Kernel = Callable[[Iterable[Any]], Iterable[Any]]


def decoded(decoder: Decoder, kernel: Kernel, batches: Iterable[pa.RecordBatch]) -> Iterable[Any]:
    return kernel(decoder(batches))


def counted(kernel: Kernel, batches: Iterable[Batch]) -> Iterator[tuple[Any, Any]]:
    """The kernel's partial summaries, and one more of the rows that it saw."""
    rows = 0

    def counting() -> Iterator[Batch]:
        nonlocal rows
        for batch in batches:
            rows += int(batch.repeats.sum())
            yield batch

    yield from kernel(counting())
    yield ROWS, rows


def partials(kernel: Kernel, batches: Iterable[Any]) -> Iterator[pa.RecordBatch]:
    """From a kernel that yields (key, state), where states add with `+`."""
    states: dict[Any, Any] = {}
    for key, state in kernel(batches):
        states[key] = states[key] + state if key in states else state
    keys, blobs, size = [], [], 0
    while states:
        key, state = states.popitem()
        keys.append(json.dumps(key))
        blobs.append(pickle.dumps(state))
        size += len(blobs[-1])
        if size >= _BYTES_PER_BATCH or not states:
            yield pa.RecordBatch.from_arrays([pa.array(keys), pa.array(blobs, pa.binary())], ["key", "state"])
            keys, blobs, size = [], [], 0


def read_key(text: str) -> Any:
    key = json.loads(text)
    return tuple(key) if isinstance(key, list) else key


def merge(finish: Callable[[Any, Any], Any] | None, group: pd.DataFrame) -> pd.DataFrame:
    key = read_key(group["key"].iloc[0])
    state = reduce(add, map(pickle.loads, group["state"]))
    return group.iloc[:1].assign(state=[pickle.dumps(finish(key, state) if finish and key != ROWS else state)])
