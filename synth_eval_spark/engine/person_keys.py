"""Give each row of a table its person's id in Spark, whatever the types of its other columns."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from synth_eval_spark.engine.memory import memory_after, question, with_frame
from synth_eval_spark.engine.running import run_kernel
from synth_eval_spark.engine.table import Field, Table, slot_names
from synth_eval_spark.values.canonical import MISSING, Conventions
from synth_eval_spark.values.decoding import read_column
from synth_eval_spark.values.parsing import column_key
from synth_eval_spark.values.person_ids import PERSON, ids_of, joined_keys


def with_joined_key(table: Table, name: str, parts: Sequence[str], lead: int, missing: tuple[str, ...]) -> Table:
    """The table with one more column, which has `joined_keys`. Only the scans that read it pay for it."""
    conventions = Conventions(missing)

    def join(*columns: pd.Series) -> pd.Series:
        return joined_keys([read_column(_in_arrow(each), conventions) for each in columns], lead).to_pandas()

    # As bytes, since pandas would round long numbers that have gaps, and refuse text that is not UTF-8.
    fields = (table.fields[column_key(part)] for part in parts)
    sent = (each.sql if each.type in ("float", "double") else f"binary(string({each.sql}))" for each in fields)
    key = Field(name, slot_names(len(table.frame.columns) + 1)[-1], "string")
    frame = table.frame.withColumn(key.slot, F.pandas_udf(join, "string")(*map(F.expr, sent)))  # type: ignore[call-overload]
    memory = memory_after(question(table, list(map(column_key, parts)), "joined key", lead, missing))
    return replace(with_frame(table, frame, memory), fields=table.fields | {column_key(name): key})


def _in_arrow(column: pd.Series) -> pa.Array:
    return pa.array(column) if column.dtype.kind == "f" else pa.array(column, pa.binary()).view(pa.string())


def with_ids(table: Table, key: Sequence[str], missing: tuple[str, ...]) -> DataFrame:
    """Its frame with `_person`, which is null where the key is missing. Keys such as 007 and 7 are taken for one."""
    if len(key) > 1:
        return with_ids(with_joined_key(table, PERSON, key, 0, missing), [PERSON], missing)
    field = table.fields[column_key(key[0])]
    keys = table.frame.selectExpr(f"{field.sql} as _key").distinct()
    ids = run_kernel(keys, partial(_identify, Conventions(missing)), f"_key {field.type}, _person long")
    # Spark can't know the size of a kernel's output, and must not collect a side that it takes to be small.
    return table.frame.join(ids.hint("merge"), F.expr(f"{field.sql} = _key"), "left").drop("_key")


def _identify(conventions: Conventions, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        ids = ids_of(read_column(batch.column(0), conventions))
        yield pa.RecordBatch.from_arrays([batch.column(0), pa.array(ids, mask=ids == MISSING)], ["_key", "_person"])
