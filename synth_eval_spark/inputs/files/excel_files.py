"""Small .xlsx extracts, read on the driver."""

import re
import warnings
import zlib
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import pandas as pd
from pyspark.sql import SparkSession

from synth_eval_spark.config.reader import ReaderOptions
from synth_eval_spark.engine.table import Content
from synth_eval_spark.errors import InputError, listed, suggest
from synth_eval_spark.inputs.files.headers import KnownNames
from synth_eval_spark.inputs.files.layout import R_MISSING, TOTAL, Row, find_layout, totals_row
from synth_eval_spark.inputs.pandas_frames import from_pandas

MOST_ROWS = 200_000
MOST_BYTES = 30 * 2**20
_HEAD_ROWS = 150


def read_excel(spark: SparkSession, path: Path, reader: ReaderOptions, name: str, known: KnownNames) -> Content:
    if path.stat().st_size > MOST_BYTES:
        raise _too_large(path)
    option = f"`readers.{name}.sheet`"
    rows = _read_rows(path, reader.sheet, option)
    layout = find_layout(rows[:_HEAD_ROWS], reader.header_row, str(path), f"`readers.{name}.header_row`", known)
    data = [[row[place] if place < len(row) else "" for place in layout.names] for row in rows[layout.first_data :]]
    empty = [place for column, place in enumerate(layout.names) if not any(row[column] for row in data)]
    if empty and any(
        row[place].startswith("=") for row in _read_rows(path, reader.sheet, option, formulas=True) for place in empty
    ):
        raise InputError(
            f"{path} has a column of formulas without their results. Open it in a spreadsheet and save it."
        )
    data = [row for row in data if any(row) and (layout.may_be_data or row != list(layout.names.values()))]
    if [place for place, row in enumerate(data, 1) if re.match(TOTAL, row[0])] == [len(data)]:
        raise totals_row(str(path))
    numbers = [column for column, place in enumerate(layout.names) if place in layout.quantities]
    content = from_pandas(spark, pd.DataFrame(data, columns=list(layout.names.values()), dtype=object))
    return replace(content, na_in_numbers=any(row[column] == R_MISSING for row in data for column in numbers))


def _read_rows(path: Path, sheet: str | None, option: str, formulas: bool = False) -> list[Row]:
    from openpyxl import load_workbook

    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # Its warnings can quote a cell.
            book = load_workbook(file, read_only=True, data_only=not formulas)
            sheets = {each.title: each for each in book.worksheets}
            for each in sheets.values():
                each.reset_dimensions()  # Some programs record a size that is too small.
            if sheet is not None and sheet not in sheets:
                raise InputError(f"{path} has no sheet {sheet!r}. {suggest(sheet, sheets)}")
            rows = _rows(sheets[sheet or _only_table(sheets, path, option)], MOST_ROWS + _HEAD_ROWS)
    except (BadZipFile, KeyError, OSError, ValueError, SyntaxError, zlib.error):
        raise InputError(
            f"{path} is empty, damaged, locked by a password or not .xlsx. Save it again as .xlsx."
        ) from None
    if sum(map(any, rows)) > MOST_ROWS + 1 or (len(rows) == MOST_ROWS + _HEAD_ROWS and any(rows[-1])):
        raise _too_large(path)
    return rows


def _rows(sheet: Any, most: int) -> list[Row]:
    rows = [list(map(_text, row)) for row in islice(sheet.iter_rows(values_only=True), most)]
    width = max(map(len, rows), default=0)
    return [row + [""] * (width - len(row)) for row in rows]


def _text(value: object) -> str:
    # The number 1.234 is written 1.2340, so that its point can't be taken for a thousands separator.
    return (
        ""
        if value is None
        else re.sub(r"\.\d{3}$", r"\g<0>0", str(value))
        if isinstance(value, float)
        else str(value).strip()
    )


def _only_table(sheets: dict[str, Any], path: Path, option: str) -> str:
    """The one sheet that holds a table. Sheets of notes, with one column or few rows, are passed over."""
    filled = {title: [sum(map(bool, row)) for row in _rows(sheet, _HEAD_ROWS)] for title, sheet in sheets.items()}
    tables = [title for title, cells in filled.items() if sum(count > 1 for count in cells) > 2]
    tables = tables or [title for title, cells in filled.items() if any(cells)] or list(sheets)[:1]
    if len(tables) > 1:
        raise InputError(f"{path} has several sheets that could be the table: {listed(tables)}. Name one as {option}.")
    return tables[0]


def _too_large(path: Path) -> InputError:
    limit = f"{MOST_ROWS:,} rows and {MOST_BYTES // 2**20} MB"
    return InputError(f"{path} is past the limit for a workbook, {limit}. Save it as CSV or Parquet.")
