"""The one parser of delimited text."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synth_eval_spark.inputs.files.layout import R_MISSING, TOTAL, Layout
from synth_eval_spark.inputs.files.text_kernel import Fault, Tally, in_batches

MOST_QUOTED_CHARACTERS = 50 * 10**6  # Or one quote that is not closed would draw the rest of a file into memory.
BLANKS = "".join(map(chr, range(33)))
_BETWEEN = "\x1f"


class Dialect:
    """Quotes are checked first: Python's reader would guess at a stray one, and drop the escape even from C:\\data."""

    def __init__(self, separator: str, escape: str) -> None:
        self.separator, self.escape = separator, escape
        between, mark = re.escape(separator), re.escape(escape)
        blanks = " \t".replace(separator, "")
        inside = '[^"]*+(?:""[^"]*+)*+' if escape == '"' else f'(?:[^"{mark}]++|{mark}.)*+'
        opened = f'[{blanks}]*+"{inside}'
        cell = f'(?:{opened}"[{blanks}]*+|(?![{blanks}]*+")[^{between}\\r\\n]*+)'
        self.row = re.compile(f"(?:{cell}{between})*+(?:{cell}[\\r\\n]*|(?P<open>{opened}))", re.DOTALL)
        self.quoted = re.compile(f'(?:^|(?<={between}))[{blanks}]*+"({inside})"', re.DOTALL)
        self.escaped = re.compile(f'{mark}(["{mark}])')
        self.signs = [f'{blank}"' for blank in blanks] + [escape] * (escape != '"')

    def records(self, lines: Iterator[str]) -> Iterator[str]:
        """The text of each row that is not an empty line, with its quotes as Python's reader takes them."""
        for line in lines:
            if '"' in line:
                record = self._closed(line, lines)
                yield self.quoted.sub(self._plain, record) if any(map(record.__contains__, self.signs)) else record
            elif line[:1] not in "\r\n":
                yield line

    def split(self, records: Iterable[str]) -> Iterator[list[str]]:
        csv.field_size_limit(2**31 - 1)
        return csv.reader(records, delimiter=self.separator)

    def _closed(self, line: str, rest: Iterator[str]) -> str:
        lines, size, found = [line], 0, self.row.fullmatch(line)
        while found and found["open"]:
            following = next(rest, None)
            if following is None or size > MOST_QUOTED_CHARACTERS:
                raise Fault("unclosed")
            lines.append(following)
            size += len(following)
            found = self.row.fullmatch(f'"{following}')
        if not found:
            raise Fault("stray")
        return "".join(lines)

    def _plain(self, value: re.Match[str]) -> str:
        return '"' + self.escaped.sub(lambda pair: pair[1].replace('"', '""'), value[1]) + '"'


def joined(row: list[str]) -> str:
    return _BETWEEN.join(filter(None, (cell.strip(BLANKS) for cell in row)))


@dataclass(frozen=True)
class Shape:
    dialect: Dialect
    width: int
    layout: Layout
    not_data: list[str]  # The title, header and units rows, each `joined`.


def parse_csv(shape: Shape, lines: Iterator[str], tally: Tally) -> Iterator[list[pa.Array]]:
    for records in in_batches(shape.dialect.records(lines), shape.width, len):
        cells, ends = _cells(shape.dialect.split(records))
        filled_ends = np.append(0, np.cumsum(_flags(cells.is_valid())))[ends]
        rows = pc.binary_join(pa.ListArray.from_arrays(pa.array(filled_ends, pa.int32()), cells.drop_null()), _BETWEEN)
        is_data = ~_flags(pc.is_in(rows, pa.array(["", *shape.not_data])))
        ragged = np.flatnonzero(is_data & _is_ragged(shape, ends, cells))
        sound = int(ragged[0]) if len(ragged) else len(records)
        tally.passed += sound
        tally.add("data", is_data[: sound + 1].sum())
        for name, row in (("headers", shape.layout.header), ("last_skipped", -1)):
            tally.add(name, _flags(pc.equal(rows[:sound], shape.not_data[row])).sum())
        if len(ragged):
            raise Fault("ragged")
        if is_data.any():
            columns = {place: cells.take(ends[:-1][is_data] + place) for place in shape.layout.names}
            _count_values(shape.layout, columns, tally)
            yield list(columns.values())


def _cells(rows: Iterable[list[str]]) -> tuple[pa.Array, np.ndarray]:
    """All the cells end to end, trimmed and null if empty, and the bounds of each row among them."""
    cells, ends = list[str](), [0]
    for row in rows:
        cells += row
        ends.append(len(cells))
    trimmed = pc.ascii_trim(pa.array(cells, pa.string()), BLANKS)
    return pc.if_else(pc.equal(trimmed, ""), None, trimmed), np.array(ends)


def _flags(flags: pa.Array) -> np.ndarray:
    return np.asarray(flags.fill_null(False).to_numpy(zero_copy_only=False))


def _is_ragged(shape: Shape, ends: np.ndarray, cells: pa.Array) -> np.ndarray:
    """A row has too many or too few cells, or a value in a column that has no name."""
    is_ragged: np.ndarray = np.diff(ends) != shape.width
    for place in set(range(min(shape.layout.names), shape.width)) - shape.layout.names.keys():
        is_ragged[~is_ragged] = _flags(cells.take(ends[:-1][~is_ragged] + place).is_valid())
    return is_ragged


def _count_values(layout: Layout, columns: dict[int, pa.Array], tally: Tally) -> None:
    first_named = next(place for place, name in layout.names.items() if name)
    is_total = _flags(pc.match_substring_regex(columns[first_named], TOTAL))
    tally.add("totals", is_total.sum())
    tally.counts["ends_in_a_total"] = int(is_total[-1])
    tally.add("na_in_numbers", sum(_flags(pc.equal(columns[place], R_MISSING)).sum() for place in layout.quantities))
