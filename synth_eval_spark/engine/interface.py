"""All that Spark and the embedded engine do in different ways. For the rest, both speak the DataFrame API."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import ClassVar, Literal

import pandas as pd
from pyspark.sql import Column, DataFrame, DataFrameWriter, SparkSession


class NotKept(Exception):
    """The platform refuses to keep frames, as serverless compute does."""


class Engine(ABC):
    """`engine_of` gives a session's. Code that needs a new difference adds it here, and never asks which it has."""

    name: ClassVar[Literal["spark", "embedded"]]  # As a result records it.
    title: ClassVar[str]  # As a message starts with it.
    has_delta: ClassVar[bool]
    has_workers: ClassVar[bool]  # Python processes that do nothing but run kernels.
    is_on_this_machine: ClassVar[bool]  # For certain, so that a path means to it what it means to Python.
    hands_over_by_the_row: ClassVar[bool]  # So each field that goes to a kernel has a cost, and few are best.
    sorts_for_kernels: ClassVar[bool]  # Or else it drops a sort whose only reader is a kernel.

    def __init__(self, spark: SparkSession) -> None:
        self.spark = spark

    @abstractmethod
    def from_pandas(self, table: pd.DataFrame, types: dict[str, str]) -> DataFrame:
        """`types` has each column's SQL type."""

    @abstractmethod
    def expression(self, frame: DataFrame, sql: str) -> Column:
        """A user's SQL on the columns of `frame`, with the meaning that it has in Spark."""

    @abstractmethod
    def keep(self, frame: DataFrame, until: ExitStack, in_order: bool = False) -> DataFrame:
        """Keep a costly frame on disk, or raise `NotKept`. Only the frame that is returned is kept."""

    @abstractmethod
    def folder_for_kernels(self) -> Path | None:
        """A new one that every kernel can reach, if there can be one. Bytes then need not pass through the engine."""

    @abstractmethod
    def in_groups(self, frame: DataFrame, tasks: int, order: Sequence[str]) -> DataFrame:
        """For kernels: the rows that agree on the first column of `order` come together, sorted by the others."""

    @abstractmethod
    def cores(self) -> int:
        """How many tasks can run at once just now. No score may depend on it."""

    @abstractmethod
    def counts_by_column(self, rows: int) -> bool:
        """Whether the values of a table this long are counted sooner a column at a time than all at once."""

    @abstractmethod
    def duration_in_seconds(self, sql: str) -> str:
        """From the SQL of a duration to that of a double."""

    @abstractmethod
    def duration_for_json(self, sql: str) -> str:
        """From the SQL of a duration to that of something that `to_json` writes in full."""

    @abstractmethod
    def require_writable(self, path: Path | None, kind: str | None) -> None:
        """Refuse a local path, or a format, that the engine can't write."""

    @abstractmethod
    def writer(self, frame: DataFrame, kind: str, options: dict[str, str]) -> DataFrameWriter:
        """One that loses no digit of a time."""

    @abstractmethod
    def write_one_file(self, frame: DataFrame, kind: str, options: dict[str, str], folder: Path, scheme: str) -> Path:
        """Write all the rows to one file in an empty local folder, which the engine reaches with `scheme`."""

    @abstractmethod
    def explain(self, error_text: str, missing_module: str | None) -> str | None:
        """The cause and the fix, for a failure that is the engine's own. It never quotes the error."""
