"""Go back from the digests that a scan found to the rows, or the people, that they stand for."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from synth_eval_spark.arrays import Ints
from synth_eval_spark.engine.running import run_kernel
from synth_eval_spark.engine.table import Table
from synth_eval_spark.engine.transport import hand_over
from synth_eval_spark.values.decoding import Decoder


def rows_with(table: Table, keys: Sequence[str], digests: Ints) -> DataFrame:
    """The rows whose `Batch.digests` over the columns `keys` are in `digests`.

    Each has its `digest`, and its fields as stored, named by their slots. Nested fields are left out.
    """
    fields = [field for field in table.fields.values() if field.type]
    frame, decoder = hand_over(table, keys, carried=[f"{field.sql} as {field.slot}" for field in fields])
    schema = ", ".join([*(f"{field.slot} {field.type}" for field in fields), "digest long"])
    return run_kernel(frame, partial(_keep, decoder, [field.slot for field in fields], digests), schema)


def collect_arrow(frame: DataFrame) -> pa.Table:
    """For a frame of bounded size. Spark 3.5 has no `toArrow`, and pandas would make floats of integers with gaps."""
    parts = [pa.ipc.open_stream(row.part).read_all() for row in run_kernel(frame, _as_bytes, "part binary").collect()]
    return pa.concat_tables(parts) if parts else pa.table({name: [] for name in frame.columns})


def _as_bytes(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        with pa.ipc.new_stream(sink := pa.BufferOutputStream(), batch.schema) as stream:
            stream.write_batch(batch)
        yield pa.RecordBatch.from_arrays([pa.array([sink.getvalue().to_pybytes()], pa.binary())], ["part"])


def _keep(
    decoder: Decoder, slots: list[str], wanted: Ints, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    for batch, source in decoder.with_sources(batches):
        digests = batch.digests(range(len(batch.columns)))
        kept = np.flatnonzero(np.isin(digests, wanted))
        if len(kept):
            yield from source.select(slots).take(kept).append_column("digest", pa.array(digests[kept])).to_batches()
