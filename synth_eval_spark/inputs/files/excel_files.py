"""Small .xlsx extracts, read on the driver."""

import re
import warnings
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import pandas as pd
from pyspark.sql import SparkSession

from synth_eval_spark.config.reader import ReaderOptions
from synth_eval_spark.engine.table import Content
from synth_eval_spark.errors import InputError, listed, suggest
from synth_eval_spark.inputs.files.headers import KnownNames, UnsureHeader
from synth_eval_spark.inputs.files.layout import R_MISSING, TOTAL, Layout, Row, find_layout, totals_row
from synth_eval_spark.inputs.pandas_frames import from_pandas

MOST_ROWS = 200_000
MOST_BYTES = 30 * 2**20
_HEAD_ROWS = 150

_Find = Callable[[list[Row], int | None], Layout]  # From the first rows, and the header's number if it is known.


def read_excel(spark: SparkSession, path: Path, reader: ReaderOptions, name: str, known: KnownNames) -> Content:
    if path.stat().st_size > MOST_BYTES:
        raise _too_large(path)
    option = f"`readers.{name}.sheet`"
    rows = _read_rows(path, reader.sheet, option)
    find = partial(find_layout, source=str(path), option=f"`readers.{name}.header_row`", known=known)
    try:
        layout = find(rows[:_HEAD_ROWS], reader.header_row)
    except UnsureHeader:
        if reader.header_row or not (found := _with_gaps_in_the_header(path, rows[:_HEAD_ROWS], find)):
            raise
        layout = found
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


def _with_gaps_in_the_header(path: Path, rows: list[Row], find: _Find) -> Layout | None:
    """A merged cell has its text in its first column and row, and leaves the others empty.

    Only the first row with several cells can be such a header, since any further down could be a person. Its names
    must pass the usual test, over their own columns.
    """
    top = next((place for place, row in enumerate(rows[:-1]) if sum(map(bool, row)) > 1), None)
    if top is None:
        return None
    upper, lower, *below = rows[top:]
    used = [place for place in range(len(upper)) if any(row[place] for row in rows[top:])]
    if not _names_its_columns(upper, below, find):
        return None
    if not _names_its_columns(lower, below, find):
        return find(rows, top + 1) if 2 * sum(map(bool, upper)) >= len(used) else None
    if not _is_merged_downwards(path, top + 1):  # Then the lower row could be a person.
        return None
    both, group = [], ""
    for above, own in zip(upper, lower, strict=True):
        group = above or group
        both.append(f"{group} {own}".strip() if own and lower.count(own) > 1 else own or above)
    return find([*rows[: top + 1], both, *below], top + 2)


def _is_merged_downwards(path: Path, row: int) -> bool:
    """Whether a cell spans this row and the next. openpyxl tells that only of a workbook that it has loaded whole."""
    merge = re.compile(rf'mergeCell ref="[A-Z]+{row}:[A-Z]+{row + 1}"'.encode())
    with ZipFile(path) as book:
        return any(merge.search(book.read(part)) for part in book.namelist() if part.startswith("xl/worksheets/"))


def _names_its_columns(names: Row, below: list[Row], find: _Find) -> bool:
    named = [place for place, name in enumerate(names) if name]
    with suppress(InputError):
        return find([[row[place] for place in named] for row in (names, *below)], None).header == 0
    return False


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
