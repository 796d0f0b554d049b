"""Which of two columns is the greater, row by row.

A date that is known only to the day, the month or the year is stored as that period's first instant. So it seems to
come before anything else in the same period, and must not be taken to.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np

from synth_eval_spark.arrays import Floats, Ints
from synth_eval_spark.model.summary import Key
from synth_eval_spark.values.parsing import DAY

_ENOUGH_ROWS = 20
PERIODS = ("instant", "second", "minute", "hour", "day", "month", "year")
_LENGTHS = (1_000_000, 60_000_000, 3_600_000_000, DAY)  # Of those whose length is fixed, from the second on.
# For each period, about the share of the starts of the one before that are its starts too.
_BY_CHANCE = (1, 1 / 1000, 1 / 60, 1 / 60, 1 / 24, 1 / 30, 1 / 12)
_LEAST_P = 1e-4

Order = tuple[int, int]  # The columns that should be the lesser and the greater.


def _period_starts(instants: Floats) -> Iterator[Floats]:
    """For each of PERIODS, the start of the one that each instant is in."""
    yield instants
    for length in _LENGTHS:
        yield np.floor(instants / length) * length
    days = np.floor(np.nan_to_num(instants) / DAY).astype(np.int64).view("M8[D]")
    for unit in ("M8[M]", "M8[Y]"):
        yield np.where(np.isnan(instants), np.nan, days.astype(unit).astype("M8[D]").view(np.int64) * float(DAY))


def _greater(numbers: Floats) -> Ints:
    return np.array([np.count_nonzero(column > numbers, axis=1) for column in numbers])


@dataclass(frozen=True)
class Orders:
    """Numbers of rows, for each of PERIODS and for columns i and j. Plain numbers have only the first period."""

    greater: Ints  # [period, i, j]: in which i is in a later period than j.
    inside: Ints  # [period, i, j]: in which j is the start of i's period, and of no shorter one that i is in.
    at_start: Ints  # [period, j]: in which j is the start of a period.
    compared: Ints  # [i, j]: in which both are present.

    @classmethod
    def of(cls, columns: list[Floats]) -> "Orders":
        numbers = np.stack(columns)
        present = (~np.isnan(numbers)).astype(np.float64)
        greater, compared = _greater(numbers)[None], (present @ present.T).astype(np.int64)
        return cls(greater, np.zeros_like(greater), compared.diagonal()[None].copy(), compared)

    @classmethod
    def of_dates(cls, columns: list[Floats]) -> "Orders":
        exact, instants = cls.of(columns), np.stack(columns)
        greater, inside, at_start = list(exact.greater), list(exact.inside), list(exact.at_start)
        for finer, starts in pairwise(_period_starts(instants)):
            is_start = starts == instants
            at_start.append(np.count_nonzero(is_start, axis=1))
            if np.array_equal(finer, starts, equal_nan=True):
                greater.append(greater[-1])
                inside.append(inside[0])
                continue
            greater.append(_greater(starts))
            inside.append(np.zeros_like(inside[0]))
            for place, rows in enumerate(map(np.flatnonzero, is_start)):
                start = instants[place, rows]
                inside[-1][:, place] = np.count_nonzero((starts[:, rows] == start) & (finer[:, rows] > start), axis=1)
        return cls(np.array(greater), np.array(inside), np.array(at_start), exact.compared)

    def __add__(self, other: "Orders") -> "Orders":
        return Orders(*(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True)))

    def precision(self, place: int) -> int:
        """The longest period that all a column's values are the start of."""
        return int(np.count_nonzero(self.at_start[:, place] == self.at_start[0, place])) - 1

    def _stops_at(self, period: int, place: int) -> bool:
        """Whether some of a column's values are known only to this period: far more start one than chance gives."""
        from scipy.special import bdtrc

        rows, among = self.at_start[period, place], self.at_start[period - 1, place]
        return period <= self.precision(place) or bool(bdtrc(rows - 1, among, _BY_CHANCE[period]) < _LEAST_P)

    def hiding(self, order: Order) -> list[int]:
        """The periods whose starts make some rows seem to break an order."""
        return np.flatnonzero(self.inside[:, order[0], order[1]]).tolist()

    def broken(self, order: Order, real: "Orders") -> int:
        """The rows that break an order, at the coarsest precision that the two columns have here or in real."""
        coarsest = max(map(real.precision, order))
        longer = (period for period in self.hiding(order) if period > coarsest)
        excused = [period for period in longer if any(each._stops_at(period, order[1]) for each in (self, real))]
        return int(self.greater[coarsest][order] - sum(self.inside[period][order] for period in excused))

    def kept(self, but_for: float = 0) -> Iterator[Order]:
        """Each order that holds in all but a share of the rows. Equal columns come both ways round."""
        surely = self.greater[0] - self.inside.sum(axis=0)
        for pair in combinations(range(len(surely)), 2):
            for order in (pair, pair[::-1]) if self.compared[pair] >= _ENOUGH_ROWS else ():
                if surely[order] <= but_for * self.compared[order]:
                    yield order


ORDERS: Key[Orders] = Key("orders")
