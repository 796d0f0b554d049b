"""The differences in columns and in links, corrected for what sampling adds. These decide, where the paper's are shown.

Two samples of one population differ, and a small one seems to have links that are not there. Both grow with the
number of levels.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from synth_eval_spark.arrays import Flags, Floats
from synth_eval_spark.counting.counts import Classes

_DEVIATIONS = 4  # Standard errors. It is high because, of many columns and pairs, some stray far by chance.
# The mean and the spread of √max(z² − 1, 0), which is what chance leaves of a corrected gap, in standard errors.
_LEFT, _LEFT_SPREAD = 0.35, 0.6
_POSITIVE_PART = 0.4  # The mean of max(z, 0).
_SELDOM = 0.25  # Rare levels' variance is from a few large jumps, which move a root less than many small ones.
_MOST_TIMES_THE_LIMIT = 4  # Or a table could be so small that anything would do.
_FEWEST_ROWS = 30  # A smaller candidate is corrected no further, for the same reason.
_MANY, _MOST_SUMMED = 30, 80  # A cell that expects many rows follows χ². For one that doesn't, each count is tried.


class Gap(NamedTuple):
    names: tuple[str, ...]  # Of a column, or a pair.
    value: float


@dataclass(frozen=True)
class Gaps:
    """For each column, or each pair."""

    names: list[tuple[str, ...]]
    value: Floats
    error: Floats  # The standard error.
    drift: Floats  # The most bias that may be left, as where a person's rows are alike.

    @property
    def mean(self) -> float:
        return float(self.value.mean())

    @property
    def worst(self) -> tuple[str, ...]:
        return self.names[int((self.value - self.error).argmax())]

    @property
    def _is_sure(self) -> Flags:
        return self.value > self.drift + _DEVIATIONS * self.error

    @property
    def sure(self) -> list[Gap]:
        """Those that chance would not give."""
        return [Gap(self.names[place], float(self.value[place])) for place in np.flatnonzero(self._is_sure)]

    def allowed(self, limit: float) -> float:
        """The limit on the mean, raised to what chance could give if nothing is surely amiss."""
        spread = _LEFT_SPREAD * np.linalg.norm(self.error) / len(self.error)
        chance = float((self.drift + _LEFT * self.error).mean() + _DEVIATIONS * spread)
        return limit if self._is_sure.any() else min(max(limit, chance), _MOST_TIMES_THE_LIMIT * limit)


def _less(gap: Floats, variance: Floats) -> Floats:
    return np.sqrt(np.maximum(gap**2 - variance, 0))


class ByChance(NamedTuple):
    """Of a squared Hellinger distance, between two samples of one population."""

    mean: float
    variance: float  # Of the corrected distance.


def _with_new_values_apart(cells: Classes) -> Classes:
    """Values that real lacks share one cell. As many as new people would bring are made rare cells of their own.

    That is Good and Turing's share, from the values that real has once.
    """
    once = cells.count * (cells.real == 1)
    lumped = cells.synthetic * ((cells.real == 0) & (cells.count == 1))
    if not (once.any() and lumped.any()):
        return cells
    size = max(int(once @ cells.synthetic / once.sum() / 2), 1)  # They are rarer than those that real has once.
    plausible = (once.sum() + 2 * np.sqrt(once.sum())) * cells.synthetic_rows / cells.real_rows
    count = int(min(lumped.max(), np.ceil(plausible))) // size
    rest = cells.synthetic - size * count * (np.arange(len(lumped)) == lumped.argmax())
    return Classes(np.r_[cells.real, 0], np.r_[rest, size], np.r_[cells.count, count], np.r_[cells.holdout, 0])


def hellinger_by_chance(cells: Classes, real_repeats: float, own_repeats: float) -> ByChance:
    """Each cell's rows are dealt to the two tables at random. The repeats are how many rows are worth one."""
    from scipy.special import binom

    cells = _with_new_values_apart(cells)
    own_repeats = min(own_repeats, cells.synthetic_rows / _FEWEST_ROWS)
    real, own = cells.real / real_repeats, cells.synthetic / own_repeats
    worth, tables = real + own, np.array([real @ cells.count, own @ cells.count])
    share, weight = tables.min() / tables.sum(), worth / tables.sum()
    sizes, size_of = np.unique(np.maximum(worth.round(), 1), return_inverse=True)
    mean = 1 / (8 * sizes * share * (1 - share))
    variance, is_few = 2 * mean**2, sizes * share < _MANY
    few, dealt = sizes[is_few, None], np.arange(_MOST_SUMMED)
    rest = np.maximum(few - dealt, 0)
    chances = binom(few, dealt) * share**dealt * (1 - share) ** rest
    squares = (np.sqrt(dealt / few / share) - np.sqrt(rest / few / (1 - share))) ** 2 / 2
    mean[is_few] = (chances * squares).sum(axis=1)
    variance[is_few] = np.maximum((chances * squares**2).sum(axis=1) - mean[is_few] ** 2, 0)
    free = cells.count * (1 - weight)  # The tables' sizes are fixed, which holds a large cell back.
    expected = min(float(free @ (weight * mean[size_of])), 1 - 1 / max(tables.sum(), 2))
    spread = np.sqrt(free @ (weight**2 * variance[size_of])) / (1 - expected)
    # The last term allows for the long tail of a χ² with few cells.
    return ByChance(expected, float(_POSITIVE_PART * spread + (1 / tables).sum() / 8))


def column_gaps(names: list[str], distances: Floats, chance: list[ByChance], at_most: list[ByChance]) -> Gaps:
    """`at_most` is chance if all a person's rows were alike."""
    (mean, variance), (most, widest) = (np.reshape(each, (-1, 2)).T for each in (chance, at_most))
    unbiased = np.sqrt(np.maximum(distances**2 - mean, 0) / (1 - mean))
    drift = np.sqrt(np.maximum(most - mean, 0))
    return Gaps([(name,) for name in names], _less(unbiased, variance), np.sqrt(widest), drift)


@dataclass(frozen=True)
class Links:
    """One table's associations, for each of some pairs."""

    value: Floats
    rows: Floats
    # A pair's table has one more row and column than these. A number counts as two levels, so η has 1 as its fewer,
    # and Pearson's r, which has no bias, has 0 as its more.
    fewer: Floats
    more: Floats
    sparseness: Floats  # As in `Contingency`.

    def bias(self, repeats: Floats | float) -> Floats:
        """The mean of V² or η² between unrelated columns."""
        return self.more / np.maximum(self.rows / repeats - 1, self.more + 1)

    def corrected(self, repeats: Floats) -> Floats:
        """Bergsma's V, and Kelley's ε for η. Both sides shrink as the longer does, so that a perfect link stays 1."""
        bias = self.bias(repeats)
        return np.sign(self.value) * np.sqrt(np.maximum(self.value**2 - bias, 0) / (1 - bias))

    def variance(self, repeats: Floats | float) -> Floats:
        rows = np.maximum(self.rows / repeats, 1)
        of_chi_square = 2 * self.more * self.fewer + _SELDOM * self.sparseness
        spread = np.sqrt(of_chi_square / (1 - self.bias(repeats))) / np.maximum(self.fewer, 1) / rows
        return 1 / rows + _POSITIVE_PART * spread


def link_gaps(names: list[tuple[str, ...]], real: Links, own: Links, repeats: Floats, clustering: float) -> Gaps:
    """A generator may learn real's links as they were measured, bias and all, so any strength up to that is right."""
    found, weakest = own.corrected(repeats), real.corrected(repeats)
    gap = np.maximum(np.maximum(found - real.value, weakest - found), 0)
    most = np.maximum(repeats, clustering)
    real_drift, own_drift = (np.sqrt(each.bias(most) - each.bias(repeats)) for each in (real, own))
    return Gaps(
        names,
        _less(gap, real.variance(repeats) + own.variance(repeats)),
        np.sqrt(real.variance(most) + own.variance(most)),
        np.abs(own_drift - real_drift) + _for_rare_levels(real, own, np.minimum(found, weakest)),
    )


def _for_rare_levels(real: Links, own: Links, strength: Floats) -> Floats:
    """V weighs all levels alike, and a small sample has few rows or none of the rare ones. So a link can shift."""
    levels, biases = np.sort(np.maximum([real.fewer, own.fewer], 1), axis=0), np.array([real.bias(1), own.bias(1)])
    missed = 1 - np.sqrt(levels[0] / levels[1]) + np.ptp(biases, axis=0)
    return np.minimum(np.abs(strength) * missed / 2, np.sqrt(biases.max(axis=0)))
