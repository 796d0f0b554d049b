"""Delimited text for the embedded engine. It gives Spark's cells, or refuses quotes that Spark would guess at."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, SparkSession

from synth_eval_spark.errors import InputError
from synth_eval_spark.inputs.files.parts import part_name
from synth_eval_spark.inputs.files.staging import Columns, files_of, in_batches, opened, reading, staged
from synth_eval_spark.inputs.paths.locations import Location

_BLANKS = "".join(map(chr, range(33)))  # What Spark trims from a cell.


class Dialect(NamedTuple):
    separator: str
    escape: str
    whole: bool  # Whether a quoted value may span lines.


def first_lines(location: Location, encoding: str, most: int) -> tuple[str, list[str]]:
    """The first file, and those of its lines that are not empty."""
    for file in files_of(location):
        with reading(location), opened(file, encoding) as text:
            return quote(str(file)), list(islice(filter(None, (line.rstrip("\r\n") for line in text)), most))
    return "", []


def delimited(
    spark: SparkSession, location: Location, encoding: str, slots: Sequence[str], dialect: Dialect
) -> DataFrame:
    """Each row's cells, its `_file` and its `_row`. `ragged` is set for a row with the wrong number of cells."""

    def read(file: Path) -> Iterator[Columns]:
        before, place = 0, part_name(quote(str(file)), location)
        with opened(file, encoding) as text:
            for rows in in_batches(filter(None, _split(text, dialect, len(slots), place)), len(slots)):
                cells = (pc.utf8_trim(pa.array(column, pa.string()), _BLANKS) for column in zip_longest(*rows))
                columns = {slot: pc.if_else(pc.equal(own, ""), None, own) for slot, own in zip(slots, cells)}  # noqa: B905
                is_ragged = pc.not_equal(pa.array(map(len, rows), pa.int64()), len(slots))
                yield columns | {
                    "ragged": pc.if_else(is_ragged, "", None),
                    "_file": pa.repeat(quote(str(file)), len(rows)),
                    "_row": pa.array(range(before, before + len(rows))),
                }
                before += len(rows)

    texts = [(name, pa.string()) for name in (*slots, "ragged", "_file")]
    return staged(spark, location, pa.schema([*texts, ("_row", pa.int64())]), read)


def _split(lines: Iterable[str], dialect: Dialect, width: int, place: str) -> Iterator[list[str]]:
    split = partial(csv.reader, delimiter=dialect.separator, skipinitialspace=True)
    lines = _in_plain_quotes(lines, dialect)
    if dialect.whole:
        rows = split(lines, strict=True)
        try:
            yield from rows
        except csv.Error:
            raise InputError(
                f"At or before line {rows.line_num} of {place}, a quote is not closed, or stands alone inside a quoted "
                "value. Close or double it, or use engine spark, which guesses what was meant."
            ) from None
        return
    for line in (line for line in lines if not line.isspace()):
        try:
            yield next(split([line], strict=True)) if '"' in line else line.split(dialect.separator)
        except csv.Error:  # This makes the row ragged, and so the file is read again, whole.
            yield [*next(split([line])), *[""] * width]


def _in_plain_quotes(lines: Iterable[str], dialect: Dialect) -> Iterator[str]:
    """Python's reader takes no space after a closing quote, and would drop the escapes even from C:\\data."""
    separator, escape = re.escape(dialect.separator), re.escape(dialect.escape)
    pair = re.compile(f'{escape}(["{escape}])')
    inside = '[^"]|""' if dialect.escape == '"' else f'[^"{escape}]|{escape}.'
    quoted = re.compile(f'(?:^|(?<={separator})) *"((?:{inside})*+)" *(?={separator}|\\r|$)')

    def plain(value: re.Match[str]) -> str:
        return '"' + pair.sub(lambda each: each[1].replace('"', '""'), value[1]) + '"'

    sign = '" ' if dialect.escape == '"' else '"'
    return (quoted.sub(plain, line) if sign in line else line for line in lines)
