"""Change the values of a batch. Each task seeds its noise from the operating system, so no plan or log has the seed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synth_eval_spark.arrays import Floats, Ints
from synth_eval_spark.mending.moving import Shape, in_order, rounded
from synth_eval_spark.values.canonical import MISSING, Conventions, Values
from synth_eval_spark.values.decoding import read_column
from synth_eval_spark.values.generalise import Bands, Period, Recoding
from synth_eval_spark.values.parsing import DAY, OPEN_END, OPEN_START, date_label

_DATE_UNITS = (DAY, 60e6, 1e6, 1e3, 1.0)
_NUMBER_UNITS = tuple(10.0**-places for places in range(7))
_EPOCH = datetime.fromisoformat("1970-01-01")


@dataclass(frozen=True)
class Read:
    """A column that a kernel reads, and how a new value is spelled if it is stored as text."""

    conventions: Conventions
    is_date: bool = False
    date_format: str | None = None

    def values(self, array: pa.Array) -> Values:
        return read_column(array, self.conventions)

    def numbers(self, array: pa.Array) -> Floats:
        """NaN for all that must stay: missing values, words, and dates that mean "not ended"."""
        numbers = self.values(array).numbers()
        return np.where((numbers <= OPEN_START) | (numbers >= OPEN_END), np.nan, numbers) if self.is_date else numbers

    def stored(self, numbers: Floats, kind: pa.DataType) -> pa.Array:
        """Null for NaN."""
        absent, plain = np.isnan(numbers), np.nan_to_num(numbers)
        if _is_text(kind):
            distinct, index = np.unique(plain, return_inverse=True)
            return pa.array(list(map(self.spelled, distinct.tolist())), kind).take(pa.array(index, mask=absent))
        if pa.types.is_date32(kind):
            return pa.array((plain // DAY).astype(np.int32), kind, mask=absent)
        if pa.types.is_floating(kind):
            return pa.array(plain, mask=absent).cast(kind, safe=False)
        # Up, since the lower end of a band of 2.5 must stay in its band.
        return pa.array(np.ceil(plain).astype(np.int64), kind, mask=absent)

    def spelled(self, number: float) -> str:
        if not self.is_date:
            return np.format_float_positional(number, trim="-").replace(".", self.conventions.decimal)
        if self.date_format:
            return (_EPOCH + timedelta(microseconds=int(number))).strftime(self.date_format)
        return date_label(number)


@dataclass(frozen=True)
class Change:
    read: Read
    how: Shape | Bands | Period | Recoding | None = field(default=None, repr=False)  # None if it only bounds others.
    timeline: str | None = None  # The columns of one timeline keep their order, within a row and a person.


def _is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def sampled_numbers(read: Read, share: float, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """From a value and its person, to the number, the coarsest unit of which it is a multiple, and the person."""
    random = np.random.default_rng()
    for batch in batches:
        numbers, anyone = read.numbers(batch.column(0)), random.integers(2**62, size=len(batch))
        people = np.where(_flags(batch.column(1).is_null()), anyone, batch.column(1).fill_null(0).to_numpy())
        kept = ~np.isnan(numbers) & (random.random(len(batch)) < share)
        numbers, units = numbers[kept], np.zeros(kept.sum())
        for unit in reversed(_DATE_UNITS if read.is_date else _NUMBER_UNITS):
            units[rounded(numbers, unit) == numbers] = unit
        yield pa.RecordBatch.from_arrays([pa.array(each) for each in (numbers, units, people[kept])], ["x", "u", "who"])


def with_keys(reads: list[Read], batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """The last columns give way to their keys, which are null where they are missing."""
    for batch in batches:
        passed = batch.num_columns - len(reads)
        keys = [read.values(array).keys() for read, array in zip(reads, batch.columns[passed:], strict=True)]
        arrays = [pa.array(each, mask=each == MISSING) for each in keys]
        yield pa.RecordBatch.from_arrays(batch.columns[:passed] + arrays, batch.schema.names)


def changed(changes: list[Change], batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """The last columns give way to their new values, which are null where the old one stays.

    `_person` is null for a row that stands alone, and `_reversed` is set where bands put a row's dates out of order.
    """
    random = np.random.default_rng()
    for batch in _whole_people(batches):
        columns, passed = batch.columns, batch.num_columns - len(changes)
        given = list(zip(changes, columns[passed:], strict=True))
        old = [change.read.numbers(array) for change, array in given]
        new = _new_numbers(changes, old, np.cumsum(_starts(batch)) - 1, random)
        columns[passed:] = [
            _recoded(change.how, change.read.values(array), array)
            if isinstance(change.how, Recoding)
            else change.read.stored(numbers if change.how else np.full(len(batch), np.nan), array.type)
            for (change, array), numbers in zip(given, new, strict=True)
        ]
        columns[batch.schema.get_field_index("_reversed")] = pa.array(_reversed(changes, old, new))
        yield pa.RecordBatch.from_arrays(columns, batch.schema.names)


def _new_numbers(changes: list[Change], old: list[Floats], people: Ints, random: np.random.Generator) -> list[Floats]:
    """NaN where the old value stays."""
    new = [np.full(len(people), np.nan) for _ in changes]
    in_time = random.normal(size=len(people))[people]  # A person's dates move together, so their gaps change little.
    now = list(old)  # As far as they are settled.
    moving: dict[tuple[str, float], list[int]] = {}
    for place, change in enumerate(changes):
        if isinstance(change.how, Shape):
            noise = in_time if change.timeline else _for_each_value(old[place], people, random)
            new[place] = change.how.moved(old[place], noise)
            if change.timeline:
                moving.setdefault((change.timeline, change.how.unit), []).append(place)
        elif isinstance(change.how, Bands | Period):
            banded = change.how(Values(old[place], np.zeros(len(people), np.int8))).number
            now[place] = new[place] = banded if change.read.is_date else np.round(banded, 9)
    for (timeline, unit), places in moving.items():
        fixed = [now[n] for n, each in enumerate(changes) if each.timeline == timeline and n not in places]
        settled = in_order([old[n] for n in places], [new[n] for n in places], fixed, people, unit)
        for place, numbers in zip(places, settled, strict=True):
            now[place], new[place] = numbers, np.where(numbers == old[place], np.nan, numbers)
    return new


def _for_each_value(numbers: Floats, people: Ints, random: np.random.Generator) -> Floats:
    """A value that repeats along a person's rows gets one draw. So it stays constant, and no average undoes it."""
    index = np.unique(people + 1j * np.nan_to_num(numbers), return_inverse=True)[1]
    return random.normal(size=len(index))[index]


def _reversed(changes: list[Change], old: list[Floats], new: list[Floats]) -> np.ndarray:
    dates = [(was, np.where(np.isnan(now), was, now)) for each, was, now in zip(changes, old, new, strict=True)
             if each.read.is_date]  # fmt: skip
    found = np.zeros(len(old[0]), bool)
    for was, now in dates:
        for other_was, other_now in dates:
            found |= (was <= other_was) & (now > other_now)
    return found


def _recoded(rule: Recoding, values: Values, array: pa.Array) -> pa.Array:
    """In the user's own spelling, where `rule` gives the folded one."""
    if rule.prefix:
        cut = pc.utf8_slice_codeunits(pc.utf8_trim_whitespace(array), 0, rule.prefix)
        return cut.take(pa.array(np.arange(len(array)), mask=values.keys() == MISSING))
    targets, coarse = {target.strip().lower(): target for _, target in rule.mapping}, rule(values)
    return pa.array([targets.get(label or "") for label in coarse.labels()], array.type).take(coarse.index)


def _flags(array: pa.Array) -> np.ndarray:
    return np.asarray(array.to_numpy(zero_copy_only=False))


def _starts(batch: pa.RecordBatch) -> np.ndarray:
    """Whether each row is its person's first."""
    ids = batch.column("_person")
    return np.r_[True, np.diff(ids.fill_null(MISSING).to_numpy()) != 0] | _flags(ids.is_null())


def _whole_people(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """A batch's last person waits for the next, which may have more of their rows."""
    waiting: list[pa.RecordBatch] = []
    for batch in filter(len, batches):
        (joined,) = pa.Table.from_batches([*waiting, batch]).combine_chunks().to_batches()
        last = int(np.flatnonzero(_starts(joined))[-1])
        if last:
            yield joined.slice(0, last)
        waiting = [joined.slice(last)]
    yield from waiting
