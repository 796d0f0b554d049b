"""pandas to Spark, under a schema of our own: inference differs between Spark versions, and its errors quote values."""

import numpy as np
import pandas as pd
from pyspark.sql import SparkSession

from synth_eval_spark.tables.table import Content, slot_names


def from_pandas(spark: SparkSession, table: pd.DataFrame) -> Content:
    if any(name is not None and name not in table.columns for name in table.index.names):
        table = table.reset_index()  # A named index is a column, and often an identifier.
    slots = slot_names(table.shape[1])
    typed = [_typed(table.iloc[:, place].reset_index(drop=True)) for place in range(len(slots))]
    schema = ", ".join(f"{slot} {kind}" for slot, (_, kind) in zip(slots, typed, strict=True))
    plain = pd.DataFrame({slot: column for slot, (column, _) in zip(slots, typed, strict=True)})
    frame = spark.createDataFrame(plain, schema) if plain.size else spark.range(0)
    return Content(frame, [str(name) for name in table.columns], len(table))


def _typed(column: pd.Series) -> tuple[pd.Series, str]:
    if pd.api.types.is_timedelta64_dtype(column):
        return column.dt.total_seconds(), "double"
    if pd.api.types.is_float_dtype(column):
        single = str(column.dtype).lower().startswith(("float32", "float["))
        numbers = column.to_numpy(np.float32 if single else np.float64, na_value=np.nan)
        return pd.Series(numbers), "float" if single else "double"
    if pd.api.types.is_signed_integer_dtype(column) and not column.hasnans:
        return column.astype(np.int64), "bigint"
    values = column.astype(object)
    if any(
        issubclass(kind, list | dict | set | tuple | bytes | bytearray | np.ndarray) for kind in set(map(type, values))
    ):
        return pd.Series([None] * len(column), dtype=object), "binary"  # Left out, with a warning, like Spark's own.
    texts = [None if absent else str(value) for value, absent in zip(values, values.isna(), strict=True)]
    return pd.Series(texts, dtype=object), "string"
