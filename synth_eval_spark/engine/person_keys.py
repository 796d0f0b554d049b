"""Give each row of a table its person's id in Spark, whatever the types of its other columns."""

from collections.abc import Iterable, Iterator
from functools import partial

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from synth_eval_spark.config.settings import Settings
from synth_eval_spark.engine.table import Table
from synth_eval_spark.engine.transport import run_kernel
from synth_eval_spark.values.canonical import MISSING, Conventions
from synth_eval_spark.values.decoding import read_column
from synth_eval_spark.values.parsing import column_key
from synth_eval_spark.values.person_ids import ids_of


def with_ids(table: Table, settings: Settings) -> DataFrame:
    """Its frame with `_person`, which is null where the key is missing. Keys such as 007 and 7 are taken for one."""
    field = table.fields[column_key(settings.person or "")]
    keys = table.frame.selectExpr(f"{field.sql} as _key").distinct()
    ids = run_kernel(keys, partial(_identify, Conventions(settings.missing)), f"_key {field.type}, _person long")
    # Spark can't know the size of a kernel's output, and must not collect a side that it takes to be small.
    return table.frame.join(ids.hint("merge"), F.expr(f"{field.sql} = _key"), "left").drop("_key")


def _identify(conventions: Conventions, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        ids = ids_of(read_column(batch.column(0), conventions))
        yield pa.RecordBatch.from_arrays([batch.column(0), pa.array(ids, mask=ids == MISSING)], ["_key", "_person"])
