"""The evidence that one way of linking rows to people gave, from its shortlists."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import compress
from math import log2

import numpy as np

from synth_eval_spark.arrays import Flags, Floats, Ints
from synth_eval_spark.families.audit.linkage.linking import NO_PAIRS, REAL_SIDE, Shortlist
from synth_eval_spark.families.audit.linkage.ranking import Lookalikes, Pairs, Pool
from synth_eval_spark.model.roles import TableId

_BEYOND_NEAR_LOOKALIKES, _BEYOND_THE_PAIRS = 10, 3  # Bits.
_NEAR_DOUBLES = 5  # So many of the closest unequal lookalikes may be double entries too, with a slip in one.


@dataclass(frozen=True)
class Hits:
    """One synthetic table's shortlist."""

    pairs: Pairs
    cutoff: float  # A pair whose fingerprint was no rarer than this may be missing.
    lookalikes: Lookalikes
    rows: int  # Of the table.
    keys: tuple[str, ...]  # The columns that its rows' digests are of.
    compared: tuple[str, ...]  # The names of the columns that could agree.
    agree: Flags = field(repr=False)  # For each of those, and each pair.
    # For one-offs, in place of those two: each view's columns. And each pair's view, then its stratum, which are also
    # tested one by one, so that one's chance hits can't hide another's leak.
    views: tuple[tuple[str, ...], ...] = ()
    groups: tuple[Ints, ...] = field(default=(), repr=False)

    def agreeing(self, chosen: Ints) -> list[tuple[str, ...]]:
        """For some of the pairs, the names of the columns in which the row is like the person."""
        if self.views:
            return [self.views[view] for view in self.groups[0][chosen].tolist()]
        return [tuple(compress(self.compared, agree)) for agree in self.agree.T[chosen].tolist()]

    @classmethod
    def of_sums(
        cls,
        own: Shortlist,
        lookalikes: Shortlist,
        rows: int,
        keys: tuple[str, ...],
        compared: str,
        bits: Callable[[Floats], Floats],
    ) -> "Hits":
        """`bits` makes evidence of a sum."""
        pairs, alike = (weighed(each, bits(each.pairs["bits"])) for each in (own, lookalikes))
        return cls(
            pairs,
            own.cutoff,
            lookalikes_of(alike, lookalikes.cutoff),
            rows,
            keys,
            (compared,),
            np.ones((1, len(pairs)), bool),
        )


@dataclass(frozen=True)
class Linkage:
    pool: Pool
    hits: Mapping[TableId, Hits]
    probes: Pairs  # What exact copies of a random few of real's people would give. Those not found are left out.
    probed: float  # How many were tried.
    text: str | None = None  # The column, if the rows were linked by its phrases.
    has_lookalikes: bool = True  # If not, the holdout is its only control.
    reading: str | None = None  # Its name, if its one candidate was read in other units or codes.

    @classmethod
    def needing_a_holdout(cls, pool: Pool, hits: Mapping[TableId, Hits], text: str | None = None) -> "Linkage":
        return cls(pool, hits, weighed(NO_PAIRS), 0, text, has_lookalikes=False)


def weighed(shortlist: Shortlist, bits: Floats | None = None) -> Pairs:
    pairs = shortlist.pairs
    evidence = pairs["bits"] if bits is None else bits
    return Pairs(pairs["person"].copy(), pairs["row"].copy(), pairs["side"] == REAL_SIDE, evidence, pairs["bits"])


NO_LOOKALIKES = Lookalikes(weighed(NO_PAIRS), -np.inf)


def lookalikes_of(pairs: Pairs, cutoff: float) -> Lookalikes:
    return Lookalikes(pairs[np.argsort(pairs.bits, kind="stable")], cutoff)


def most_by_chance(lookalikes: Pairs, pool: Pool) -> float:
    """Equal rows with more bits than this are one person entered twice, and show nothing of chance.

    Where chance makes rows equal, it makes many more that are nearly so.
    """
    unequal = np.sort(lookalikes.bits[lookalikes.person != lookalikes.row])[:-_NEAR_DOUBLES]
    return float((unequal + _BEYOND_NEAR_LOOKALIKES).max(initial=log2(pool.people**2) + _BEYOND_THE_PAIRS))


def with_foreseen(lookalikes: Lookalikes, probes: Pairs, probed: float, pool: Pool) -> Lookalikes:
    """Each probe stands for its share of the pool, and equals any one other person with a chance of 2^-surprise."""
    own = probes[np.argsort(probes.bits, kind="stable")]
    pairs = pool.people / probed * pool.people / 2 * 2.0**-own.shortlisted
    return replace(lookalikes, levels=own.bits, foreseen=np.r_[np.cumsum(pairs[::-1])[::-1], 0])
