"""How rare each value is, learnt from a sample of the pool: real and the holdout together, whichever side a row is on.

Every value becomes a small *code*, which stands for at least 16 of the sample's people. The very same value is rarer
than its code, but never counts as rarer than one person in the pool. That is how often it would recur if real values
were dealt out to new rows, which is a leak of values, and must not be taken for copies of people.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from synth_eval_spark.arrays import Array, Floats, Ints, cuts_below, digest, positions
from synth_eval_spark.values.canonical import Values

_PEOPLE_PER_CODE = 16
_LEVELS_OF_A_CATEGORY, _LEVELS_OF_A_QUANTITY = 64, 16  # At which links between columns are learnt.
_SMOOTHING = 2.0  # Rows added to both what was seen and what was expected of a combination.
_WEAKEST_LINK = 0.02  # In bits for each row.
_FOLLOWS, _FEWEST_TIES = 0.25, 5  # A column follows another if it is equal in this share of the other's ties.
_ENOUGH_TIES = 200

Places = tuple[int, ...]  # Of the evaluated columns that a table has. An earlier release may lack some.


def raw(values: Values, numeric: bool) -> Ints:
    """Eight bytes for each entry: a category's key, or the bits of a number."""
    return values.number.view(np.int64) if numeric else values.key


@dataclass(frozen=True)
class Categories:
    """The common values have a code each, commonest first. The rare ones share a few more, by their hashes."""

    keys: Ints = field(repr=False)
    shared: int

    @classmethod
    def of(cls, keys: Ints, repeats: Ints, least: float) -> "Categories":
        distinct, place = np.unique(keys, return_inverse=True)
        rows = np.bincount(place, repeats)
        common = np.argsort(-rows, kind="stable")[: int((rows >= least).sum())]
        return cls(distinct[common], max(int(rows[rows < least].sum() / least), 1))

    @property
    def size(self) -> int:
        return len(self.keys) + self.shared

    def codes(self, keys: Ints) -> Ints:
        codes = positions(keys, self.keys, -1)
        rare = np.flatnonzero(codes < 0)
        codes[rare] = len(self.keys) + digest([keys[rare]], 0) % self.shared
        return codes


@dataclass(frozen=True)
class Quantities:
    """Codes in the order of the numbers, then one for missing. A number that many have is a code by itself."""

    cuts: Floats = field(repr=False)  # Halfway between neighbouring values, so a jittered one goes to the nearest.

    @classmethod
    def of(cls, bits: Ints, repeats: Ints, least: float) -> "Quantities":
        present = ~np.isnan(numbers := bits.view(np.float64))
        distinct, place = np.unique(numbers[present], return_inverse=True)
        rows = np.bincount(place, repeats[present])
        step, is_heap = (np.cumsum(rows) - rows) // least, rows >= least
        ends = np.flatnonzero((np.diff(step) > 0) | is_heap[1:] | is_heap[:-1])
        return cls(distinct[ends] / 2 + distinct[ends + 1] / 2)

    @property
    def size(self) -> int:
        return len(self.cuts) + 2

    def codes(self, bits: Ints) -> Ints:
        numbers = bits.view(np.float64)
        return cuts_below(self.cuts, numbers) + np.isnan(numbers)


@dataclass(frozen=True)
class Scale:
    """One column's codes, and the share of the pool that has each."""

    coder: Categories | Quantities
    shares: Floats
    finer: Floats  # For each code, the further bits of surprise if two people in it have the very same value.

    @property
    def exact_bits(self) -> Floats:
        return self.finer - np.log2(self.shares)

    @property
    def numeric(self) -> bool:
        return isinstance(self.coder, Quantities)

    def codes(self, values: Values) -> Array:
        return values.per_row(self.coder.codes(raw(values, self.numeric)).astype(np.uint16))

    def bands(self, count: int, offset: float = 0.0) -> Ints:
        """For each code, its band among so many of about equal share. Missing has one to itself."""
        present = self.shares[:-1]
        middles = (np.cumsum(present) - present / 2) / present.sum()
        return np.r_[np.floor(middles * count + offset), count + 1].astype(np.int64)

    @property
    def levels(self) -> Ints:
        if self.numeric:
            return self.bands(_LEVELS_OF_A_QUANTITY)
        return np.minimum(np.arange(len(self.shares)), _LEVELS_OF_A_CATEGORY)


@dataclass(frozen=True)
class Link:
    """Two columns that go together. Where both agree, their surprises overlap by `bits`, which may be negative."""

    first: int
    second: int
    levels: tuple[Ints, Ints]  # Of each one's codes.
    bits: Array  # By the two levels: their pointwise mutual information.
    mean_bits: float

    def overlap(self, codes: Array) -> Array:
        first, second = (levels.take(codes[place]) for levels, place in zip(self.levels, self.places, strict=True))
        return self.bits.take(first * self.bits.shape[1] + second)

    @property
    def places(self) -> tuple[int, int]:
        return self.first, self.second


@dataclass(frozen=True)
class Rarity:
    scales: tuple[Scale, ...]
    links: tuple[Link, ...]

    @classmethod
    def learn(cls, sample: Ints, repeats: Ints, numeric: list[bool], rows_each: float = 1, people: int = 0) -> "Rarity":
        """`sample` has a row of `raw` values for each column. A person has `rows_each` of its rows, on average.

        Without the pool's `people`, no value is taken to be rarer than its code.
        """
        scales, codes, total = [], [], repeats.sum()
        for values, is_numeric in zip(sample, numeric, strict=True):
            coder = (Quantities if is_numeric else Categories).of(values, repeats, _PEOPLE_PER_CODE * rows_each)
            codes.append(coder.codes(values))
            shares = np.maximum(np.bincount(codes[-1], repeats, coder.size), 1) / total
            most = np.log2(np.maximum(shares * people, 1))
            scales.append(Scale(coder, shares, np.minimum(_finer(values, codes[-1], coder.size), most)))
        for place in _followers(sample, codes, scales):
            scales[place] = replace(scales[place], finer=np.zeros(scales[place].coder.size))
        return cls(tuple(scales), _strongest_links(scales, codes, repeats))

    def codes(self, columns: list[Values], places: Places) -> Array:
        """A row for each column. A table has those at `places`, and the others' rows are left as 0."""
        codes = np.zeros((len(self.scales), len(columns[0].per_row(columns[0].notation))), np.uint16)
        for place, values in zip(places, columns, strict=True):
            codes[place] = self.scales[place].codes(values)
        return codes


class Surprises:
    """What some rows' `codes` are worth in bits, by the column and by the link."""

    def __init__(self, rarity: Rarity, codes: Array) -> None:
        wide = codes.astype(np.intp)
        self.codes, self.overlaps = codes, {link.places: link.overlap(wide) for link in rarity.links}
        self._alone = [scale.exact_bits.take(own) for scale, own in zip(rarity.scales, wide, strict=True)]

    def overlaps_within(self, places: Collection[int]) -> Iterator[Array]:
        return (bits for (first, second), bits in self.overlaps.items() if first in places and second in places)

    def exactly(self, places: Places | None = None) -> Array:
        """Of the very values of whole rows, or of their columns at `places`."""
        first, *others = places = places or tuple(range(len(self.codes)))
        bits = self._alone[first].copy()
        for place in others:
            bits += self._alone[place]
        return bits - sum(self.overlaps_within(set(places)))


def _finer(values: Ints, codes: Ints, size: int) -> Floats:
    """From how often two rows with one code have one value. A code has few pairs, so it leans on the column's rate."""
    _, first, rows = np.unique(values, return_index=True, return_counts=True)
    in_code, is_mixed = np.bincount(codes, minlength=size), np.bincount(codes[first], minlength=size) > 1
    equal, pairs = np.bincount(codes[first], rows * (rows - 1) / 2, size), in_code * (in_code - 1) / 2
    usual = (equal[is_mixed].sum() + 1) / (pairs[is_mixed].sum() + 1)
    return np.where(is_mixed, np.log2((pairs + 1 / usual) / (equal + 1)), 0)


def _followers(sample: Ints, codes: list[Ints], scales: list[Scale]) -> Iterator[int]:
    """Columns whose rare values come with another's, as coordinates do with a postcode, and so add no surprise."""
    is_rare = np.array([scale.finer[own] > 1 for scale, own in zip(scales, codes, strict=True)])
    waiting = sorted(np.flatnonzero(is_rare.any(axis=1)), key=lambda place: -scales[place].shares @ scales[place].finer)
    while waiting:
        leader = waiting.pop(0)
        rows = np.flatnonzero(is_rare[leader])
        rows = rows[np.argsort(sample[leader, rows], kind="stable")]
        tied = np.flatnonzero(np.diff(sample[leader, rows]) == 0)
        tied = tied[:: 1 + len(tied) // _ENOUGH_TIES]
        one, other = rows[tied], rows[tied + 1]
        also = (is_rare[:, one] & (sample[:, one] == sample[:, other])).sum(axis=1)
        follows = also >= max(_FOLLOWS * len(tied), _FEWEST_TIES)
        yield from (int(place) for place in waiting if follows[place])
        waiting = [place for place in waiting if not follows[place]]


def _strongest_links(scales: list[Scale], codes: list[Ints], repeats: Ints) -> tuple[Link, ...]:
    """Chow and Liu's tree: the strongest links that make no loop, so that no overlap is taken off twice."""
    levels = [scale.levels for scale in scales]
    rows = [own.take(column) for own, column in zip(levels, codes, strict=True)]
    sizes, weights = [int(own.max()) + 1 for own in levels], repeats.astype(np.float64)

    def table(first: int, second: int) -> tuple[Array, Array]:
        shape = sizes[first], sizes[second]
        seen = np.bincount(rows[first] * shape[1] + rows[second], weights, shape[0] * shape[1]).reshape(shape)
        expected = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / seen.sum()
        return seen, np.log2((seen + _SMOOTHING) / (expected + _SMOOTHING))

    def strength(pair: tuple[int, int]) -> float:
        seen, bits = table(*pair)
        by_chance = (seen.any(axis=1).sum() - 1) * (seen.any(axis=0).sum() - 1) / (2 * np.log(2))
        return float(((seen * bits).sum() - by_chance) / seen.sum())

    links, tree_of = [], np.arange(len(scales))
    for bits, (first, second) in sorted(
        ((strength(pair), pair) for pair in combinations(range(len(scales)), 2)), reverse=True
    ):
        if bits >= _WEAKEST_LINK and tree_of[first] != tree_of[second]:
            tree_of[tree_of == tree_of[first]] = tree_of[second]
            links.append(
                Link(first, second, (levels[first], levels[second]), table(first, second)[1].astype(np.float32), bits)
            )
    return tuple(links)
