"""Delimited text. Spark reads it, every column as text; the driver sees only the first lines, to learn the layout."""

import csv
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, replace

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import Row as SparkRow
from pyspark.sql import functions as F

from synth_eval_spark.config.reader import ReaderOptions
from synth_eval_spark.engine.embedded.session import is_embedded
from synth_eval_spark.engine.keeping import keep
from synth_eval_spark.engine.table import Content, slot_names
from synth_eval_spark.errors import InputError
from synth_eval_spark.inputs.files.headers import KnownNames
from synth_eval_spark.inputs.files.layout import R_MISSING, TOTAL, Layout, Row, find_layout, totals_row
from synth_eval_spark.inputs.files.parts import part_name
from synth_eval_spark.inputs.files.staging_csv import Dialect, delimited, first_lines
from synth_eval_spark.inputs.paths.listing import file_reader, must_recurse
from synth_eval_spark.inputs.paths.locations import Location

_HEAD_LINES = 150
_SEPARATORS = ",;\t|"
_UNDECODED = "\ufffd"
_BOM = "\ufeff"
_BETWEEN = "\x1f"


@dataclass(frozen=True)
class _Source:
    spark: SparkSession
    location: Location
    recurse: bool
    encoding: str
    option: str  # The start of the name of this table's reader options.
    kept: ExitStack | None

    def read(self, slots: list[str], **options: str | bool) -> DataFrame:
        """The files' rows, each with its `_file`. `ragged` is set for a row with the wrong number of fields."""
        upper_half = bytes(range(128, 256)).decode(self.encoding, errors="replace")
        # Spark 4 knows few encodings. So a one-byte encoding is read as Latin-1, which keeps every byte, and
        # translated.
        one_byte = len(upper_half) == 128 and self.encoding != "utf-8"
        frame = (
            file_reader(self.spark, self.recurse)
            .schema(", ".join(f"{name} string" for name in [*slots, "ragged"]))
            .options(encoding="iso-8859-1" if one_byte else self.encoding, columnNameOfCorruptRecord="ragged")
            .options(**options)
            .csv(self.location.for_reader)
        )
        latin = bytes(range(128, 256)).decode("latin-1")
        cells = [F.translate(slot, latin, upper_half).alias(slot) if one_byte else F.col(slot) for slot in slots]
        others = [name for name in frame.columns if name not in slots]
        return frame.select(*cells, *others, F.col("_metadata.file_path").alias("_file"))

    def first_lines(self) -> tuple[str, list[str]]:
        """Only of the first file, whose path comes with them: another part's header would pass for data."""
        if is_embedded(self.spark):
            return first_lines(self.location, self.encoding, _HEAD_LINES)
        lines = self.read(["line"], sep="\x01", quote="\0", escape="\0", multiLine=True).limit(_HEAD_LINES).collect()
        file = lines[0]["_file"] if lines else ""
        return file, [line.line or "" for line in lines if line["_file"] == file]

    def cells(self, slots: list[str], separator: str, escape: str, whole: bool) -> DataFrame:
        if is_embedded(self.spark):
            return delimited(self.spark, self.location, self.encoding, slots, Dialect(separator, escape, whole))
        trim = {"ignoreLeadingWhiteSpace": True, "ignoreTrailingWhiteSpace": True}
        parsed = self.read(slots, sep=separator, escape=escape, multiLine=whole, **trim)
        return keep(parsed, self.kept) if self.kept else parsed

    def undecodable(self, file: str, row: int) -> InputError:
        return InputError(
            f"Row {row} of {self.place(file)} has bytes that are not {self.encoding}. Name the file's encoding as "
            f"`{self.option}.encoding` (Windows programs often use cp1252 or utf-16), or save it as UTF-8."
        )

    def place(self, file: str) -> str:
        return part_name(file, self.location)


@dataclass(frozen=True)
class _Shape:
    separator: str
    escape: str
    width: int
    layout: Layout
    not_data: list[str]  # The title, header and units rows, each with its cells joined.


def read_csv(
    spark: SparkSession, location: Location, reader: ReaderOptions, name: str, known: KnownNames, kept: ExitStack | None
) -> Content:
    source = _Source(spark, location, must_recurse(spark, location), reader.encoding, f"readers.{name}", kept)
    shape = _find_shape(source, _head(source), reader, known)
    # Line by line, a file splits across tasks. Only quoted line breaks, which then look ragged, need it read whole.
    whole = shape.width == 1 or reader.encoding.startswith(("utf-16", "utf-32"))
    rows = _rows(source, shape, whole)
    files = _inspect(rows, shape)
    if not whole and any(file.ragged for file in files):
        rows = _rows(source, shape, whole=True)
        files = _inspect(rows, shape)
    _refuse_faults(source, shape, files)
    slots = slot_names(shape.width)
    own = (*slots, "ragged", "_file", "_row", "_joined", "_is_data")
    partitions = [name for name in rows.columns if name not in own]
    data = rows.where("_is_data").select(
        *(slots[place] for place in shape.layout.names), *(rows[p] for p in partitions)
    )
    names = [*shape.layout.names.values(), *partitions]
    return Content(
        data.toDF(*slot_names(len(names))),
        names,
        rows=sum(file.data for file in files),
        separator=shape.separator,
        na_in_numbers=any(file.na_in_numbers for file in files),
    )


def _head(source: _Source) -> list[str]:
    file, lines = source.first_lines()
    for row, line in enumerate(lines, 1):
        if _UNDECODED in line or (row == 1 and "\0" in line):
            raise source.undecodable(file, row)
    return [line.removeprefix(_BOM).rstrip("\r").replace("\r", "\n") for line in lines]


def _find_shape(source: _Source, head: list[str], reader: ReaderOptions, known: KnownNames) -> _Shape:
    lines = [f"{line}\n" for text in head for line in text.split("\n")][:_HEAD_LINES]
    # Spark writes a quote inside a value as \", and everyone else as "".
    escape = reader.escape or (
        "\\" if any('\\"' in line and '""' not in line.replace('\\"', "") for line in lines) else '"'
    )
    separator = reader.separator or max(_SEPARATORS, key=lambda each: _regularity(_split(lines, each, escape)))
    rows = _split(lines, separator, escape)
    layout = find_layout(rows, reader.header_row, source.location.text, f"`{source.option}.header_row`", known)
    widths = Counter(len(row) for row in rows[layout.first_data :] if any(row))
    # An empty column at the end may be on the header, on the data or on both.
    width = max([max(layout.names) + 1, *(width for width, _ in widths.most_common(1))])
    return _Shape(
        separator,
        escape,
        width,
        layout,
        [_BETWEEN.join(filter(None, row[:width])) for row in rows[: layout.first_data]],
    )


def _split(lines: list[str], separator: str, escape: str) -> list[Row]:
    csv.field_size_limit(2**31 - 1)
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, escapechar=None if escape == '"' else escape)
    return [[cell.strip() for cell in row] for row in rows]


def _regularity(rows: list[Row]) -> tuple[bool, int, int]:
    """The right separator splits the most rows, the header among them, into one number of cells."""
    width, count = next(iter(Counter(len(row) for row in rows if any(row)).most_common(1)), (0, 0))
    return width > 1, count, width


def _rows(source: _Source, shape: _Shape, whole: bool) -> DataFrame:
    slots = slot_names(shape.width)
    frame = source.cells(slots, shape.separator, shape.escape, whole)
    joined = F.concat_ws(_BETWEEN, *slots)
    return frame.withColumns({"_joined": joined, "_is_data": ~joined.isin(_with_bom_too(["", *shape.not_data]))})


def _with_bom_too(rows: list[str]) -> list[str]:
    return rows + [_BOM + row for row in rows]


def _faults(shape: _Shape) -> dict[str, Column]:
    slots = slot_names(shape.width)
    unnamed = [slots[place] for place in range(min(shape.layout.names), shape.width) if place not in shape.layout.names]
    ragged = F.col("ragged").isNotNull() | (F.concat_ws("", *unnamed) != "") if unnamed else F.col("ragged").isNotNull()
    return {"undecodable": F.col("_joined").contains(_UNDECODED), "ragged": F.col("_is_data") & ragged}


def _inspect(rows: DataFrame, shape: _Shape) -> list[SparkRow]:
    """For each file, counts of what it holds."""
    slots = slot_names(shape.width)
    first_named = next(place for place, name in shape.layout.names.items() if name)
    is_total = F.col(slots[first_named]).rlike(TOTAL) & F.col("_is_data")
    counted = _faults(shape) | {
        "data": F.col("_is_data"),
        "headers": F.col("_joined").isin(_with_bom_too([shape.not_data[shape.layout.header]])),
        "last_skipped": F.col("_joined") == shape.not_data[-1],
        "totals": is_total,
        "na_in_numbers": F.col("_is_data")
        & F.lit(R_MISSING).isin([F.col(slots[each]) for each in shape.layout.quantities]),
    }
    return (
        _numbered(rows)
        .groupBy("_file")
        .agg(
            *(F.count_if(test).alias(name) for name, test in counted.items()),
            (F.max(F.when(is_total, F.col("_row"))) == F.max(F.when(F.col("_is_data"), F.col("_row")))).alias("ends"),
        )
        .orderBy("_file")
        .collect()
    )


def _numbered(rows: DataFrame) -> DataFrame:
    return rows if is_embedded(rows.sparkSession) else rows.withColumn("_row", F.monotonically_increasing_id())


def _refuse_faults(source: _Source, shape: _Shape, files: list[SparkRow]) -> None:
    for file in files:
        name = file["_file"]
        if file.undecodable:
            raise source.undecodable(name, _first_row(source, shape, name, "undecodable"))
        if file.data and not file.headers:
            raise InputError(
                f"{source.place(name)} lacks the header that the other parts have, or has its columns in another "
                "order. Give every part the same header row."
            )
        if file.ragged:
            raise InputError(
                f"Row {_first_row(source, shape, name, 'ragged')} of {source.place(name)} (empty lines not counted) "
                f"does not have the header's {max(shape.layout.names) + 1} fields, split at {shape.separator!r}. Mend "
                f"the row, quote values that hold the separator, or set `{source.option}.separator`, "
                f"`{source.option}.escape` or `{source.option}.header_row`."
            )
        if file.last_skipped > 1 and shape.layout.may_be_data:
            raise InputError(
                f"Rows of {source.place(name)} equal its header, or its row of units, so they can't be told from "
                "people. Give the columns names that are words and that no row has, in one row."
            )
        if file.totals == 1 and file.ends:
            raise totals_row(source.place(name))


def _first_row(source: _Source, shape: _Shape, file: str, fault: str) -> int:
    """The number of the first row with this fault. A file read whole is one partition, so its ids are consecutive."""
    rows = _numbered(_rows(replace(source, kept=None), shape, whole=True))
    found = rows.where(F.col("_file") == file).agg(F.min(F.when(_faults(shape)[fault], F.col("_row"))) - F.min("_row"))
    return int(found.collect()[0][0] or 0) + 1
