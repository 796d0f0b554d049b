"""Where the table is in a grid of text that may also hold a title, an index column or empty margins."""

import re
from dataclasses import dataclass
from itertools import pairwise

from synth_eval_spark.errors import InputError
from synth_eval_spark.inputs.files.headers import KnownNames, UnsureHeader, is_a_header, is_vouched_for

TOTAL = r"(?i)^(grand )?(total|sum)s?:?$"
R_MISSING = "NA"
_INDEX = re.compile(r"(unnamed: ?0(\.\d+)?|__index_level_0__)?", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?\d[-\d.,:/ ]*(e[-+]\d+)?")
_UNIT = re.compile(r"[(\[].*[)\]]|-+|%|[$€£]|years?|days?|[kmc]?[gml]|usd|eur|gbp", re.IGNORECASE)

Row = list[str]


@dataclass(frozen=True)
class Layout:
    header: int  # Its place among the rows.
    first_data: int
    names: dict[int, str]  # By position, for the columns that are kept.
    may_be_data: bool  # A data row could equal the header or units row, so equal rows can't just be dropped.
    quantities: list[int]  # The positions of the columns in which the first rows hold only numbers, dates and NA.


def is_index(name: str) -> bool:
    """Whether this is the name that pandas or R give to an index."""
    return bool(_INDEX.fullmatch(name.strip()))


def find_layout(rows: list[Row], header_row: int | None, source: str, option: str, known: KnownNames = ()) -> Layout:
    """`rows` are the first of the file, trimmed. No message quotes them: a supposed header may be a real person."""
    if not any(map(any, rows)):
        raise InputError(f"{source} is empty. Check that the export finished.")
    header = header_row - 1 if header_row else _find_header(rows, known)
    if header is None or header >= len(rows) or not any(rows[header]):
        raise UnsureHeader(
            f"Can't tell which row of {source} names the columns: a name is missing, or the first "
            "full row could be a person's. "
            f"Add a header row that names every column, or give its number as {option}."
        )
    below = rows[header + 1 :]
    names = {place: name for place, name in enumerate(rows[header]) if name or (place == 0 and 0 in _used(below))}
    if header_row:
        names |= {place: f"column {place + 1}" for place in _used(below) - {0, *names} if place < len(rows[header])}
    has_units = _has_units_row(below)
    may_be_data = has_units or all(map(str.isdigit, filter(None, names.values()))) or _is_common(rows[header], below)
    first_data = header + 1 + has_units
    return Layout(header, first_data, dict(sorted(names.items())), may_be_data, _quantities(rows[first_data:], names))


def _quantities(rows: list[Row], names: dict[int, str]) -> list[int]:
    cells = {place: {row[place] for row in rows if place < len(row)} - {"", R_MISSING, names[place]} for place in names}
    return [place for place, found in cells.items() if found and all(map(_NUMBER.fullmatch, found))]


def _is_common(row: Row, below: list[Row]) -> bool:
    """Whether the first row of a one-column file recurs too often to be a header that joined exports repeat."""
    return len(row) == 1 and below.count(row) > max(len(below) / 10, 5)


def _used(rows: list[Row]) -> set[int]:
    return {place for row in rows for place, cell in enumerate(row) if cell}


def _find_header(rows: list[Row], known: KnownNames) -> int | None:
    """The first row with a name over every column that most rows have, but for an index or a margin at the left."""
    filled = [row for row in rows if any(row)]
    width = sorted(map(len, filled))[(len(filled) - 1) // 2]
    for place, row in enumerate(rows):
        below = rows[place + 1 :]
        needed = {each for each in _used(below) if 0 < each < width}
        if any(row) and needed <= _used([row]):
            return place if is_vouched_for(row, below, known) or not _looks_like_data(row, below) else None
        if len(row) >= width > 2 and 3 * sum(map(bool, row)) >= 2 * width:
            return None  # This is a header with a name missing, and the next full row is a person.
    return None


def _looks_like_data(row: Row, below: list[Row]) -> bool:
    others = [other for other in below if other != row]  # Exports that were joined together repeat the header.
    if _is_common(row, below):
        return True
    numbers = [cell for cell in row if _NUMBER.fullmatch(cell)]
    counts_up = len(numbers) > 1 and all(map(str.isdigit, numbers))
    if numbers and not (counts_up and all(int(b) - int(a) == 1 for a, b in pairwise(numbers))):
        return True  # Names such as 2019, 2020 or 0, 1, 2 are the only numbers usual in a header.
    words = [(place, cell) for place, cell in enumerate(row) if cell and cell not in numbers]
    repeated = sum(any(other[place : place + 1] == [cell] for other in others) for place, cell in words)
    return (bool(words) and repeated * 4 >= len(words)) or not is_a_header(row, others)


def _has_units_row(below: list[Row]) -> bool:
    """Whether the row under the header holds only units, each over numbers."""
    cells = {place: cell for place, cell in enumerate(below[0]) if cell} if below else {}
    numeric = {place for row in below[1:] for place, cell in enumerate(row) if _NUMBER.fullmatch(cell)}
    return bool(cells) and cells.keys() <= numeric and all(_UNIT.fullmatch(cell) for cell in cells.values())


def totals_row(source: str) -> InputError:
    return InputError(f"The last row of {source} is a total, which would be counted as a person. Remove that row.")
