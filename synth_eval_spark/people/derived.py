"""Columns that are computed from whole people: one value for each person, or one for each row of a table."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa

from synth_eval_spark.arrays import Array, Floats, Ints, run_starts
from synth_eval_spark.people.rows import MAIN, People, absent, as_values, whole_people
from synth_eval_spark.values.canonical import MISSING
from synth_eval_spark.values.columns import Column
from synth_eval_spark.values.decoding import Batch

Make = Callable[[People], Array]  # Gives numbers, or keys.
# What a column tells: who the person is, when their rows are, or what is in them.
Subject = Literal["person", "timing", "content"]


@dataclass(frozen=True)
class Derived:
    name: str
    numeric: bool
    make: Make
    subject: Subject
    needs: tuple[str, ...]  # The keys of the given columns that it is made from.
    source: Column | None = None  # The given column whose values, or their mean, it holds.
    is_date: bool = False  # It changes if a person's dates are all shifted.


# For each row.


def given(part: int, place: int, numeric: bool, people: People) -> Array:
    return people.parts[part].values(place, numeric)


def of_owner(part: int, make: Make, people: People) -> Array:
    return make(people)[people.parts[part].owner]


def since_order(part: int, make: Make, people: People) -> Floats:
    """A date as the time from the row's `order`, which a shift of all a person's dates does not change."""
    return as_values(make(people)).number - people.parts[part].field("position")


def gap_before(part: int, people: People) -> Floats:
    return people.parts[part].gaps


def gap_after(part: int, people: People) -> Floats:
    return np.roll(people.parts[part].gaps, -1)


def neighbour(part: int, make: Make, step: int, people: People) -> Floats:
    """The number in the same person's row that is `step` further on."""
    owner = people.parts[part].owner
    other = np.arange(len(owner)) + step
    inside = other.clip(0, len(owner) - 1)
    return np.where((other == inside) & (owner[inside] == owner), make(people)[inside], np.nan)


# For each person.


def ids(people: People) -> Ints:
    return people.ids


def first(part: int, make: Make, people: People) -> Array:
    return people.parts[part].first(make(people))


def later(part: int, make: Make, people: People) -> Array:
    """The mean or the commonest value of the rows after the first. With the first too, the two would mostly agree."""
    rows, values = people.parts[part], make(people)
    kept = rows.follows & (~np.isnan(values) if values.dtype == np.float64 else values != MISSING)
    owner, values, summary = rows.owner[kept], values[kept], absent(rows.people, values)
    if values.dtype == np.float64:
        counts = np.bincount(owner, minlength=rows.people)
        return np.divide(np.bincount(owner, values, rows.people), counts, out=summary, where=counts > 0)
    order = np.lexsort((values, owner))
    runs = run_starts(owner[order], values[order])
    commonest_first = order[runs[np.lexsort((-np.diff(runs, append=len(order)), owner[order[runs]]))]]
    chosen = commonest_first[run_starts(owner[commonest_first])]
    summary[owner[chosen]] = values[chosen]
    return summary


def length(part: int, people: People) -> Floats:
    """On a log scale, or the busiest person would make all the others seem alike."""
    return np.log2(1 + people.parts[part].counts)


def history(people: People) -> Ints:
    """A digest of all a person's rows in all tables, without their key."""
    total = np.zeros(len(people.ids), np.int64)
    for rows in people.parts:
        if len(rows):
            total[rows.owner[rows.starts]] += np.add.reduceat(rows.field("content"), rows.starts)
    return total


def person_rows(
    parts: int, makers: list[Make], stored: list[tuple[int, str]], batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """A row for each person who exists: what the makers give, then each stored field of their first row in a part."""
    for people in whole_people(parts, batches):
        arrays = [pa.array(make(people)[people.exists]) for make in makers]
        for part, name in stored:
            rows = people.parts[part]
            place = rows.first(np.arange(len(rows)))[people.exists]
            arrays.append(rows.source[name].combine_chunks().take(pa.array(place, mask=place == MISSING)))
        if people.parts[MAIN]:
            yield pa.RecordBatch.from_arrays(arrays, [f"_slot{place}" for place in range(len(arrays))])


def row_batches(parts: int, makers: list[Make], batches: Iterable[pa.RecordBatch]) -> Iterator[Batch]:
    """No person's rows are split between two batches."""
    for people in whole_people(parts, batches):
        columns = [as_values(make(people)) for make in makers]
        if rows := len(columns[0].number):
            yield Batch(columns, np.ones(rows, np.int64))
