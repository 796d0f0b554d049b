"""How deeply JSON is nested, measured before Spark parses it: its parser recurses, and can take the JVM down."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame

from synth_eval_spark.engine.transport import run_kernel

_ALL_BUT_BRACKETS = r'"(?:[^"\\]|\\.)*"|[^\[\]{}"]+|"'


def with_depth(lines: DataFrame, is_one_document: bool) -> DataFrame:
    """The same rows, with `depth` in place of `value`."""
    others = "".join(f", {name} {kind}" for name, kind in lines.dtypes if name != "value")
    return run_kernel(lines, partial(_depths, is_one_document), f"depth long{others}")


def _depths(is_one_document: bool, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    still_open = 0
    for batch in batches:
        brackets = pc.replace_substring_regex(batch.column("value"), _ALL_BUT_BRACKETS, "").to_pylist()
        shapes = {line: _deepest_and_last(line) for line in set(brackets)}
        deepest, last = np.array([shapes[line] for line in brackets]).reshape(-1, 2).T
        if is_one_document:
            deepest = deepest + still_open + np.cumsum(last) - last
            still_open += int(last.sum())
        others = {name: batch.column(name) for name in batch.schema.names if name != "value"}
        yield pa.RecordBatch.from_pydict({"depth": pa.array(deepest, pa.int64()), **others})


def _deepest_and_last(brackets: str) -> tuple[int, int]:
    opens = np.isin(np.frombuffer(brackets.encode(), np.uint8), list(b"[{"))
    depths = np.cumsum(np.where(opens, 1, -1))
    return int(depths.max(initial=0)), int(depths[-1]) if len(depths) else 0
