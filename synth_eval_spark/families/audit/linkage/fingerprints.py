"""Fingerprints: digests of some of a row's columns, with quantities in bands, which a changed copy may still share."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import ceil, log2

import numpy as np

from synth_eval_spark.arrays import Array, Ints
from synth_eval_spark.families.audit.linkage.rarity import Places, Rarity, Scale

_FEWEST, _MOST = 16, 64  # Fingerprints for each row.
_FOR_THE_POOL = 6_000_000  # A small pool can afford more for each row.
_BANDS = (4, 8, 16, 16, 32, 64, 256)
_TRIES = 20  # For each fingerprint, to find one that is new.


@dataclass(frozen=True)
class Term:
    """What one column adds to a fingerprint, by its code."""

    place: int
    digests: Ints
    bits: Array  # The surprise: -log2 of the share of the pool that is in the same band.
    mean_bits: float


Fingerprint = tuple[Term, ...]


@dataclass(frozen=True)
class Fingerprints:
    rarity: Rarity
    each: tuple[Fingerprint, ...]
    least_bits: float  # A commoner fingerprint has too many chance hits to be worth shuffling.

    @classmethod
    def choose(
        cls, rarity: Rarity, layouts: list[Places], people: int, shortlist: int, seed: int, share: float = 1
    ) -> "Fingerprints":
        """Some for each set of columns that a table has. `share` makes them fewer."""
        rng, count = np.random.default_rng(seed), ceil(share * min(max(_FOR_THE_POOL // people, _FEWEST), _MOST))
        # With this much surprise, chance hits would just fill the shortlist.
        enough = max(log2(people), log2(people**2 / shortlist))
        chosen = [each for places in dict.fromkeys(layouts) for each in _draw(rarity, places, count, enough, rng)]
        return cls(rarity, tuple(chosen), enough - 2)

    def within(self, places: Places) -> "Fingerprints":
        usable = (terms for terms in self.each if all(term.place in places for term in terms))
        return replace(self, each=tuple(usable))

    def of(self, codes: Array) -> Iterator[tuple[Ints, Ints, Array]]:
        """For each fingerprint: the rows in which it is rare enough, and their digests and surprise."""
        overlaps = {link.places: link.overlap(codes) for link in self.rarity.links}
        wide = codes.astype(np.intp)
        for terms in self.each:
            bits = np.zeros(codes.shape[1], np.float32)
            digests, places = np.zeros(codes.shape[1], np.int64), {term.place for term in terms}
            for term in terms:
                bits += term.bits.take(wide[term.place])
                digests += term.digests.take(wide[term.place])
            # This depends on the fingerprint alone, so rows that share one are all kept or all left out.
            rows = np.flatnonzero(bits >= self.least_bits)
            for linked, overlap in overlaps.items():
                if places.issuperset(linked):
                    bits -= overlap
            yield rows, digests.take(rows), bits.take(rows)

    def surprise(self, codes: Array, places: Places | None = None) -> Array:
        """Of whole rows, or of their columns at `places`."""
        places = places or tuple(range(len(codes)))
        alone = [-np.log2(self.rarity.scales[place].shares).take(codes[place]) for place in places]
        links = (link for link in self.rarity.links if set(link.places) <= set(places))
        return np.sum(alone, axis=0) - sum(link.overlap(codes) for link in links)


def _draw(rarity: Rarity, places: Places, count: int, enough: float, rng: np.random.Generator) -> list[Fingerprint]:
    """The fewer columns one has, the more changes it survives. So each has only enough to reach the shortlist."""
    chosen: dict[tuple[tuple[int, int], ...], Fingerprint] = {}
    for tried in range(count * _TRIES):
        bands = int(rng.choice(_BANDS))
        terms = (_term(int(place), rarity.scales[place], bands, rng) for place in rng.permutation(places))
        left_out = int(rng.choice([0, 1, 1, 2])) if len(places) > 2 else 0
        kept = _until(rarity, terms, enough + rng.uniform(1, 12), len(places) - left_out)
        # Without a quantity, whose bands start at random, the same columns make the same fingerprint.
        variant = tried if any(rarity.scales[term.place].numeric for term in kept) else 0
        chosen.setdefault(tuple(sorted((term.place, variant) for term in kept)), kept)
        if len(chosen) == count:
            break
    return list(chosen.values())


def _term(place: int, scale: Scale, bands: int, rng: np.random.Generator) -> Term:
    band = scale.bands(bands, rng.random()) if scale.numeric else np.arange(len(scale.shares))
    bits = -np.log2(np.minimum(np.bincount(band, scale.shares)[band], 1))
    digests = rng.integers(-(2**63), 2**63, band.max() + 1)[band]
    return Term(place, digests, bits.astype(np.float32), float(scale.shares @ bits))


def _until(rarity: Rarity, terms: Iterator[Term], bits: float, most_columns: int) -> Fingerprint:
    """The first terms that give the average row so much surprise."""
    kept: dict[int, Term] = {}
    for term in terms:
        kept[term.place] = term
        shared = (
            link.mean_bits for link in rarity.links if term.place in link.places and kept.keys() >= set(link.places)
        )
        bits -= term.mean_bits - sum(shared)
        if bits <= 0 or len(kept) == most_columns:
            break
    return tuple(kept.values())
