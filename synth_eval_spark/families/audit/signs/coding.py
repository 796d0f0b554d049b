"""Rows as the signs compare them: a hash of each value and, for a number or date, its rank among the targets."""

from dataclasses import dataclass, field

import numpy as np

from synth_eval_spark.arrays import Array, Floats, Ints, cuts_below, digest
from synth_eval_spark.values.canonical import Values

RANK_BITS = 15
# The lowest rank. Missing has rank 0, so it is as far from every number as the two ends are from each other.
LOWEST = 2**RANK_BITS
_KNOTS = 1024
_FEWEST_ORDERED = 3  # Two values are simply equal or not.


@dataclass(frozen=True)
class Rows:
    """Each array has a row for each column."""

    keys: Ints = field(repr=False)
    numbers: Floats = field(repr=False)  # NaN for words and for missing.

    @classmethod
    def of(cls, columns: list[Values]) -> "Rows":
        return cls(np.stack([each.keys() for each in columns]), np.stack([each.numbers() for each in columns]))


@dataclass(frozen=True)
class Coded:
    hashes: Ints = field(repr=False)
    ranks: Array = field(repr=False)  # 0 throughout a column that has no order.

    @classmethod
    def joined(cls, parts: "list[Coded]") -> "Coded":
        return cls(np.hstack([each.hashes for each in parts]), np.hstack([each.ranks for each in parts]))

    def __len__(self) -> int:
        return self.hashes.shape[1]


@dataclass(frozen=True)
class Ranking:
    """One column's numbers to ranks. Ranks weigh a gap by the people who lie in it, however skewed the column is."""

    numbers: Floats = field(repr=False)
    shares: Floats = field(repr=False)  # Of the targets, those below each number and half of those at it.
    distinct: int

    @classmethod
    def of(cls, numbers: Floats) -> "Ranking":
        ordered, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
        up_to = np.cumsum(counts) / max(counts.sum(), 1)
        knots = np.unique(np.searchsorted(up_to[:-1], np.linspace(0, 1, _KNOTS))) if len(ordered) else slice(0)
        return cls(ordered[knots], (up_to - counts / max(counts.sum(), 1) / 2)[knots], len(ordered))

    def __call__(self, numbers: Floats) -> Array:
        """As with `np.interp`, whose search is several times as slow."""
        knots, inside = self.numbers, numbers.clip(self.numbers[0], self.numbers[-1])
        under = cuts_below(np.nextafter(knots[1:], -np.inf), inside)
        with np.errstate(over="ignore", invalid="ignore"):
            slopes = np.r_[np.diff(self.shares) / np.diff(knots), 0]
            shares = np.fmax(slopes.take(under) * (inside - knots.take(under)), 0) + self.shares.take(under)
        return ((LOWEST + shares.clip(0, 1) * (LOWEST - 1)) * ~np.isnan(numbers)).astype(np.uint16)


@dataclass(frozen=True)
class Coder:
    rankings: dict[int, Ranking]  # By place, for the columns that have an order.

    @classmethod
    def learn(cls, targets: Rows) -> "Coder":
        rankings = dict(enumerate(map(Ranking.of, targets.numbers)))
        return cls({place: each for place, each in rankings.items() if each.distinct >= _FEWEST_ORDERED})

    def __call__(self, rows: Rows) -> Coded:
        ranks = np.zeros(rows.keys.shape, np.uint16)
        for place, ranking in self.rankings.items():
            ranks[place] = ranking(rows.numbers[place])
        return Coded(np.stack([digest([keys], place) for place, keys in enumerate(rows.keys)]), ranks)
