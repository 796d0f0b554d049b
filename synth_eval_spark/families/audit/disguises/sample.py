"""A bounded sample of a table, column by column, and how far two columns' distributions are apart."""

from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from operator import add

import numpy as np

from synth_eval_spark.arrays import Array, Floats, Ints, run_starts, uniform
from synth_eval_spark.families.audit.samples.kernel import EXTREMES, FOR_READINGS, Drawn
from synth_eval_spark.model.summary import Summary
from synth_eval_spark.values.canonical import MISSING, Notation, Values

FEWEST_ROWS = 20  # A distribution can't be told from fewer.
_NOTHING = np.empty(0)


@dataclass(frozen=True)
class Drawing:
    """One column of a sample."""

    keys: Ints = field(repr=False)
    numbers: Floats = field(repr=False)
    is_quantity: bool  # Otherwise it holds categories, of which missing is one.
    extremes: Floats = field(default_factory=lambda: _NOTHING, repr=False)  # Of the whole table's numbers.

    def take(self, rows: Array) -> "Drawing":
        return Drawing(self.keys[rows], self.numbers[rows], self.is_quantity)

    def values(self) -> Values:
        return Values(self.numbers, np.full(len(self.keys), Notation.NUMBER, np.int8), self.keys)

    def holding(self, values: Values) -> "Drawing":
        return replace(self, keys=values.key, numbers=values.number)

    @cached_property
    def ordered(self) -> Floats:
        """Its values in order. Any fixed order serves to compare categories."""
        if self.is_quantity:
            return np.sort(self.numbers[np.isfinite(self.numbers)])
        return np.sort(np.where(np.isnan(self.numbers), self.keys, self.numbers))

    @cached_property
    def known(self) -> Floats:
        """Its distinct numbers, in order."""
        numbers = np.sort(np.r_[self.numbers[np.isfinite(self.numbers)], self.extremes])
        return numbers[run_starts(numbers)]

    @cached_property
    def categories(self) -> tuple[Ints, Ints]:
        """The keys and their rows, commonest first."""
        keys, rows = np.unique(self.keys, return_counts=True)
        order = np.argsort(-rows, kind="stable")
        return keys[order], rows[order]

    @property
    def is_numbered(self) -> bool:
        """Whether every value that is present is a number."""
        return bool((np.isfinite(self.numbers) | (self.keys == MISSING)).all())


Sample = list[Drawing]  # By the column's place.


def sample_of(summaries: list[Summary], numeric: list[int], most: int) -> Sample:
    """About `most` rows or fewer, in which a distinct row recurs as its repeats ask."""
    pieces = [piece for each in summaries for piece in each.under(FOR_READINGS).values()]
    if not pieces:
        return []
    drawn = Drawn.joined(pieces)
    times = drawn.repeats * min(most / drawn.repeats.sum(), 1) + uniform([drawn.digests], -1)
    rows = np.repeat(np.arange(len(times)), times.astype(np.int64))
    ends = [found for each in summaries if (found := each.get(EXTREMES))]
    extremes = dict(zip(numeric, reduce(add, ends).numbers() if ends else [np.empty(0)] * len(numeric), strict=True))
    return [
        Drawing(keys[rows], numbers[rows], place in extremes, extremes.get(place, np.empty(0)))
        for place, (keys, numbers) in enumerate(zip(drawn.keys, drawn.numbers, strict=True))
    ]


def quantiles(ordered: Floats, shares: Floats) -> Floats:
    return ordered[(shares * len(ordered)).astype(np.int64)]


def shares_up_to(ordered: Floats, points: Array) -> Floats:
    return np.searchsorted(ordered, points, "right") / max(len(ordered), 1)


_POINTS = (np.arange(64) + 0.5) / 64


def gap(first: Floats, second: Floats) -> float:
    """Kolmogorov and Smirnov's distance between two ordered columns, at some of their values."""
    points = np.concatenate([quantiles(first, _POINTS), quantiles(second, _POINTS)])
    return float(np.abs(shares_up_to(first, points) - shares_up_to(second, points)).max())


def chance_gap(first: Floats, second: Floats) -> float:
    """The gap that two samples of one population pass once in about ten thousand."""
    return 2.2 * (1 / len(first) + 1 / len(second)) ** 0.5


def differ(pool: Drawing, own: Drawing) -> bool:
    """A small shift in a wide range shows sooner in the values past its ends than in the gap."""
    first, second = pool.ordered, own.ordered
    if min(len(first), len(second)) < FEWEST_ROWS:
        return False
    if pool.is_quantity:
        beyond = np.searchsorted(second, first[0]) + len(second) - np.searchsorted(second, first[-1], "right")
        if beyond > 12 * (1 + len(second) / len(first)):
            return True
    return gap(first, second) > chance_gap(first, second)
