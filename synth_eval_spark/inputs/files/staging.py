"""Files for the embedded engine, whose own readers skip files and mend rows that Spark's would not.

Python lists and parses the files into Parquet in the engine's scratch folder. The checks of what they hold are
then the same as on Spark.
"""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, TextIO
from urllib.parse import quote, unquote

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession

from synth_eval_spark.engine.embedded.session import scratch_folder
from synth_eval_spark.engine.limits import shortage
from synth_eval_spark.errors import InputError
from synth_eval_spark.inputs.paths.locations import Location
from synth_eval_spark.inputs.paths.sight import is_shown

Columns = dict[str, pa.Array]

_BATCH_ROWS = 2**16
_BATCH_CELLS = 2**20
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
_WHOLE = re.compile(r"[+-]?[0-9]{1,38}")


def files_of(location: Location) -> dict[Path, dict[str, str | None]]:
    """Each file, with the columns that folders such as year=2020 give its rows."""
    tops = [top for top in location.on_this_machine() if not location.is_pattern() or _is_read(top)]
    with reading(location):
        found = {file: _named_by(file.relative_to(top).parts[:-1]) for top in sorted(tops) for file in _beneath(top)}
    if len({tuple(own) for own in found.values()}) > 1:
        raise InputError(f"The folders in {location.text} do not all name the same columns. Save the table again.")
    return _unpadded(found)


def _is_read(path: Path) -> bool:
    return is_shown(path.name) or (path.name.startswith("_") and "=" in path.name)


def _beneath(path: Path) -> Iterator[Path]:
    """Links are followed. What can't be opened raises, since a part that was skipped could be the one that leaks."""
    if path.is_dir():
        for each in sorted(filter(_is_read, path.iterdir())):
            yield from _beneath(each)
    elif _is_read(path) and path.stat().st_size:
        yield path


def _named_by(folders: Iterable[str]) -> dict[str, str | None]:
    pairs = (map(unquote, folder.split("=", 1)) for folder in folders if "=" in folder)
    return {name: None if value == _NO_VALUE else value for name, value in pairs}


def _unpadded(files: dict[Path, dict[str, str | None]]) -> dict[Path, dict[str, str | None]]:
    """Spark reads month=01 as the number 1, if every folder of that column has a whole number."""
    words = {name for own in files.values() for name, value in own.items() if value and not _WHOLE.fullmatch(value)}
    return {
        file: {name: str(int(value)) if value and name not in words else value for name, value in own.items()}
        for file, own in files.items()
    }


def staged(
    spark: SparkSession, location: Location, schema: pa.Schema, read: Callable[[Path], Iterable[Columns]]
) -> DataFrame:
    """What `read` makes of each file, and then its folders' columns. A column that it leaves out is null."""
    files, target = files_of(location), scratch_folder(spark) / "rows.parquet"
    in_folders = [name for name in next(iter(files.values()), ()) if name not in schema.names]
    whole = pa.schema([*schema, *((name, pa.string()) for name in in_folders)])
    with reading(location), pq.ParquetWriter(target, whole, store_schema=False) as writer:
        for file, folders in files.items():
            for columns in read(file):
                rows = len(next(iter(columns.values())))
                own = columns | {name: pa.repeat(pa.scalar(folders[name], pa.string()), rows) for name in folders}
                arrays = [own.get(each.name, pa.nulls(rows)).cast(each.type) for each in whole]
                writer.write_batch(pa.RecordBatch.from_arrays(arrays, schema=whole))
    return spark.read.parquet(str(target))


def linked(spark: SparkSession, files: Iterable[Path]) -> DataFrame:
    """Parquet files that need no change, under plain names, so that the engine can't miss one."""
    folder = scratch_folder(spark)
    for number, file in enumerate(files):
        (folder / f"{number}.parquet").symlink_to(file)
    return spark.read.parquet(str(folder))


@contextmanager
def reading(location: Location) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, EOFError, UnicodeError, csv.Error) as error:  # Its text may quote a value.
        if cause := shortage(f"{type(error).__name__} {error}"):
            raise InputError(f"Can't copy {location.text} to the temporary folder. {cause}") from None
        raise InputError(
            f"Can't read {location.text} ({type(error).__name__}). Check that its files are whole, and that you may "
            "read them."
        ) from None


def opened(file: Path, encoding: str) -> TextIO:
    return io.TextIOWrapper(pa.input_stream(file), encoding.replace("utf-8", "utf-8-sig"), errors="replace", newline="")


def in_batches(items: Iterable[Any], width: int = 1) -> Iterator[list[Any]]:
    rest = iter(items)
    while batch := list(islice(rest, max(1, min(_BATCH_ROWS, _BATCH_CELLS // width)))):
        yield batch


def lines(spark: SparkSession, location: Location) -> DataFrame:
    """Each line's `value`, its `file`, and its number as `line`."""

    def read(file: Path) -> Iterator[Columns]:
        with opened(file, "utf-8") as text:
            for batch in in_batches(enumerate(text)):
                numbers, values = zip(*batch, strict=True)
                own = {"value": pc.utf8_rtrim(pa.array(values), "\r\n"), "line": pa.array(numbers)}
                yield own | {"file": pa.repeat(quote(str(file)), len(batch))}

    schema = pa.schema([("value", pa.string()), ("file", pa.string()), ("line", pa.int64())])
    return staged(spark, location, schema, read).select(*schema.names)
