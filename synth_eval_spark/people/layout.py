"""Which columns describe a whole person, and which describe one of their rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from synth_eval_spark.config.settings import Settings
from synth_eval_spark.people import derived
from synth_eval_spark.people.census import Tally
from synth_eval_spark.people.derived import Derived, Subject
from synth_eval_spark.people.rows import MAIN
from synth_eval_spark.values.columns import Column, Profile
from synth_eval_spark.values.parsing import column_key

OWN_COLUMNS = "a person's own columns"


@dataclass(frozen=True)
class Source:
    """The main table or a linked one, as real has it."""

    link: str | None
    profile: Profile
    settings: Settings  # As this table sees them.

    @property
    def person(self) -> str:
        return self.settings.person or ""

    @property
    def order(self) -> str | None:
        return self.settings.order

    @property
    def columns(self) -> list[Column]:
        return self.profile.columns

    @property
    def title(self) -> str:
        return f"rows of {self.link}" if self.link else "rows"

    @property
    def timed_by(self) -> Column | None:
        """The `order`, if it is evaluated. One that is not says nothing of who a person is."""
        return next((column for column in self.columns if column.key == column_key(self.order or "")), None)


class Linking(NamedTuple):
    columns: list[Derived]
    # The places of those that a copy may have kept: the row alone, and its history as it was, with its dates shifted,
    # and with only its timing kept.
    kept: list[tuple[int, ...]]
    exact: list[tuple[int, ...]]  # Those that are also compared unrounded.


@dataclass(frozen=True)
class Layout:
    sources: list[Source]  # By part.
    main: Tally  # Real's.

    @property
    def events(self) -> list[int]:
        """The parts in which a person may have several rows."""
        return list(range(1, len(self.sources))) or [MAIN]

    def is_own(self, part: int, place: int) -> bool:
        """Whether a column describes the person, as sex does, and not the row."""
        source = self.sources[part]
        return part == MAIN and self.main.describes_the_person(place) and source.columns[place] is not source.timed_by

    def _given(self, part: int, place: int) -> Derived:
        source = self.sources[part]
        column, numeric = source.columns[place], source.columns[place].kind == "numeric"
        is_date = column.holds == "date"
        is_timing = is_date or column is source.timed_by
        subject: Subject = "person" if self.is_own(part, place) else "timing" if is_timing else "content"
        make = partial(derived.given, part, place, numeric)
        return Derived(column.name, numeric, make, subject, (column.key,), column, is_date)

    def in_rows(self, part: int) -> list[Derived]:
        """A table's columns, without those of the person."""
        every = (self._given(part, place) for place in range(len(self.sources[part].columns)))
        return [each for each in every if each.subject != "person"]

    def own(self) -> list[Derived]:
        """For each person."""
        every = (self._given(MAIN, place) for place in range(len(self.sources[MAIN].columns)))
        return [_first(MAIN, each) for each in every if each.subject == "person"]

    def own_in_rows(self, part: int) -> list[Derived]:
        return [replace(each, make=partial(derived.of_owner, part, each.make)) for each in self.own()]

    def steady(self, part: int, column: Derived) -> Derived:
        """A date as the time from the row's `order`, where that is another date. Anything else as it is."""
        order = self.sources[part].timed_by
        if not (column.is_date and order and order.holds == "date" and column.source is not order):
            return column
        make, needs = partial(derived.since_order, part, column.make), (*column.needs, order.key)
        return Derived(f"time from {order.name} to {column.name}", True, make, column.subject, needs)

    def gaps(self, part: int) -> list[Derived]:
        """Before a row and after it."""
        order, sides = self.sources[part].timed_by, (("before", derived.gap_before), ("after", derived.gap_after))
        return [
            Derived(f"gap {side} {order.name}", True, partial(make, part), "timing", (order.key,))
            for side, make in sides
            if order
        ]

    def rhythm(self, part: int) -> list[Derived]:
        """The four gaps nearest to a row, which outlast both a shift of the dates and a change of all else."""
        gaps = self.gaps(part)
        further = (
            replace(gap, name=f"second {gap.name}", make=partial(derived.neighbour, part, gap.make, step))
            for gap, step in zip(gaps, (-1, 1), strict=False)
        )
        return [*gaps, *further]

    def for_linking(self, part: int) -> Linking:
        """Each row, with its person's columns and its gaps."""
        row, own, gaps = (
            [self.steady(part, each) for each in self.in_rows(part)],
            self.own_in_rows(part),
            self.gaps(part),
        )
        steady = [self.steady(part, each) for each in own]
        rhythm = self.rhythm(part)
        columns = {each.name: each for each in (*row, *own, *steady, *rhythm)}
        kept = (
            row,
            [*row, *own],
            [each for each in (*row, *steady, *gaps) if not each.is_date],
            [each for each in (*row, *own, *gaps) if each.subject != "content"],
        )

        def places(*chosen: list[Derived]) -> list[tuple[int, ...]]:
            return [tuple(list(columns).index(each.name) for each in own) for own in chosen if own]

        return Linking(list(columns.values()), places(*kept), places(row, rhythm))

    def of_people(self, declared: set[str]) -> list[Derived]:
        """A person's own columns, and for each table their first row and a summary of the rest.

        `declared` are the keys of the columns that options name, which are there under their own names.
        """
        return [*self.own(), *(each for part in self.events for each in self._summary(part, declared))]

    def _summary(self, part: int, declared: set[str]) -> Iterator[Derived]:
        source = self.sources[part]
        needs = (column_key(source.person),)
        yield Derived(f"number of {source.title}", True, partial(derived.length, part), "timing", needs)
        for column in self.in_rows(part):
            steady = self.steady(part, column)
            yield _first(part, steady)
            if steady is not column and column.needs[0] in declared:
                yield _first(part, column)
            if column.source is not source.timed_by:
                yield _later(part, steady)
        if gaps := self.gaps(part):
            before, after = gaps
            yield replace(_first(part, after), name=f"first {after.name}")
            yield _later(part, before)


def _first(part: int, column: Derived) -> Derived:
    return replace(column, make=partial(derived.first, part, column.make))


def _later(part: int, column: Derived) -> Derived:
    return replace(column, name=f"later {column.name}", make=partial(derived.later, part, column.make))


def views(columns: list[Derived]) -> dict[str, tuple[int, ...]]:
    """The places of the columns that a disguised copy may have kept, by what an attacker then compares."""
    kept = {
        OWN_COLUMNS: [each.subject == "person" for each in columns],
        "all but the dates themselves": [not each.is_date for each in columns],
        "a person's own columns and the timing of their rows": [each.subject != "content" for each in columns],
    }
    places = {name: tuple(place for place, own in enumerate(flags) if own) for name, flags in kept.items()}
    return {name: own for name, own in places.items() if 0 < len(own) < len(columns)}
