"""The evidence that one way of linking rows to people gave, from its shortlists."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from math import log2

import numpy as np

from synth_eval_spark.arrays import Flags, Floats
from synth_eval_spark.families.audit.linkage.linking import REAL_SIDE, Shortlist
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


def weighed(shortlist: Shortlist, bits: Floats | None = None) -> Pairs:
    pairs = shortlist.pairs
    evidence = pairs["bits"] if bits is None else bits
    return Pairs(pairs["person"].copy(), pairs["row"].copy(), pairs["side"] == REAL_SIDE, evidence, pairs["bits"])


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
