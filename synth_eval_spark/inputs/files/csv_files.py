"""Delimited text, every column as text. The first lines give the layout, and `csv_kernel` then reads every row."""

import csv
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import islice

from pyspark.sql import SparkSession

from synth_eval_spark.config.reader import ReaderOptions
from synth_eval_spark.engine.table import Content
from synth_eval_spark.errors import InputError
from synth_eval_spark.inputs.files.csv_kernel import MOST_QUOTED_CHARACTERS, Dialect, Shape, joined, parse_csv
from synth_eval_spark.inputs.files.headers import HEAD_ROWS, KnownNames
from synth_eval_spark.inputs.files.layout import Row, find_layout, totals_row
from synth_eval_spark.inputs.files.parts import part_name
from synth_eval_spark.inputs.files.text_files import TextFiles, first_fault, text_files
from synth_eval_spark.inputs.files.text_kernel import MOST_LINE_BYTES, Fault, Tally, checked
from synth_eval_spark.inputs.paths.locations import Location

_SEPARATORS = ",;\t|"
_FAULTS = {
    "encoding": (
        "has bytes that are not {encoding}. Name the file's encoding as `{option}.encoding` (Windows programs often "
        "use cp1252 or utf-16, which without a byte order mark is utf-16-le), or save it as UTF-8."
    ),
    "long": f"is past the limit for a line, {MOST_LINE_BYTES // 2**20} MB. End each row with a line feed.",
    "unclosed": (
        f"has a quote that is not closed, or not within {MOST_QUOTED_CHARACTERS:,} characters. Close it, or set "
        "`{option}.escape`."
    ),
    "stray": (
        "has a quote that is not closed, or that stands alone inside a quoted value. Close or double it, or set "
        "`{option}.separator` or `{option}.escape`."
    ),
    "ragged": (
        "does not have the header's {fields} fields, split at {separator!r}. Mend the row, quote values that hold the "
        "separator, or set `{option}.separator`, `{option}.escape` or `{option}.header_row`."
    ),
}


@dataclass(frozen=True)
class _Source:
    location: Location
    reader: ReaderOptions
    option: str  # The start of the name of this table's reader options.

    def refusal(self, fault: str, row: int, file: str, **details: object) -> InputError:
        problem = _FAULTS[fault].format(encoding=self.reader.encoding, option=self.option, **details)
        return InputError(f"Row {row} of {part_name(file, self.location)} (empty lines not counted) {problem}")


def read_csv(
    spark: SparkSession, location: Location, reader: ReaderOptions, name: str, known: KnownNames, kept: ExitStack | None
) -> Content:
    source, files = _Source(location, reader, f"readers.{name}"), text_files(spark, location, reader.encoding)
    shape = _find_shape(source, files.largest, _head(source, files), known)
    frame, tallies = files.parse(partial(parse_csv, shape), len(shape.layout.names), kept)
    counts = sum((_checked_counts(source, shape, file, blocks) for file, blocks in tallies.items()), Counter[str]())
    return Content(
        frame,
        [*shape.layout.names.values(), *files.folder_columns],
        rows=counts["data"],
        separator=shape.dialect.separator,
        na_in_numbers=bool(counts["na_in_numbers"]),
    )


def _head(source: _Source, files: TextFiles) -> list[str]:
    lines: list[str] = []
    try:
        lines.extend(islice((line for line in checked(files.head()) if line.strip("\r\n")), HEAD_ROWS))
    except Fault as fault:
        raise source.refusal(str(fault), len(lines) + 1, files.largest) from None
    if lines and "\0" in lines[0]:  # It decodes, but is no text, and would give garbled names and values in silence.
        raise source.refusal("encoding", 1, files.largest)
    return lines


def _find_shape(source: _Source, file: str, lines: list[str], known: KnownNames) -> Shape:
    dialect, records = _find_dialect(source.reader, lines), list[str]()
    try:
        records.extend(dialect.records(iter(lines)))
    except Fault as fault:
        if str(fault) != "unclosed" or not records:  # A quoted value may well go on past the first lines.
            raise source.refusal(str(fault), len(records) + 1, file) from None
    written = list(dialect.split(records))
    rows = [[cell.strip() for cell in row] for row in written]
    layout = find_layout(rows, source.reader.header_row, source.location.text, f"`{source.option}.header_row`", known)
    widths = Counter(len(row) for row in rows[layout.first_data :] if any(row))
    # An empty column at the end may be on the header, on the data or on both.
    width = max([max(layout.names) + 1, *(width for width, _ in widths.most_common(1))])
    return Shape(dialect, width, layout, list(map(joined, written[: layout.first_data])))


def _find_dialect(reader: ReaderOptions, lines: list[str]) -> Dialect:
    dialects = [
        Dialect(reader.separator or _find_separator(lines, escape), escape)
        for escape in ([reader.escape] if reader.escape else _likely_escapes(lines))
    ]
    return next((each for each in dialects if _has_sound_quotes(each, lines)), dialects[0])


def _likely_escapes(lines: list[str]) -> list[str]:
    r"""The likelier is first. Spark writes a quote inside a value as \", but "C:\data\" ends in that too."""
    rests = [line.replace('\\"', "") for line in lines if '\\"' in line]
    if not rests:
        return ['"']
    return ['"', "\\"] if all('""' in rest for rest in rests) else ["\\", '"']


def _has_sound_quotes(dialect: Dialect, lines: list[str]) -> bool:
    try:
        list(dialect.records(iter(lines)))
    except Fault:
        return False
    return True


def _find_separator(lines: list[str], escape: str) -> str:
    return max(_SEPARATORS, key=lambda each: _regularity(_roughly_split(lines, each, escape)))


def _roughly_split(lines: list[str], separator: str, escape: str) -> list[Row]:
    """Only to compare separators, most of which leave quotes astray."""
    csv.field_size_limit(2**31 - 1)
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, escapechar=None if escape == '"' else escape)
    return [[cell.strip() for cell in row] for row in rows]


def _regularity(rows: list[Row]) -> tuple[bool, int, int]:
    """The right separator splits the most rows, the header among them, into one number of cells."""
    width, count = next(iter(Counter(len(row) for row in rows if any(row)).most_common(1)), (0, 0))
    return width > 1, count, width


def _checked_counts(source: _Source, shape: Shape, file: str, blocks: list[Tally]) -> Counter[str]:
    """What one file holds, unless it is refused."""
    counts = sum((Counter(block.counts) for block in blocks), Counter[str]())
    (fault, row), place = first_fault(blocks), part_name(file, source.location)
    if fault in (None, "ragged") and counts["data"] and not counts["headers"]:
        raise InputError(
            f"{place} lacks the header that the other parts have, or has its columns in another order. Give every "
            "part the same header row."
        )
    if fault:
        raise source.refusal(fault, row, file, fields=max(shape.layout.names) + 1, separator=shape.dialect.separator)
    if counts["last_skipped"] > 1 and shape.layout.may_be_data:
        raise InputError(
            f"Rows of {place} equal its header, or its row of units, so they can't be told from people. Give the "
            "columns names that are words and that no row has, in one row."
        )
    if counts["totals"] == 1 and [block for block in blocks if block.counts.get("data")][-1].counts["ends_in_a_total"]:
        raise totals_row(place)
    return counts
