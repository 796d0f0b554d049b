"""Figures that stay near the truth, but from which no small count of real people can be worked out.

The families score a run twice: exactly for the verdict, and with a `Blur` for all that is shown. A reader is assumed to
have every output and every candidate. Where it can, a blur puts a fixed stand-in in place of a small count before the
formula is applied, so that the result is the same whatever the count was. Elsewhere it rounds.

The rule for each score, where `least` is `min_cell`:

- `hellinger` and `total_variation` take stand-ins if the column has a rare value, or a few missing. A sum over `least`
  or more rare values stays exact. IDR and the uniques do so if a few classes are small, and the others are known or
  few.
- `ks`, disclosure and the attribute attack are rounded for such a column, with a wider interval.
- Rules, orders, orphans, and a rare column's `out_of_range` and `unseen_combinations` are rounded, or shown as `least`
  rows would be, if they count a few rows or all but a few, or a rule's count is within a few of another that is known.
- Associations, and the distances of a pair, triple, group or history, are rounded if their table has a small cell and
  could be guessed from its margins. `pmse_ratio` is then withheld.
- `categories_lost` counts the rare values as one, if they have a few people between them.
- `copy_risk` and membership are rounded, or shown as if `least` people were not matched, if some column has a rare
  value and all but a few people are matched.
- An identifier's scores are 0, ½ or 1, or are rounded, if a few people have it or a few lack it.
- Means and spreads of any of these are worked out from their parts as shown.

A share is rounded to a step of at least twice `least` rows, and an association to half of √(`least` / rows).
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from math import ceil, floor, inf, log10, sqrt
from typing import Any

import numpy as np

from synth_eval_spark.arrays import Array, Flags, Ints
from synth_eval_spark.model.chance import excess
from synth_eval_spark.model.scores import Approximate, Score
from synth_eval_spark.secrecy.suppression import bars
from synth_eval_spark.values.cells import NumberCells
from synth_eval_spark.values.columns import Column


def round_step(least: float) -> float:
    """The first of 0.01, 0.02, 0.05, 0.1 and so on that is at least this."""
    power = floor(log10(least))
    return next(step for digit in (1, 2, 5, 10) if (step := float(f"{digit}e{power}")) >= least)


def to_step(figure: float, step: float) -> Approximate:
    return Approximate(f"{round(figure / step) * step:.12g}")


def on_the_same_side(figure: float | None, true: float, limits: Collection[float]) -> Any:
    """The figure, or if a limit lies between it and the true one, a figure just beside that limit."""
    for limit in limits:
        side = np.sign(true - limit)
        if figure is None or np.sign(figure - limit) != side:
            figure = float(limit + side * max(abs(limit) / 100, 1e-6))
    return figure


@dataclass(frozen=True)
class Blur:
    least: int = 1  # The fewest rows whose count may be known. With 1, nothing is blurred.

    @property
    def stand_in(self) -> float:
        """For a small count. It is no whole number, so it can't be mistaken for one."""
        return self.least / 2 - 0.25

    def few(self, counts: Array) -> Flags:
        return (counts > 0) & (counts < self.least)

    def share(self, count: float, rows: float) -> float:
        """A few rows, or all but a few, are shown as `least` rows would be."""
        if self.least > 1 and 0 < min(count, rows - count) < self.least:
            return self._off_the_ends(round(count / rows), rows)
        return count / rows

    def nearly_all(self, count: float, rows: float) -> float:
        """The same for a share of people who are matched. A few matches measure a leak, and stay as they are."""
        return self.share(count, rows) if 2 * count > rows else count / rows

    def excess(self, metric: str, found: int, rows: int, by_chance: int, chance_rows: int) -> Score:
        """The risk, from how many of real's people are matched and how many of the holdout's."""
        rate, chance = found / max(rows, 1), by_chance / max(chance_rows, 1)
        if isinstance(self.nearly_all(by_chance, max(chance_rows, 1)), Approximate):
            return self.rough_risk(excess(metric, rate, rows, chance, chance_rows), chance_rows - by_chance)
        return excess(metric, self.nearly_all(found, max(rows, 1)), rows, chance, chance_rows)

    def rough_risk(self, risk: Score, missed: float) -> Score:
        """The true risk, rounded, in a wider interval. It is a share of the rows that chance `missed`.

        Where those are few, a risk that was worked out from rounded rates could be anything.
        """
        if self.least == 1 or risk.value is None or risk.low is None or risk.high is None:
            return risk
        step = min(round_step(self.least / missed), 0.5)
        # Far below 0 the figures say only how few those rows are.
        value, low, high = (max(each, -1) / step for each in (risk.value, risk.low, risk.high))
        value, low, high = (to_step(each * step, step) for each in (value, floor(low), ceil(high)))
        return replace(risk, value=value, low=low, high=high)

    def rough_share(self, share: float, rows: float) -> float:
        """A share that `least` rows more or fewer would seldom change. Only none is 0, and only all is 1."""
        if self.least == 1 or share in (0, 1):
            return share
        is_few, step = min(share, 1 - share) * rows < self.least, min(round_step(2 * self.least / rows), 0.2)
        return self._off_the_ends(round(share) if is_few else to_step(share, step), rows)

    def _off_the_ends(self, share: float, rows: float) -> Approximate:
        margin = min(float(f"{self.least / rows:.2g}"), 0.5)  # Rounded, since `rows` may be a secret too.
        return Approximate(f"{min(max(share, margin), 1 - margin):.12g}")

    def rough_root(self, figure: float, rows: float) -> float:
        """A figure whose square one row changes by about 1 / `rows`, as an association's or a Hellinger distance's."""
        if self.least == 1:
            return figure
        step = min(round_step(sqrt(self.least / rows) / 2), 0.2)
        return to_step(figure, step) or Approximate(np.sign(figure) * step / 4)  # Only nothing is 0.

    def small_cells(self, column: Column) -> Flags:
        """The cells of real whose few rows a reader could tie to a value, which a band between two ranks lacks."""
        small = self.few(column.real_rows)
        if isinstance(column.cells, NumberCells) and (column.distinct or inf) > len(column.cells.edges):
            small[column.cells.inside] = False
        return small

    def has_small_count(self, column: Column) -> bool:
        """Whether the column's scores could give a small count away."""
        return bool(self.small_cells(column).any())

    def covering_cells(self, column: Column) -> Flags:
        """The larger cells whose counts the column's distribution withholds, since the small ones would follow."""
        shown, small = bars(column, self.least), self.small_cells(column)
        secret = [*shown.hidden, *shown.bar_of_cell[small]]
        return np.isin(shown.bar_of_cell, secret) & (column.real_rows >= self.least)

    def evened(self, counts: Array, small: Flags, covering: Flags, times: Ints) -> Array:
        """The counts with the same total, but with equal stand-ins for the `small`. The `covering` take up the rest.

        Each count occurs so many `times`.
        """
        evened, few = counts.astype(np.float64), float(counts @ (times * small))
        if cover := float(counts @ (times * covering)):
            shown = self.stand_in if 0 < few < self.least else few // self.least * self.least
            parts = np.ceil(counts / self.least) * covering
            evened[covering] = (max(cover + few - shown, 0) * parts / (parts @ times))[covering]
            few = shown
        evened[small] = few / max(int(times @ small), 1)
        return evened


EXACT = Blur()
