"""Arrow batches from Spark to values."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial

import numpy as np
import pyarrow as pa

from synth_eval_spark.arrays import Array, Ints, digest, positions
from synth_eval_spark.values.canonical import MISSING, Conventions, Notation, Values
from synth_eval_spark.values.parsing import DAY, OPEN_END, with_open_ends
from synth_eval_spark.values.text import marker_keys, read_text

TABLE_CHANGED = "SYNTH_EVAL_TABLE_CHANGED"
# Spark's batches are small enough for Python's overhead to show, so they are joined up to these sizes.
_BATCH_ROWS = 60_000
_BATCH_BYTES = 32 * 2**20
_BATCH_CELLS = 4_000_000  # Rows times columns. Packed columns are small until decoded, so bytes alone are no guide.
_MOST_BYTES_REMEMBERED = 2**19
_MOST_DAYS = OPEN_END // DAY + 1  # Days far past it would overflow as microseconds.
_WIDEST_WINDOW = 16  # In bits. A column that needs more is sent as whole hashes.
_WIDEST_WHOLE = 13  # In bits, and enough for years. Each worker keeps an entry for every number in the range.


@dataclass(frozen=True)
class Vocabulary:
    """Every spelling in a column that has few.

    Spark then sends a few bits of each value's hash in place of its text, which is much cheaper.
    """

    hashes: Ints
    texts: pa.Array = field(repr=False)
    rows: Ints

    @cached_property
    def window(self) -> tuple[int, int]:
        """The (shift, width) of the fewest adjacent bits that tell the hashes apart."""
        count = len(self.hashes)
        for width in range(max(count * count // 16, count).bit_length(), _WIDEST_WINDOW + 1):
            codes = np.sort((self.hashes >> np.arange(64 - width)[:, None]) & (2**width - 1), axis=1)
            distinct = (codes[:, 1:] != codes[:, :-1]).all(axis=1)
            if distinct.any():
                return int(distinct.argmax()), width
        return 0, 64

    @property
    def width(self) -> int:
        return self.window[1]

    def coded(self) -> tuple[Ints, pa.Array]:
        """The code that Spark sends for each spelling, and the spellings."""
        shift, width = self.window
        return self.hashes if width == 64 else (self.hashes >> shift) & (2**width - 1), self.texts


@dataclass(frozen=True)
class SmallWholes:
    """The range of a column of small whole numbers. Spark sends each as the number plus `zero`, in a few bits."""

    low: int = field(repr=False)
    high: int = field(repr=False)

    @classmethod
    def within(cls, low: int | None, high: int | None) -> "SmallWholes | None":
        wholes = cls(low or 0, high or 0)
        return wholes if wholes.width <= _WIDEST_WHOLE else None

    @property
    def width(self) -> int:
        """Bits for the sign and size, with codes to spare for null (0) and for a number past either end."""
        return (max(-self.low, self.high) + 1).bit_length() + 1

    @property
    def zero(self) -> int:
        """The code of 0. It is a power of two, so that no table's own minimum or maximum is written into a query."""
        return 1 << (self.width - 1)

    def coded(self) -> tuple[Ints, pa.Array]:
        numbers = np.arange(self.low, self.high + 1)
        return np.r_[numbers + self.zero, 0], pa.concat_arrays([pa.array(numbers), pa.nulls(1, pa.int64())])


@dataclass(frozen=True)
class Packing:
    """Where a column is in the Arrow batches.

    Columns whose values are all `known` are sent as short codes, several to a 64-bit field, since Spark's cost is by
    the field.
    """

    position: int
    conventions: Conventions
    known: Vocabulary | SmallWholes | None = None
    offset: int = 0  # Of its bits in the field.

    def reader(self) -> Callable[[pa.Array], Values]:
        if self.known is None:
            return partial(read_column, conventions=self.conventions)
        (codes, stored), width = self.known.coded(), self.known.width
        entries = read_entries(stored, self.conventions)
        if width == 64:
            return lambda array: _known(entries, positions(array, codes, -1))
        entry_of = np.full(2**width, -1)
        entry_of[codes] = np.arange(len(codes))
        return lambda array: _known(entries, entry_of.take((array.to_numpy() >> self.offset) & (2**width - 1)))


def read_entries(known: pa.Array, conventions: Conventions) -> Values:
    """An entry for each. It is cached, since every task of every scan reads the same few spellings."""
    return _entries(pickle.dumps(known), conventions)


@lru_cache(maxsize=128)
def _entries(stored: bytes, conventions: Conventions) -> Values:
    entries = read_column(pickle.loads(stored), conventions)
    return entries if entries.index is None else entries.take(entries.index)


def _known(entries: Values, index: Ints) -> Values:
    if index.min() < 0:
        raise RuntimeError(TABLE_CHANGED)
    return replace(entries, index=index)


@dataclass(frozen=True)
class Batch:
    columns: list[Values]
    repeats: Ints  # How many of the table's rows each row stands for.

    def digests(self, places: Iterable[int]) -> Ints:
        """A digest for each row that is the same in any scan of any table.

        It is the first half of `row_digests`. Give every column's place to identify a row, or that of the
        person's identifier to identify a person.
        """
        return digest([self.columns[place].keys() for place in places], 1)


Decode = Callable[[Iterable[pa.RecordBatch]], Iterator[Batch]]


@dataclass(frozen=True)
class Decoder:
    packings: tuple[Packing, ...]
    grouped: bool

    def __call__(self, batches: Iterable[pa.RecordBatch]) -> Iterator[Batch]:
        return (batch for batch, _ in self.with_sources(batches))

    def with_sources(self, batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[Batch, pa.Table]]:
        """Each batch of values, with the same rows as they arrived."""
        readers = [(packing.position, packing.reader()) for packing in self.packings]
        for table in joined(batches, batch_rows(len(readers))):
            arrays = [column.combine_chunks() for column in table.columns]
            repeats = arrays[-1].to_numpy() if self.grouped else np.ones(len(table), np.int64)
            yield Batch([read(arrays[position]) for position, read in readers], repeats), table


def batch_rows(columns: int) -> int:
    return min(_BATCH_ROWS, _BATCH_CELLS // max(columns, 1))


def joined(batches: Iterable[pa.RecordBatch], enough_rows: int = _BATCH_ROWS) -> Iterator[pa.Table]:
    waiting: list[pa.RecordBatch] = []
    rows = size = 0
    for batch in batches:
        waiting.append(batch)
        rows, size = rows + len(batch), size + batch.nbytes
        if rows >= enough_rows or size >= _BATCH_BYTES:
            yield pa.Table.from_batches(waiting)
            waiting, rows, size = [], 0, 0
    if rows:
        yield pa.Table.from_batches(waiting)


def read_column(array: pa.Array, conventions: Conventions) -> Values:
    """Text, whole numbers, floats, dates, timestamps or durations to values."""
    if pa.types.is_string(array.type) or pa.types.is_large_string(array.type):
        encoded = array.fill_null("").dictionary_encode()
        return replace(_read_spellings(encoded.dictionary, conventions), index=encoded.indices.to_numpy())
    is_time = pa.types.is_duration(array.type)
    is_date = pa.types.is_temporal(array.type) and not is_time
    exact = _instants(array, conventions.one_open_end) if is_date else _whole_numbers(array)
    number: Array = (_fractions(array) if exact is None else exact) + 0.0
    notation = np.full(len(array), Notation.DATE if is_date else Notation.TIME if is_time else Notation.NUMBER, np.int8)
    values = Values(number, notation, exact, code_width=conventions.code_width)
    missing = ~np.isfinite(number) if exact is None else exact == MISSING
    if conventions.missing:
        missing |= np.isin(values.key, marker_keys(conventions.missing))
    if conventions.only and is_date != (conventions.only == "date"):
        values = replace(values, unreadable=~missing)
        missing[:] = True
    number[missing] = np.nan
    return values if exact is None else replace(values, exact_key=np.where(missing, MISSING, exact))


def _read_spellings(texts: pa.Array, conventions: Conventions) -> Values:
    """Every scan of a small CSV file meets the same few thousand numbers, as text."""
    if texts.nbytes > _MOST_BYTES_REMEMBERED:
        return read_text(texts, conventions)[0]
    return _remembered_spellings(pickle.dumps(texts), conventions)


@lru_cache(maxsize=32)
def _remembered_spellings(texts: bytes, conventions: Conventions) -> Values:
    return read_text(pickle.loads(texts), conventions)[0]


def _fractions(array: pa.Array) -> Array:
    if pa.types.is_duration(array.type):
        return array.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s")
    stored = array.cast(pa.float64()).to_numpy(zero_copy_only=False)
    if not pa.types.is_float32(array.type):
        return stored
    # The FLOAT 0.1 was written as 0.1, not as 0.10000000149. A whole one already is what it was rounded to.
    written = array.cast(pa.string()).cast(pa.float64()).to_numpy(zero_copy_only=False)
    return np.where(stored == np.floor(stored), stored, written)


def _whole_numbers(array: pa.Array) -> Ints | None:
    return array.cast(pa.int64()).fill_null(MISSING).to_numpy() if pa.types.is_integer(array.type) else None


def _instants(array: pa.Array, one_open_end: bool) -> Ints:
    if pa.types.is_date32(array.type):
        days = array.cast(pa.int32()).fill_null(0).to_numpy().astype(np.int64)
        instants = days.clip(-_MOST_DAYS, _MOST_DAYS) * DAY
    else:
        instants = array.cast(pa.int64()).fill_null(0).to_numpy()
    return np.where(array.is_null().to_numpy(zero_copy_only=False), MISSING, with_open_ends(instants, one_open_end))
