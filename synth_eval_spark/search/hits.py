"""The rows found nearest to some queries. Hits from different parts of a table merge exactly."""

from dataclasses import dataclass

import numpy as np

from synth_eval_spark.arrays import Array, Floats, Ints, order_by, run_starts

TIE = 1e-9  # Distances that differ by no more than this are equal.


@dataclass(frozen=True)
class Hits:
    """For each query, its `depth` closest rows and all that tie with the last, by query and then by distance."""

    depth: int
    query: Ints
    distance: Floats
    label: Ints  # The row's value of the secret that neighbours vote on; 0 if there is none.
    repeats: Ints

    @classmethod
    def closest(cls, depth: int, query: Ints, distance: Floats, label: Ints, repeats: Ints) -> "Hits":
        """From hits in any order, some of which may be too far."""
        if not len(query):
            return cls(depth, query, distance, label, repeats)
        order = order_by(query, distance, label)
        starts = run_starts(query[order], distance[order], label[order])
        first = order[starts]
        every = cls(depth, query[first], distance[first], label[first], np.add.reduceat(repeats[order], starts))
        return every.where(every.distance <= every._per_hit(every.at_rank(depth)) + TIE)

    def __add__(self, other: "Hits") -> "Hits":
        return Hits.closest(self.depth, *map(np.concatenate, zip(self.arrays, other.arrays, strict=True)))

    @property
    def arrays(self) -> tuple[Array, Array, Array, Array]:
        return self.query, self.distance, self.label, self.repeats

    def where(self, chosen: Array | slice) -> "Hits":
        return Hits(self.depth, self.query[chosen], self.distance[chosen], self.label[chosen], self.repeats[chosen])

    def at_rank(self, rank: int) -> Floats:
        """Each query's distance to its rank-th closest row, or infinity if the table has fewer rows."""
        starts = run_starts(self.query)
        total = np.cumsum(self.repeats)
        place = np.searchsorted(total, total[starts] - self.repeats[starts] + rank)
        within = place < np.r_[starts[1:], len(total)]
        return np.where(within, self.distance[np.minimum(place, len(total) - 1)], np.inf)

    def ties(self) -> Ints:
        """How many rows tie for closest to each query."""
        tied = self.distance <= self._per_hit(self.at_rank(1)) + TIE
        return np.add.reduceat(self.repeats * tied, run_starts(self.query))

    def winners(self) -> tuple[Ints, Ints, Floats]:
        """(query, label, credit) for the labels with the most votes. A tied vote splits the credit."""
        order = order_by(self.query, self.label)
        starts = run_starts(self.query[order], self.label[order])
        query, label = self.query[order][starts], self.label[order][starts]
        votes = np.add.reduceat(self.repeats[order], starts)
        won = votes == np.maximum.reduceat(votes, run_starts(query))[query]
        return query[won], label[won], 1 / np.bincount(query[won])[query[won]]

    def _per_hit(self, per_query: Floats) -> Floats:
        return np.repeat(per_query, np.diff(run_starts(self.query), append=len(self.query)))
