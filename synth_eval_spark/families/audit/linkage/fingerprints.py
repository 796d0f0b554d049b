"""Fingerprints: digests of some of a row's columns, with quantities in bands, which a changed copy may still share."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from math import ceil, log2

import numpy as np

from synth_eval_spark.arrays import Array, Ints, digest
from synth_eval_spark.families.audit.linkage.rarity import Places, Rarity, Scale, Surprises

_FEWEST, MOST = 16, 64  # Fingerprints for each row.
_FOR_THE_POOL = 6_000_000  # A small pool can afford more for each row.
_BANDS = (4, 8, 16, 16, 32, 64, 256)
_MOST_GROUPS = 8  # Of columns, each of which is left out of one exact fingerprint.
_TO_SPARE = 10  # Bits beyond enough, with which even a common row makes the shortlist.
_NOT_WORTH_ANOTHER = 0.5  # Bits.
_FIRST_SALT = 100  # Well apart from that of a row's digest.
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
    exact: tuple[Places, ...] = ()  # Sets of columns that are compared unrounded.

    def __len__(self) -> int:
        return len(self.each) + len(self.exact)

    @classmethod
    def choose(
        cls,
        rarity: Rarity,
        layouts: list[Places],
        people: int,
        shortlist: int,
        seed: int,
        share: float = 1,
        with_exact: bool = False,
        most: int = MOST,
    ) -> "Fingerprints":
        """Some for each set of columns that a table has. `share` makes them fewer."""
        rng, count = np.random.default_rng(seed), ceil(share * min(max(_FOR_THE_POOL // people, _FEWEST), most))
        # With this much surprise, chance hits would just fill the shortlist.
        enough = max(log2(people), log2(people**2 / shortlist))
        banded, exact = [], []
        for places in dict.fromkeys(layouts):
            exact += (own := _all_but_a_group(rarity, places, enough) if with_exact else [])
            banded += _draw(rarity, places, count - len(own), enough, rng)
        return cls(rarity, tuple(banded), enough - 2, tuple(dict.fromkeys(exact)))

    def within(self, places: Places) -> "Fingerprints":
        usable = (terms for terms in self.each if all(term.place in places for term in terms))
        return replace(self, each=tuple(usable), exact=tuple(own for own in self.exact if set(own) <= set(places)))

    def of(self, surprises: Surprises) -> Iterator[tuple[Ints, Ints, Array]]:
        """For each fingerprint: the rows in which it is rare enough, and their digests and surprise."""
        from synth_eval_spark.families.audit.linkage.loops import add_term

        codes = surprises.codes
        for terms in self.each:
            digests, bits = np.zeros(codes.shape[1], np.int64), np.zeros(codes.shape[1], np.float32)
            for term in terms:
                add_term(codes[term.place], term.digests, term.bits, digests, bits)
            # This depends on the fingerprint alone, so rows that share one are all kept or all left out.
            rows = np.flatnonzero(bits >= self.least_bits)
            for overlap in surprises.overlaps_within({term.place for term in terms}):
                bits -= overlap
            yield rows, digests.take(rows), bits.take(rows)

    def unrounded(self, surprises: Surprises, keys: Mapping[int, Ints]) -> Iterator[tuple[Ints, Ints, Array]]:
        """The same for the exact ones. `keys` has each column's, by its place."""
        for number, places in enumerate(self.exact):
            bits = surprises.exactly(places)
            rows = np.flatnonzero(bits >= self.least_bits)
            yield rows, digest([keys[place] for place in places], _FIRST_SALT + number).take(rows), bits.take(rows)


def _all_but_a_group(rarity: Rarity, places: Places, enough: float) -> list[Places]:
    """Whichever one column a copy has changed, one of these lacks it. There are as few as leave each enough bits."""
    bits = {place: float(rarity.scales[place].shares @ rarity.scales[place].exact_bits) for place in places}

    def surprise(kept: Places) -> float:
        shared = (link.mean_bits for link in rarity.links if set(link.places) <= set(kept))
        return sum(bits[place] for place in kept) - sum(shared)

    def without_each_of(count: int) -> list[Places]:
        groups: list[list[int]] = [[] for _ in range(count)]
        for place in sorted(places, key=lambda place: -bits[place]):
            min(groups, key=lambda group: sum(map(bits.__getitem__, group))).append(place)
        return [tuple(place for place in places if place not in group) for group in groups if group]

    def worth(design: list[Places]) -> float:
        """The bits that are left to a copy, on average over the column that was changed."""
        return sum((len(places) - len(kept)) * min(surprise(kept), enough + _TO_SPARE) for kept in design) / len(places)

    if len(places) <= 2:  # One column alone is a value, and no copy of a row.
        return []
    designs = [without_each_of(count) for count in range(2, min(len(places), _MOST_GROUPS) + 1)]
    aim = max(map(worth, designs)) - _NOT_WORTH_ANOTHER
    chosen = next(design for design in designs if worth(design) >= aim)
    return [kept for kept in chosen if len(kept) > 1 and surprise(kept) >= enough - 2]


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
