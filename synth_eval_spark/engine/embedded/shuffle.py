"""A shuffle through files, for kernels that need each group's rows together and in order.

Sail's optimiser drops a sort whose only reader is a kernel, which would give wrong scores and no error. Its own
shuffles are also held in memory, and so is all that it writes to partitioned Parquet.
"""

import shutil
import uuid
import weakref
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema

from synth_eval_spark.arrays import numbers_in, run_starts
from synth_eval_spark.engine.embedded.budget import threads
from synth_eval_spark.engine.embedded.session import scratch_folder
from synth_eval_spark.engine.running import run_for_its_files
from synth_eval_spark.values.decoding import joined

_BATCH_ROWS = 2**15
_ROWS_TO_DEAL = 2**19  # At a time, unless they take many bytes.
_PILE = "_pile"


def through_files(frame: DataFrame, count: int, order: Sequence[str]) -> DataFrame:
    """The first column in `order` is a whole number that names the group. A thread holds one pile at a time."""
    spark, schema, count = frame.sparkSession, frame.schema, max(count, threads())
    piles = _Piles(scratch_folder(spark), to_arrow_schema(schema), tuple(order))
    weakref.finalize(piles, shutil.rmtree, piles.folder, ignore_errors=True)  # Every frame made from them holds it.
    for pile in range(count):
        piles.folder_of(pile).mkdir()
    dealt = frame.withColumn(_PILE, F.pmod(F.xxhash64(order[0]), F.lit(count)))
    run_for_its_files(dealt, piles.write)
    # With a partition for each thread, Sail has no cause to deal the batches out again.
    return spark.range(count, numPartitions=threads()).mapInArrow(piles.read, schema)


@dataclass(frozen=True)
class _Piles:
    """Each is a folder, with a file of Arrow batches for each task that has dealt rows to it."""

    folder: Path
    schema: pa.Schema
    order: tuple[str, ...]

    def folder_of(self, pile: int) -> Path:
        return self.folder / str(pile)

    def write(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        name = uuid.uuid4().hex
        for rows in joined(batches, _ROWS_TO_DEAL):
            rows = rows.sort_by(_PILE)
            piles, rows = rows[_PILE].to_numpy(), rows.drop_columns(_PILE).cast(self.schema)
            for start, stop in pairwise([*run_starts(piles).tolist(), len(rows)]):
                with (self.folder_of(piles[start]) / name).open("ab") as file:  # There may be too many to keep open.
                    file.writelines(batch.serialize() for batch in rows[start:stop].to_batches())
        yield from ()  # The files are all that it makes.

    def read(self, numbers: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for folder in map(self.folder_of, numbers_in(numbers)):
            rows = pa.Table.from_batches(list(self._batches_in(folder)), self.schema)
            if len(rows):
                rows = rows.sort_by([(name, "ascending") for name in self.order])
                yield from _whole_groups(rows, self.order[0])

    def _batches_in(self, folder: Path) -> Iterator[pa.RecordBatch]:
        for file in folder.iterdir():
            for message in pa.ipc.MessageReader.open_stream(pa.py_buffer(file.read_bytes())):
                yield pa.ipc.read_record_batch(message, self.schema)


def _whole_groups(rows: pa.Table, key: str) -> Iterator[pa.RecordBatch]:
    """No group spans two batches, so none is parted even if they were dealt out again."""
    starts = run_starts(rows[key].fill_null(0).to_numpy())
    cuts = starts[run_starts(starts // _BATCH_ROWS)]
    for start, stop in pairwise(np.r_[cuts, len(rows)].tolist()):
        yield from rows[start:stop].combine_chunks().to_batches()
