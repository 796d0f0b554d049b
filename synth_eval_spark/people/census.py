"""The first look at whole people: how many there are, which rows have no one, and which columns vary in a person."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from synth_eval_spark.arrays import Ints
from synth_eval_spark.model.summary import Key, Partial, Summary
from synth_eval_spark.people.rows import MAIN, People, Rows, as_values, whole_people
from synth_eval_spark.values.canonical import MISSING
from synth_eval_spark.values.cells import Cells
from synth_eval_spark.values.columns import Column
from synth_eval_spark.values.decoding import Batch
from synth_eval_spark.values.histogram import HISTOGRAM, Histogram

_HARDLY = 0.02  # Of the people with several rows. A column that varies in no more is the person's own.
_SELDOM = 0.2


@dataclass(frozen=True)
class Tally:
    """Of one table."""

    rows: int
    keyless: int  # Rows.
    orphans: int  # Rows whose person is not in the main table.
    people: int  # Those who exist, and have a row.
    several: int  # Those of them who have more than one.
    squares: int  # The sum of the squares of their numbers of rows.
    varying: Ints  # By column: the people in whom it varies.
    unusual: Ints  # By column: the people with several rows, of which one is outside real's commonest cell.
    differing: Ints  # By column: the people who have two values, of which neither is missing.

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True)))

    @property
    def clustering(self) -> float:
        """How many rows are worth one independent row, if a person's are all alike (Kish's design effect)."""
        return max(self.squares / max(self.rows - self.orphans, 1), 1)

    def is_constant(self, place: int) -> bool:
        return bool(self.varying[place] <= _HARDLY * self.several)

    def describes_the_person(self, place: int) -> bool:
        """A rare event, such as a death, hardly varies either. But it does in most of the people who have it."""
        return self.is_constant(place) and bool(self.varying[place] <= _SELDOM * self.unusual[place])


TALLY: Key[Tally] = Key("tally")  # By part.
NAMED: Key[int] = Key("people named")
REPEATED: Key[int] = Key("repeated keys")  # In the main table.
# By part and column: the people in each cell, and below them those whose first row is there.
IN_CELLS: Key[Ints] = Key("people in cells")


@dataclass(frozen=True)
class Census:
    tallies: list[Tally]  # By part.
    named: int  # People with a row in any table.
    repeated_keys: int

    @classmethod
    def of(cls, summary: Summary) -> "Census":
        return cls(list(summary.under(TALLY).values()), summary[NAMED], summary[REPEATED])

    @property
    def people(self) -> int:
        return self.tallies[MAIN].people


def count_people(parts: list[list[Column]], is_real: bool, batches: Iterable[pa.RecordBatch]) -> Iterator[Partial]:
    """Real also gives the people in each cell, and the histogram of each table's gaps."""
    for people in whole_people(len(parts), batches):
        main = people.parts[MAIN]
        yield NAMED.holding(len(people.ids))
        yield REPEATED.holding(int(((main.counts[main.owner] > 1) & main.field("has_key"))[main.starts].sum()))
        for part, (columns, rows) in enumerate(zip(parts, people.parts, strict=True)):
            yield TALLY.at(part).holding(_tally(people, rows, columns))
            if is_real:
                yield HISTOGRAM.at(part).holding(Histogram.of(rows.gaps[people.exists[rows.owner]]))
                for place, column in enumerate(columns):
                    yield IN_CELLS.at(part).at(place).holding(_in_cells(rows, place, column))


def _tally(people: People, rows: Rows, columns: list[Column]) -> Tally:
    counts, varying, unusual, differing = rows.counts[people.exists], [], [], []
    for place, column in enumerate(columns):
        values = as_values(rows.values(place, column.kind == "numeric"))
        keys, is_unusual = values.key, column.cells.of(values) != column.real_rows.argmax()
        unusual.append(np.count_nonzero(np.bincount(rows.owner, is_unusual, rows.people)[people.exists][counts > 1]))
        changes = np.bincount(rows.owner, rows.follows & (keys != np.roll(keys, 1)), rows.people)
        varying.append(np.count_nonzero(changes[people.exists]))
        owners, given = rows.owner[keys != MISSING], keys[keys != MISSING]
        differing.append(len(np.unique(owners[1:][(owners[1:] == owners[:-1]) & (given[1:] != given[:-1])])))
    return Tally(
        rows=len(rows),
        keyless=int((~rows.field("has_key")).sum()),
        orphans=len(rows) - int(counts.sum()),
        people=int((counts > 0).sum()),
        several=int((counts > 1).sum()),
        squares=int(counts @ counts),
        varying=np.array(varying, np.int64),
        unusual=np.array(unusual, np.int64),
        differing=np.array(differing, np.int64),
    )


def _in_cells(rows: Rows, place: int, column: Column) -> Ints:
    cells = column.cells.of(as_values(rows.values(place, column.kind == "numeric")))
    return np.stack(
        [np.bincount(own, minlength=column.cells.size) for own in (rows.pairs(cells)[1], cells[rows.starts])]
    )


def count_values(cells: list[Cells | None], batches: Iterable[Batch]) -> Iterator[Partial]:
    """For a table of people: the counts of each column that has cells, and the histogram of each that has none."""
    for batch in batches:
        for place, (own, values) in enumerate(zip(cells, batch.columns, strict=True)):
            if own:
                yield IN_CELLS.at(place).holding(np.bincount(own.of(values), minlength=own.size))
            else:
                yield HISTOGRAM.at(place).holding(Histogram.of(values.numbers()))
