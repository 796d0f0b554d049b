"""Rows on their way to the shuffle by person, and batches of whole people after it.

A *part* is one of a role's tables: 0 is the main table, and the linked ones follow.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from synth_eval_spark.arrays import Array, Flags, Floats, Ints, digest, order_by, record_batch, run_starts
from synth_eval_spark.values.canonical import MISSING, Notation, Values
from synth_eval_spark.values.columns import Column
from synth_eval_spark.values.decoding import Batch, Decoder, joined
from synth_eval_spark.values.person_ids import MOST_ROWS_FOR_A_PERSON, TOO_MANY_ROWS, ids_of, person_ids

MAIN = 0
# Rows that tie in `order` go by their categories, then by their first quantity, then by all that they hold. So only
# their contents decide, and a copy whose dates were shifted or whose numbers were jittered mostly keeps its order.
SORTED_BY = ("person", "part", "position", "categories", "quantity", "content")
_LEADING = "person long, part long, position double, categories long, quantity double, content long, has_key boolean"


def arranged_schema(width: int) -> str:
    """Each value is eight bytes: a category's key, or the bits of a number."""
    return ", ".join([_LEADING, *(f"value{place} long" for place in range(width))])


@dataclass(frozen=True)
class Labeller:
    """Gives one table's rows their person. Its batches have the `order`, the key, and then the columns at `places`."""

    part: int
    columns: tuple[Column, ...]
    places: tuple[int, ...]  # An earlier release may lack some columns.
    is_ordered: bool
    width: int
    stored: tuple[str, ...]  # The names of fields that pass through as they are.

    def __call__(self, decoder: Decoder, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch, source in decoder.with_sources(batches):
            rows = pa.Table.from_batches([self._labelled(batch)])
            for name in self.stored:
                rows = rows.append_column(name, source[name])
            yield from rows.to_batches()

    def _labelled(self, batch: Batch) -> pa.RecordBatch:
        order, key, *given = batch.columns
        nothing, values = np.zeros(len(batch.repeats)), np.zeros((self.width, len(batch.repeats)), np.int64)
        held = [(self.columns[place], each) for place, each in zip(self.places, given, strict=True)]
        for place, (column, each) in zip(self.places, held, strict=True):
            values[place] = each.numbers().view(np.int64) if column.kind == "numeric" else each.keys()
        categories = [each.keys() for column, each in held if column.kind != "numeric" and column.holds != "date"]
        quantities = (each.numbers() for column, each in held if column.kind == "numeric" and column.holds != "date")
        return record_batch(
            arranged_schema(self.width),
            person_ids(batch, 1),
            self.part,
            order.numbers() if self.is_ordered else nothing,
            digest([nothing, *categories], 0),
            next(quantities, nothing),
            digest([nothing, *(each.keys() for each in given)], self.part),
            ids_of(key) != MISSING,
            *values,
        )


@dataclass(frozen=True)
class Rows:
    """One table's rows in a batch of people. A person's are together, and in order."""

    source: pa.Table
    owner: Ints  # The place of each row's person in the batch.
    people: int  # In the batch.

    def __len__(self) -> int:
        return len(self.owner)

    def field(self, name: str) -> Array:
        return self.source[name].to_numpy()

    def values(self, place: int, numeric: bool) -> Array:
        """Numbers, with NaN for missing, or else keys."""
        values = self.field(f"value{place}")
        return values.view(np.float64) if numeric else values

    @cached_property
    def starts(self) -> Ints:
        """The first row of each person who has any."""
        return run_starts(self.owner)

    @cached_property
    def follows(self) -> Flags:
        """Whether a row has the same person as the one before."""
        return np.diff(self.owner, prepend=-1) == 0

    @cached_property
    def counts(self) -> Ints:
        """For each person in the batch."""
        return np.bincount(self.owner, minlength=self.people)

    @cached_property
    def gaps(self) -> Floats:
        """The step in `order` from the row before. It is NaN for a person's first, and where either is missing."""
        return np.where(self.follows, np.diff(self.field("position"), prepend=np.nan), np.nan)

    def first(self, values: Array) -> Array:
        """For each person in the batch, the value in their first row."""
        firsts = absent(self.people, values)
        firsts[self.owner[self.starts]] = values[self.starts]
        return firsts

    def pairs(self, cells: Ints) -> tuple[Ints, Ints]:
        """Each person with each of their cells, once."""
        order = order_by(self.owner, cells)
        once = order[run_starts(self.owner[order], cells[order])]
        return self.owner[once], cells[once]


@dataclass(frozen=True)
class People:
    """Everyone with a row in some table. One who is not in the main table is only *named* by orphans."""

    ids: Ints
    parts: list[Rows]

    @classmethod
    def of(cls, rows: pa.Table, parts: int) -> "People":
        person, part = rows["person"].to_numpy(), rows["part"].to_numpy()
        owner, ids = np.cumsum(np.r_[0, person[1:] != person[:-1]]), person[run_starts(person)]
        if np.bincount(owner).max() > MOST_ROWS_FOR_A_PERSON:
            raise RuntimeError(TOO_MANY_ROWS)
        chosen = (part == number for number in range(parts))
        return cls(ids, [Rows(rows.filter(own).combine_chunks(), owner[own], len(ids)) for own in chosen])

    @cached_property
    def exists(self) -> Flags:
        return self.parts[MAIN].counts > 0


def whole_people(parts: int, batches: Iterable[pa.RecordBatch]) -> Iterator[People]:
    """For a partition that is sorted by person. The last person of a batch waits for the next."""
    waiting = None
    for table in joined(batches):
        rows = table if waiting is None else pa.concat_tables([waiting, table])
        last = int(run_starts(rows["person"].to_numpy())[-1])
        if len(rows) - last > MOST_ROWS_FOR_A_PERSON:
            raise RuntimeError(TOO_MANY_ROWS)
        if last:
            yield People.of(rows.slice(0, last), parts)
        waiting = rows.slice(last)
    if waiting is not None:
        yield People.of(waiting, parts)


def absent(count: int, like: Array) -> Array:
    return np.full(count, np.nan if like.dtype == np.float64 else MISSING, like.dtype)


def as_values(array: Array) -> Values:
    """From numbers or keys."""
    notation = np.full(len(array), Notation.NUMBER, np.int8)
    if array.dtype == np.float64:
        return Values(np.where(np.isfinite(array), array, np.nan), notation)
    return Values(np.where(array == MISSING, np.nan, array), notation, array)
