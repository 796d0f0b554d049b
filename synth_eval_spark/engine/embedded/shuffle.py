"""A shuffle through files, for kernels that need each group's rows together and in order.

Sail's optimiser drops a sort whose only reader is a kernel, which would give wrong scores and no error. Its own
shuffles are also held in memory, and made again by each scan.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema

from synth_eval_spark.arrays import run_starts
from synth_eval_spark.engine.embedded.session import THREADS, scratch_folder

_BATCH_ROWS = 2**15


def through_files(frame: DataFrame, piles: int, order: Sequence[str]) -> DataFrame:
    """The first column in `order` is a whole number that names the group. A thread holds one pile at a time."""
    spark, schema = frame.sparkSession, frame.schema
    folder, piles = scratch_folder(spark) / "piles", max(piles, THREADS)
    dealt = frame.withColumn("_pile", F.pmod(F.xxhash64(order[0]), F.lit(piles)))
    dealt.write.partitionBy("_pile").option("compression", "snappy").parquet(str(folder))
    # With a partition for each thread, Sail has no cause to deal the batches out again.
    numbers = spark.range(piles, numPartitions=THREADS)
    return numbers.mapInArrow(partial(_read_piles, folder, to_arrow_schema(schema), tuple(order)), schema)


def _read_piles(
    folder: Path, schema: pa.Schema, order: tuple[str, ...], numbers: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    for pile in (pile for batch in numbers for pile in batch[0].to_pylist()):
        parts = [pq.ParquetFile(file).read(use_threads=False).cast(schema) for file in folder.glob(f"_pile={pile}/*")]
        if sum(map(len, parts)):
            yield from _whole_groups(pa.concat_tables(parts).sort_by([(name, "ascending") for name in order]), order[0])


def _whole_groups(rows: pa.Table, key: str) -> Iterator[pa.RecordBatch]:
    """No group spans two batches, so none is parted even if they were dealt out again."""
    starts = run_starts(rows[key].fill_null(0).to_numpy())
    cuts = starts[run_starts(starts // _BATCH_ROWS)]
    for start, stop in pairwise(np.r_[cuts, len(rows)].tolist()):
        yield from rows[start:stop].combine_chunks().to_batches()
