"""From a text file's bytes to its rows. This runs on Spark's executors, and in the driver for the embedded engine."""

import codecs
import io
import json
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import groupby, pairwise
from typing import Any, TypeVar, cast
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

MOST_LINE_BYTES = 200 * 2**20
CHUNK_BYTES = 2**20
TALLY = "_tally"
_BATCH_CHARACTERS = 2**22
_BATCH_CELLS = 2**20

# Bytes that can't be decoded are marked, so that their row can be named. No sound text has half of a pair.
MARKED, _UNDECODED = "synth_eval_marked", "\udfff"
codecs.register_error(MARKED, lambda error: (_UNDECODED, cast(UnicodeDecodeError, error).end))

Item = TypeVar("Item")
Folders = Mapping[str, str | None]  # The columns that folders such as year=2020 give a file's rows.


@dataclass
class Tally:
    """What a parser saw in a file, or in one task's block of it. It stops at the first fault."""

    passed: int = 0  # The rows or lines before the fault, or all of them.
    fault: str | None = None
    counts: dict[str, int] = field(default_factory=dict)

    def add(self, name: str, count: int) -> None:
        self.counts[name] = self.counts.get(name, 0) + int(count)


class Fault(Exception):
    """Holds a word for what is wrong, and never the text that is."""


# From lines to batches of columns of text. It counts in the tally as it goes, and raises a `Fault`.
Parser = Callable[[Iterator[str], Tally], Iterable[list[pa.Array]]]


class _Stream(io.RawIOBase):
    def __init__(self, chunks: Iterable[bytes]) -> None:
        self.chunks, self.rest, self.line_bytes = iter(chunks), memoryview(b""), 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self.rest:
            self.rest = memoryview(next(filter(None, self.chunks), b""))
        taken, self.rest = bytes(self.rest[: len(buffer)]), self.rest[len(buffer) :]
        first, last = taken.find(b"\n"), taken.rfind(b"\n")
        self.line_bytes += len(taken) if first < 0 else first
        if self.line_bytes > MOST_LINE_BYTES:
            raise Fault("long")
        if last >= 0:
            self.line_bytes = len(taken) - last - 1
        buffer[: len(taken)] = taken
        return len(taken)


def checked(lines: Iterable[str]) -> Iterator[str]:
    """Any line may start with a byte order mark, since exports get joined."""
    try:
        for line in lines:
            if _UNDECODED in line:
                raise Fault("encoding")
            if "\ufffd" in line:
                raise Fault("replaced")
            yield line.removeprefix("\ufeff")
    except UnicodeError:
        raise Fault("encoding") from None


def parsed(chunks: Iterable[bytes], encoding: str, parser: Parser, tally: Tally) -> Iterator[list[pa.Array]]:
    text = io.TextIOWrapper(io.BufferedReader(_Stream(chunks)), encoding, errors=MARKED, newline="")
    try:
        yield from parser(checked(text), tally)
    except Fault as fault:
        tally.fault = str(fault)


def in_batches(items: Iterable[Item], width: int, size: Callable[[Item], int]) -> Iterator[list[Item]]:
    """What comes before a fault is given first, so that the fault which is reported does not depend on the batches."""
    batch: list[Item] = []
    characters, most_rows = 0, _BATCH_CELLS // max(width, 16)
    try:
        for item in items:
            batch.append(item)
            characters += size(item)
            if characters > _BATCH_CHARACTERS or len(batch) > most_rows:
                yield batch
                batch, characters = [], 0
    except Fault:
        yield from filter(None, [batch])
        raise
    yield from filter(None, [batch])


def with_folders(columns: list[pa.Array], folders: Folders) -> list[pa.Array]:
    return [*columns, *(pa.repeat(pa.scalar(value, pa.string()), len(columns[0])) for value in folders.values())]


def newline_bytes(encoding: str) -> int:
    return len("\n\n".encode(encoding)) - len("\n".encode(encoding))


def rejoined(runs: Iterable[Sequence[bytes]], encoding: str) -> Iterator[bytes]:
    """The bytes that Spark cut at each 0x0A. It hides whether they ended in one, which matters to UTF-16 and UTF-32."""
    size = 0
    for number, pieces in enumerate(runs):
        chunk = b"\n".join([b"", *pieces] if number else pieces)
        size += len(chunk)
        yield chunk
    unit = newline_bytes(encoding)
    if unit == 1 or size % unit:
        yield b"\n"


def without_scheme(path: str) -> str:
    return re.sub(r"^[A-Za-z][\w+.-]+:(//[^/]*)?", "", path)


def parse_blocks(
    parser: Parser, encoding: str, slots: list[str], folders: Mapping[str, Folders], batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """From rows of `file`, `start` and `line` to each block's own rows, and then a row that has only its tally."""
    for (file, start), runs in groupby(_runs(batches), key=lambda run: run[0]):
        tally, path = Tally(), unquote(file)
        own = folders[posixpath.dirname(without_scheme(path))] if folders else {}
        for columns in parsed(rejoined((lines for _, lines in runs), encoding), encoding, parser, tally):
            arrays = [*with_folders(columns, own), pa.nulls(len(columns[0]), pa.string())]
            yield pa.RecordBatch.from_arrays(arrays, [*slots, TALLY])
        note = pa.array([json.dumps([path, start, asdict(tally)])])
        yield pa.RecordBatch.from_arrays([*[pa.nulls(1, pa.string())] * len(slots), note], [*slots, TALLY])


def _runs(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[tuple[str, int], list[bytes]]]:
    """Lines of one block, about a chunk of them at a time."""
    for batch in filter(len, batches):
        files, starts, lines = batch.columns
        chunks = np.cumsum(pc.binary_length(lines).to_numpy()) // CHUNK_BYTES
        is_new = pc.or_(pc.not_equal(files[1:], files[:-1]), pc.not_equal(starts[1:], starts[:-1]))
        cuts = np.flatnonzero(is_new.to_numpy(zero_copy_only=False) | (np.diff(chunks) > 0)) + 1
        for first, end in pairwise([0, *cuts.tolist(), len(batch)]):
            yield (files[first].as_py(), starts[first].as_py()), lines[first:end].to_pylist()
