"""What a table offers to whoever knows a class. It grows with each class's different values, not its rows."""

from dataclasses import dataclass, field

import numpy as np

from synth_eval_spark.arrays import Array, Flags, Floats, Ints, collapse, digest, order_by, positions
from synth_eval_spark.values.canonical import Values
from synth_eval_spark.values.cells import Cells, NumberCells
from synth_eval_spark.values.histogram import Clusters

_NO_IDS, _NO_NUMBERS = np.empty(0, np.int64), np.empty(0)


@dataclass(frozen=True)
class Secret:
    """A sensitive column, and what the real table says would be news about it."""

    cells: Cells
    obvious: tuple[int, ...]  # Keys that half of real or more has: guessing those teaches nothing.
    clusters: Clusters | None

    def cells_in(self, classes: Ints, keys: Ints, numbers: Floats) -> Ints:
        """A digest of each row's class and cell. Every category is a cell."""
        if isinstance(self.cells, NumberCells):
            keys = self.cells.of(Values(numbers, np.zeros(len(keys), np.int8), keys))
        return digest([classes, keys], 0)


class Totals:
    """Rows by a digest."""

    def __init__(self) -> None:
        self.ids, self.rows = _NO_IDS, _NO_NUMBERS

    def add(self, ids: Ints, rows: Floats) -> None:
        if not len(ids):
            return
        ids = np.r_[self.ids, ids]
        first, self.rows = collapse([ids], np.r_[self.rows, rows])
        self.ids = ids.take(first)

    def of(self, ids: Ints) -> Floats:
        return np.r_[self.rows, 0].take(positions(ids, self.ids, -1))


@dataclass
class Numbers:
    """Enough of each class's numbers to tell whether any is within reach of a real one.

    No reach is shorter than the deviation. So in each stretch of that length, the lowest and highest stand for all.
    """

    clusters: Clusters
    edges: Floats = field(repr=False)  # Real has no number beyond them, so one stretch serves for each end.
    classes: Ints = field(default_factory=lambda: _NO_IDS, repr=False)
    numbers: Floats = field(default_factory=lambda: _NO_NUMBERS, repr=False)

    def add(self, classes: Ints, numbers: Floats) -> None:
        classes, numbers = np.r_[self.classes, classes], np.r_[self.numbers, numbers]
        order = order_by(classes, numbers)
        classes, numbers = classes.take(order), numbers.take(order)
        with np.errstate(over="ignore", invalid="ignore"):
            stretches = np.floor(numbers.clip(self.edges[0], self.edges[-1]) / self.clusters.deviation)
            is_last = (np.diff(stretches) != 0) | (classes[1:] != classes[:-1])
        is_an_end = (np.r_[True, is_last] | np.r_[is_last, True])[: len(numbers)]
        self.classes, self.numbers = classes[is_an_end], numbers[is_an_end]

    def are_within_reach(self, classes: Ints, numbers: Floats) -> Flags:
        gaps, first = np.full(len(classes), np.inf), positions(classes, self.classes, -1)
        shared = np.flatnonzero(first >= 0)
        # Complex numbers sort by their first part and then their second: here a class's first place, and the number.
        held = positions(self.classes, self.classes, -1) + 1j * self.numbers
        asked = first[shared] + 1j * numbers[shared]
        above = np.searchsorted(held, asked)
        for near in (held.take(places, mode="clip") for places in (above - 1, above) if len(shared)):
            with np.errstate(over="ignore"):
                gap = np.where(near.real == asked.real, np.abs(near.imag - asked.imag), np.inf)
            gaps[shared] = np.minimum(gaps[shared], gap)
        return gaps < self.clusters.reach(numbers)


class Offer:
    """One table's, of one secret."""

    def __init__(self, secret: Secret) -> None:
        self.secret, self.in_cells, self.numbers = secret, Totals(), None
        self.words = Totals()  # And missing, in a numeric column. Several may share a cell.
        if isinstance(secret.cells, NumberCells) and secret.clusters and secret.clusters.deviation:
            self.numbers = Numbers(secret.clusters, secret.cells.edges)

    def add(self, classes: Ints, keys: Ints, numbers: Floats, rows: Floats) -> None:
        self.in_cells.add(self.secret.cells_in(classes, keys, numbers), rows)
        if isinstance(self.secret.cells, NumberCells):
            absent = np.isnan(numbers)
            self.words.add(digest([classes[absent], keys[absent]], 0), rows[absent])
            if self.numbers:
                self.numbers.add(classes[~absent], numbers[~absent])

    def matched(self, classes: Ints, keys: Ints, numbers: Floats) -> tuple[Floats, Array]:
        """For some real people: the rows of their class that are in their cell, and whether any teaches the secret."""
        same = self.in_cells.of(self.secret.cells_in(classes, keys, numbers))
        is_news = ~np.isin(keys, self.secret.obvious)
        if not isinstance(self.secret.cells, NumberCells):
            return same, is_news & (same > 0)
        teaches, present = is_news & (self.words.of(digest([classes, keys], 0)) > 0), ~np.isnan(numbers)
        teaches[present] = self.numbers.are_within_reach(classes[present], numbers[present]) if self.numbers else False
        return same, teaches
