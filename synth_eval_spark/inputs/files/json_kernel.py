"""The one parser of JSON. Values are read as text, so that no digit is lost to a guessed type."""

import json
import re
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from synth_eval_spark.inputs.files.text_kernel import CHUNK_BYTES, MOST_LINE_BYTES, Fault, Tally, in_batches

MOST_DEPTH = 50
KINDS = {str: 1, bool: 1, dict: 2, list: 4, type(None): 0}  # As bits. A number is text by then.
_SPACE = re.compile(r"[ \t\r\n]*")
_TEXT_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"|([\[{])|([\]}])')
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")

Sized = tuple[dict[str, Any], int]  # An object, and the length of its text.


def find_keys(is_array: bool, most_keys: int, lines: Iterator[str], tally: Tally) -> list[list[pa.Array]]:
    """Gives no rows. The tally has each key, in the order written, with the `KINDS` of its values."""
    kinds = tally.counts
    for row, _ in _objects(is_array, lines, tally):
        for name, value in row.items():
            kinds[name] = kinds.get(name, 0) | KINDS[type(value)]
        if len(kinds) > most_keys:
            raise Fault("wide")
    return []


def parse_json(is_array: bool, names: list[str], lines: Iterator[str], tally: Tally) -> Iterator[list[pa.Array]]:
    for rows in in_batches(_objects(is_array, lines, tally), len(names), lambda sized: sized[1]):
        tally.add("data", len(rows))
        yield [pa.array([_as_text(row.get(name)) for row, _ in rows], pa.string()) for name in names]


def _as_text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value)


def _of_pairs(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise Fault("twice")
    return found


_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=_of_pairs)


def _objects(is_array: bool, lines: Iterator[str], tally: Tally) -> Iterator[Sized]:
    return _Array(lines, tally).objects() if is_array else _one_on_each_line(lines, tally)


def _one_on_each_line(lines: Iterator[str], tally: Tally) -> Iterator[Sized]:
    for line in lines:
        if text := line.strip():
            row, end = _decoded(text, 0, MOST_DEPTH)
            if row is None or end < len(text):
                raise Fault("syntax")
            yield row, end
        tally.passed += 1


def _decoded(text: str, start: int, most_depth: int) -> tuple[dict[str, Any] | None, int]:
    """The object that starts here and its end, or None and the place at which the text stops being one."""
    try:
        row, end = _DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        row, end = None, error.pos
    except RecursionError:
        raise Fault("deep") from None
    if text.count("{", start, end) + text.count("[", start, end) > most_depth:
        _refuse_deep(text[start:end], most_depth)
    if row is not None and _SURROGATE.search(text, start, end):
        try:
            json.dumps(row, ensure_ascii=False).encode()
        except UnicodeError:  # Half of a pair, which stands for no character.
            raise Fault("encoding") from None
    return (row, end) if row is None or isinstance(row, dict) else (None, start)


def _refuse_deep(text: str, most_depth: int) -> None:
    depth = 0
    for found in _TEXT_OR_BRACKET.finditer(text):
        depth += bool(found[1]) - bool(found[2])
        if depth > most_depth:
            raise Fault("deep")


class _Array:
    """The objects of one array. It may be larger than memory, so only a window of whole lines is held."""

    def __init__(self, lines: Iterator[str], tally: Tally) -> None:
        self.lines, self.tally, self.text, self.place = lines, tally, "", 0

    def objects(self) -> Iterator[Sized]:
        if not self._next():
            return
        self._take("[")
        if self._next() != "]":
            yield self._object()
            while self._next() == ",":
                self._take(",")
                yield self._object()
        self._take("]")
        if self._next():
            raise Fault("syntax")

    def _object(self) -> Sized:
        self._next()
        row, end = _decoded(self.text, self.place, MOST_DEPTH - 1)
        while row is None:
            if end < len(self.text) or not self._widen():
                raise Fault("syntax")
            row, end = _decoded(self.text, self.place, MOST_DEPTH - 1)
        size = end - self.place
        self._move(end)
        return row, size

    def _take(self, mark: str) -> None:
        if self._next() != mark:
            raise Fault("syntax")
        self.place += 1

    def _next(self) -> str:
        """Go to the next character that is not space. It is empty at the end of the file."""
        while True:
            space = _SPACE.match(self.text, self.place)
            self._move(space.end() if space else self.place)
            if self.place < len(self.text) or not self._widen():
                return self.text[self.place : self.place + 1]

    def _move(self, place: int) -> None:
        self.tally.passed += self.text.count("\n", self.place, place)
        self.place = place

    def _widen(self) -> bool:
        """Drop what has been read, and at least double the rest. False at the end of the file."""
        rest, more, size = self.text[self.place :], [], 0
        if len(rest) > MOST_LINE_BYTES:
            raise Fault("long")
        try:
            while size <= max(len(rest), CHUNK_BYTES) and (line := next(self.lines, None)) is not None:
                more.append(line)
                size += len(line)
        except Fault:
            self.tally.passed += rest.count("\n") + len(more)
            raise
        self.text, self.place = "".join([rest, *more] if rest else more), 0
        return bool(more)
