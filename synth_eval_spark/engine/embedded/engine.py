"""The engine's interface, as Sail meets it."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import Column, DataFrame, DataFrameWriter
from pyspark.sql import functions as F
from pyspark.sql.types import DecimalType

from synth_eval_spark.engine.embedded.budget import threads
from synth_eval_spark.engine.embedded.joining import join_parquet, join_text
from synth_eval_spark.engine.embedded.session import require_plain_name, scratch_folder
from synth_eval_spark.engine.interface import Engine
from synth_eval_spark.engine.limits import memory_limit
from synth_eval_spark.errors import InputError
from synth_eval_spark.threads import uninterrupted

# Sail groups one column at a time three times as fast as all at once, but takes longer to plan it.
LEAST_ROWS_BY_COLUMN = 500_000
_ROWS_IN_A_GROUP = 2**16  # Threads share a Parquet file by its row groups.


class EmbeddedEngine(Engine):
    name = "embedded"
    title = "The embedded engine"
    has_delta = False
    has_workers = False
    is_on_this_machine = True
    hands_over_by_the_row = False
    sorts_for_kernels = False

    def from_pandas(self, table: pd.DataFrame, types: dict[str, str]) -> DataFrame:
        # The rows would otherwise travel inside every query, and a query can't be over 128 MB.
        file = scratch_folder(self.spark) / "rows.parquet"
        columns = {name: pa.array(table[name], "int64" if kind == "bigint" else kind) for name, kind in types.items()}
        try:
            pq.write_table(pa.table(columns), file, _ROWS_IN_A_GROUP, store_schema=False)
        except OSError as error:
            raise InputError(f"The temporary folder has no room for a copy of the table ({error.strerror}).") from None
        return self.spark.read.parquet(str(file))

    def expression(self, frame: DataFrame, sql: str) -> Column:
        from synth_eval_spark.engine.embedded.dialect import for_sail  # It loads sqlglot.

        last = f"`{frame.columns[-1].replace('`', '``')}`"
        try:
            return F.expr(for_sail(sql, partial(_type_of, frame), last))
        except InputError as error:
            raise InputError(f"{sql!r} can't be used: {error}.") from None

    def keep(self, frame: DataFrame, until: ExitStack, in_order: bool = False) -> DataFrame:
        if in_order:  # Sail has no cache, and its files don't keep the order of rows.
            return frame
        folder = str(scratch_folder(self.spark) / "kept")
        # It stays until the engine stops. Sail reads missing files as no rows, so a mistake would go unnoticed.
        frame.write.option("compression", "snappy").parquet(folder)
        return self.spark.read.schema(frame.schema).parquet(folder)

    def folder_for_kernels(self) -> Path:
        return scratch_folder(self.spark)

    def in_groups(self, frame: DataFrame, tasks: int, order: Sequence[str]) -> DataFrame:
        from synth_eval_spark.engine.embedded.shuffle import through_files  # It runs a kernel, which needs this module.

        return through_files(frame, tasks, order)

    def counts_by_column(self, rows: int) -> bool:
        return rows >= LEAST_ROWS_BY_COLUMN

    def cores(self) -> int:
        return threads()

    def duration_in_seconds(self, sql: str) -> str:
        # Sail's own cast gives seconds for some durations and microseconds for others.
        return f"unix_micros(timestamp_micros(0) + {sql}) / 1e6"

    def duration_for_json(self, sql: str) -> str:
        return self.duration_in_seconds(sql)

    def require_writable(self, path: Path | None, kind: str | None) -> None:
        if kind == "orc":
            raise InputError(f"The embedded engine can't write ORC. Name a .csv or .parquet file, not {path}.")
        if path:
            require_plain_name(path.absolute(), "Name another place, or use engine spark.")

    def writer(self, frame: DataFrame, kind: str, options: dict[str, str]) -> DataFrameWriter:
        return frame.write.format(kind).options(**options)

    def write_one_file(self, frame: DataFrame, kind: str, options: dict[str, str], folder: Path, scheme: str) -> Path:
        plain = {name: value for name, value in options.items() if name != "compression"}
        uninterrupted(lambda: self.writer(frame.repartition(1), kind, plain).save(f"{scheme}{folder}/parts"))
        parts, whole = sorted((folder / "parts").glob("[!._]*")), folder / "whole"
        if kind == "parquet":
            join_parquet(parts, whole)
        else:
            header_lines = 1 + "".join(frame.columns).count("\n") if kind == "csv" else 0
            join_text(parts, whole, header_lines, options.get("compression", "").replace("bzip2", "bz2") or None)
        return whole

    def explain(self, error_text: str, missing_module: str | None) -> str | None:
        if missing_module:  # Its Python is this one, so the module is there.
            return f"The embedded engine could not load {missing_module}. {memory_limit()}" if memory_limit() else None
        if "for the total memory pool" in error_text or "Resources exhausted" in error_text:
            return "The embedded engine needs more memory than is free for these tables. Use engine spark."
        if "StatusCode.UNAVAILABLE" in error_text:
            fix = memory_limit() or "Use engine spark for these tables."
            return f"The embedded engine stopped, perhaps for lack of memory. {fix}"
        return None


def _type_of(frame: DataFrame, sql: str) -> str:
    found = frame.select(F.expr(sql)).schema[0].dataType
    return found.simpleString() if isinstance(found, DecimalType) else found.typeName()
