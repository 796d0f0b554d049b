"""The executors' half of a snapshot: a table's rows to small blocks of bytes, and back to batches of values."""

import pickle
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synth_eval_spark.arrays import Array, Ints, cut, positions, record_batch, run_starts, taken, uncut
from synth_eval_spark.values.canonical import MISSING, Conventions, Values
from synth_eval_spark.values.decoding import (
    TABLE_CHANGED,
    Batch,
    Vocabulary,
    batch_rows,
    joined,
    read_column,
    read_entries,
)

# A row is either a piece of one column of one block, or, with no piece, how many rows have a hash.
SNAPSHOT_SCHEMA = "place long, block long, start long, hash long, rows long, piece binary"
_PIECE_BYTES = 2**12  # Spark hands Python 10,000 rows at a time, whatever their size.
_BYTES_TO_HOLD = 2**28
_ROWS_TO_TRY = 1000
_NULL_AS = {pa.int64(): MISSING, pa.float64(): np.nan}  # `read_column` takes these for missing.
_MOST_COMBINATIONS = 2**20  # That are counted at a time.


@dataclass(frozen=True)
class Stored:
    """One column of a block, as Spark sent it. With an `index`, each distinct value is among the `entries` once."""

    entries: pa.Array
    index: Array | None = None

    @classmethod
    def of(cls, array: pa.Array) -> "Stored":
        first = array.slice(0, _ROWS_TO_TRY)
        if 2 * len(pc.unique(first)) > len(first):
            return cls(array)
        encoded = array.dictionary_encode(null_encoding="encode")
        return cls(encoded.dictionary, encoded.indices.to_numpy().astype(np.min_scalar_type(len(encoded.dictionary))))

    def rows(self) -> pa.Array:
        return self.entries if self.index is None else self.entries.take(self.index)

    def repeats(self) -> Ints:
        """How many rows have each entry."""
        return np.ones(len(self.entries), np.int64) if self.index is None else np.bincount(self.index)


Block = dict[int, Stored]  # By place.


def as_pieces(number: int, block: Block) -> Iterator[pa.RecordBatch]:
    for place, stored in block.items():
        data = pickle.dumps(stored)
        starts = np.arange(0, len(data), _PIECE_BYTES)
        yield snapshot_rows(len(starts), place=place, block=number, start=starts, piece=cut(data, starts))


@dataclass(frozen=True)
class Writer:
    """Spark sends the columns of one type together, as a list for each row."""

    places: tuple[tuple[int, ...], ...]  # Of the columns in each field.
    expected: dict[int, Ints]  # By place, the hashes whose rows are to be counted. All others are counted as null.
    store: Callable[[int, Block], Iterator[pa.RecordBatch]] = as_pieces

    def __call__(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        """Rows are held back, in a usual partition until its end.

        Spark reads nothing while it can still send. Both directions of the socket would fill, which makes each side
        wait for the other, and on some Linux kernels can stall the connection for good.
        """
        held, size = [], 0
        for rows in self._written(batches):
            held.append(rows)
            size += rows.nbytes
            if size >= _BYTES_TO_HOLD:
                yield from held
                held, size = [], 0
        yield from held

    def _written(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        counts = {place: np.zeros(len(hashes) + 1, np.int64) for place, hashes in self.expected.items()}
        places = [place for field in self.places for place in field]
        for number, table in enumerate(joined(batches, batch_rows(len(places)))):
            columns = (stored for field in table.columns for stored in _stored_columns(field.combine_chunks()))
            block = dict(zip(places, columns, strict=True))
            for place, rows in counts.items():
                np.add.at(rows, positions(block[place].entries, self.expected[place], -1), block[place].repeats())
            yield from self.store(number, block)
        for place, rows in counts.items():
            hashes = pa.array([*self.expected[place].tolist(), None], pa.int64())
            yield snapshot_rows(len(rows), place=place, hash=hashes, rows=rows)


def _stored_columns(field: pa.Array) -> Iterator[Stored]:
    """A field is one column, or a list for each row."""
    cells = field.flatten() if hasattr(field, "offsets") else field
    width = len(cells) // len(field)
    if cells.type not in _NULL_AS:
        yield from (Stored.of(cells.take(np.arange(step, len(cells), width))) for step in range(width))
        return
    from synth_eval_spark.engine.snapshot.loops import MOST_ENTRIES, index_columns

    numbers = (cells.fill_null(_NULL_AS[cells.type]) if cells.null_count else cells).to_numpy().reshape(-1, width)
    for column, size, entries, index in zip(numbers.T, *index_columns(numbers.view(np.int64)), strict=True):
        if size <= MOST_ENTRIES:
            yield Stored(pa.array(entries[:size].view(numbers.dtype)), index)
        else:
            yield Stored.of(pa.array(column.copy()))


def snapshot_rows(count: int, **given: int | Array | pa.Array) -> pa.RecordBatch:
    """Of SNAPSHOT_SCHEMA, with null in the other fields."""
    empty = dict.fromkeys(("place", "block", "start", "hash", "rows"), pa.nulls(count, pa.int64()))
    return record_batch(SNAPSHOT_SCHEMA, *(empty | {"piece": pa.nulls(count, pa.binary())} | given).values())


class Wanted(NamedTuple):
    """A column that a scan reads from a snapshot."""

    place: int
    conventions: Conventions
    vocabulary: Vocabulary | None  # If the snapshot has their hashes in place of the text.

    def reader(self) -> Callable[[Stored], Values]:
        if self.vocabulary is None:
            return partial(_read_values, self.conventions)
        return partial(_read_hashes, read_entries(self.vocabulary.texts, self.conventions), self.vocabulary.hashes)


def _read_values(conventions: Conventions, stored: Stored) -> Values:
    values = read_column(stored.entries, conventions)
    if stored.index is None:
        return values
    return replace(values if values.index is None else values.take(values.index), index=stored.index)


def _read_hashes(entries: Values, hashes: Ints, stored: Stored) -> Values:
    found = positions(stored.entries, hashes, -1)
    if found.min() < 0:  # A lost block was made again, from a table that has changed since.
        raise RuntimeError(TABLE_CHANGED)
    found = found.astype(np.min_scalar_type(len(hashes) - 1))
    return replace(entries, index=found if stored.index is None else taken(found, stored.index))


class _Run(NamedTuple):
    """Pieces of one column of one block that lie end to end in a batch."""

    block: int
    place: int
    starts: Ints
    data: memoryview


def from_pieces(batches: Iterable[pa.RecordBatch]) -> Iterator[Block]:
    runs = (run for batch in batches for run in _runs(batch))
    for _, block in groupby(runs, lambda run: run.block):
        columns: dict[int, list[_Run]] = defaultdict(list)
        for run in block:
            columns[run.place].append(run)
        yield {place: _whole(own) for place, own in columns.items()}


def _runs(batch: pa.RecordBatch) -> Iterator[_Run]:
    block, place, start = (batch.column(name).to_numpy() for name in ("block", "place", "start"))
    for rows, data in uncut(batch.column("piece"), run_starts(block, place)):
        yield _Run(int(block[rows.start]), int(place[rows.start]), start[rows], data)


def _whole(runs: list[_Run]) -> Stored:
    """Blocks are numbered within a partition, so this also catches two of one number from merged partitions."""
    starts = np.concatenate([run.starts for run in runs])
    if not np.array_equal(starts, np.arange(len(starts)) * _PIECE_BYTES):
        raise RuntimeError("Spark did not keep the order of a snapshot's rows.")
    stored: Stored = pickle.loads(b"".join(run.data for run in runs))
    return stored


@dataclass(frozen=True)
class Reader:
    columns: tuple[Wanted, ...]
    grouped: bool  # Equal rows are collapsed into one with its repeats.
    blocks: Callable[[Iterable[pa.RecordBatch]], Iterator[Block]] = from_pieces

    def __call__(self, batches: Iterable[pa.RecordBatch]) -> Iterator[Batch]:
        readers = [column.reader() for column in self.columns]
        blocks = ([block[column.place] for column in self.columns] for block in self.blocks(batches))
        for block, repeats in _collapsed(blocks) if self.grouped else ((each, _ones(each[0])) for each in blocks):
            yield Batch([read(stored) for read, stored in zip(readers, block, strict=True)], repeats)


def _ones(stored: Stored) -> Ints:
    return np.ones(len(stored.entries if stored.index is None else stored.index), np.int64)


def _collapsed(blocks: Iterable[list[Stored]]) -> Iterator[tuple[list[Stored], Ints]]:
    """Few of a block's rows are equal, so many blocks are counted together."""
    waiting: list[pa.Table] = []
    for block in blocks:
        columns = {str(place): stored.rows() for place, stored in enumerate(block)}
        waiting.append(pa.table(columns | {"rows": _ones(block[0])}))
        if sum(map(len, waiting[1:])) >= _MOST_COMBINATIONS:
            waiting = [_counted(waiting)]
            if len(waiting[0]) >= _MOST_COMBINATIONS:
                yield from _as_blocks(waiting.pop())
    if waiting:
        yield from _as_blocks(_counted(waiting))


def _counted(tables: list[pa.Table]) -> pa.Table:
    *keys, rows = tables[0].column_names
    sums = pa.concat_tables(tables).group_by(keys, use_threads=False).aggregate([(rows, "sum")])
    return sums.select([*keys, f"{rows}_sum"]).rename_columns([*keys, rows])


def _as_blocks(counted: pa.Table) -> Iterator[tuple[list[Stored], Ints]]:
    size = batch_rows(counted.num_columns)
    for start in range(0, len(counted), size):
        *columns, rows = (column.combine_chunks() for column in counted.slice(start, size).columns)
        yield list(map(Stored, columns)), rows.to_numpy()
