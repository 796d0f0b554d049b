"""pandas to Spark, under a schema of our own: inference differs between Spark versions, and its errors quote values."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from synth_eval_spark.engine.lookup import engine_of
from synth_eval_spark.engine.table import Content, slot_names
from synth_eval_spark.values.parsing import DAY, OPEN_END, OPEN_START


def _with_named_index(table: pd.DataFrame) -> pd.DataFrame:
    """A named index is a column, and often an identifier."""
    is_named = any(name is not None and name not in table.columns for name in table.index.names)
    return table.reset_index() if is_named else table


def first_rows(table: pd.DataFrame, most: int) -> list[list[str]]:
    """As text. A column whose name is a small integer is left empty: programs number columns so."""
    head = _with_named_index(table.head(most))
    is_numbered = np.array([isinstance(name, int | np.integer) and 0 <= name < 10 for name in head.columns], bool)
    columns = [_printable(head.iloc[:, place].reset_index(drop=True)) for place in range(head.shape[1])]
    head = pd.DataFrame(dict(enumerate(columns)))
    return [
        ["" if absent else str(value).strip() for value, absent in zip(*row, strict=True)]
        for row in zip(head.astype(object).to_numpy(), head.isna().to_numpy() | is_numbered, strict=True)
    ]


def from_pandas(spark: SparkSession, table: pd.DataFrame, encoding: str = "utf-8") -> Content:
    """`encoding` is that of any text that is still bytes, as `read_sas` leaves it."""
    table = _with_named_index(table)
    slots = slot_names(table.shape[1])
    typed = [_typed(table.iloc[:, place].reset_index(drop=True), encoding) for place in range(len(slots))]
    kinds = {slot: kind for slot, (_, kind) in zip(slots, typed, strict=True)}
    plain = pd.DataFrame({slot: column for slot, (column, _) in zip(slots, typed, strict=True)})
    frame = engine_of(spark).from_pandas(plain, kinds) if plain.size else spark.range(0)
    for place, slot in enumerate(slots):
        if plain.size and pd.api.types.is_timedelta64_dtype(table.iloc[:, place]):  # It travelled as seconds.
            frame = frame.withColumn(slot, F.expr(f"nanvl({slot}, null) * interval 1 second"))
    return Content(frame, [str(name) for name in table.columns], len(table))


def _printable(column: pd.Series) -> pd.Series:
    """pandas fails on an open end, such as Java's largest time, if it is in a zone or is one of Arrow's dates."""
    kind = getattr(column.dtype, "pyarrow_dtype", pa.null())
    if pa.types.is_date32(kind):
        days = pa.array(column).cast(pa.int32()).to_pandas().clip(OPEN_START // DAY, OPEN_END // DAY)
        return pa.array(days, pa.int32()).cast(kind).to_pandas()
    if pa.types.is_timestamp(kind):
        return pa.array(column).cast(pa.timestamp(kind.unit)).to_pandas()
    return column.dt.tz_convert("UTC") if isinstance(column.dtype, pd.DatetimeTZDtype) else column


def _typed(column: pd.Series, encoding: str) -> tuple[pd.Series, str]:
    if pd.api.types.is_timedelta64_dtype(column):
        return column.dt.total_seconds(), "double"
    if pd.api.types.is_float_dtype(column):
        single = str(column.dtype).lower().startswith(("float32", "float["))
        numbers = column.to_numpy(np.float32 if single else np.float64, na_value=np.nan)
        return pd.Series(numbers), "float" if single else "double"
    if pd.api.types.is_signed_integer_dtype(column) and not column.hasnans:
        return column.astype(np.int64), "bigint"
    values = _printable(column).astype(object)
    if pd.api.types.infer_dtype(values) == "bytes":
        with suppress(UnicodeDecodeError):  # Then it is no text, but a picture or a hash.
            values = values.str.decode(encoding)
    if any(
        issubclass(kind, list | dict | set | tuple | bytes | bytearray | np.ndarray) for kind in set(map(type, values))
    ):
        return pd.Series([None] * len(column), dtype=object), "binary"  # Left out, with a warning, like Spark's own.
    texts = [None if absent else str(value) for value, absent in zip(values, values.isna(), strict=True)]
    return pd.Series(texts, dtype=object), "string"
