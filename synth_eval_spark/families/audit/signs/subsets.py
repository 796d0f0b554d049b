"""The subsets of columns in which people and synthetic rows are matched: many, so that width hides nothing."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations, islice
from math import log2
from typing import Literal, NamedTuple

import numpy as np

from synth_eval_spark.families.audit.signs.coding import LOWEST, Coder
from synth_eval_spark.families.audit.signs.surprise import Surprise

Kind = Literal["value", "declared", "row", "pair", "banded pair", "part", "near", "region", "followed"]
Places = tuple[int, ...]

_USUAL, _MOST = 300, 900  # Subsets. Each costs a look-up for every row, so only a wide and small table has more.
_USUAL_COLUMNS = 15
_MOST_COUNTS = 12_000_000  # Subsets times targets, which bounds the memory.
_PAIR_BANDS = 32
# Rows that share a subset with a target are compared with it in full, unless the subset is more than this many bits
# short of telling everyone apart. Chance would then pair too many.
_SHORT_OF_UNIQUE = 4


class Term(NamedTuple):
    place: int
    bands: int = 0  # So many of equal share, or 0 for the exact value.
    offset: int = 0  # Where the bands start, so that no two subsets part the same neighbours.


@dataclass(frozen=True)
class Subset:
    kind: Kind
    terms: tuple[Term, ...]
    finds_pairs: bool = False

    @property
    def places(self) -> Places:
        return tuple(term.place for term in self.terms)


class _Recipe(NamedTuple):
    """For subsets that are drawn at random."""

    kind: Kind
    share: float  # Of all the subsets.
    bands: tuple[int, ...]
    bits: tuple[float, float]  # The range of their surprise, beyond what tells everyone apart.


_RECIPES = (
    _Recipe("part", 1 / 6, (0,), (0, 8)),
    _Recipe("near", 1 / 4, (6, 8, 12, 16, 32), (-1, 7)),
    _Recipe("region", 1 / 6, (2, 3, 4, 6), (-4, 2)),
)


def exactly(kind: Kind, places: Iterable[int]) -> Subset:
    return Subset(kind, tuple(map(Term, sorted(places))))


class Chooser:
    """It sees only the targets, real's and the holdout's together."""

    def __init__(self, coder: Coder, surprise: Surprise, people: int, seed: int) -> None:
        self.coder, self.unique, self.rng = coder, log2(people), np.random.default_rng(seed)
        self.bits = cache(lambda place, bands: float(surprise(place, bands).mean()))
        columns, targets = surprise.exact.shape
        self.varying = tuple(place for place in range(columns) if self.bits(place, 0) > 0)
        self.most = min(int(_USUAL * max(columns / _USUAL_COLUMNS, 1)), _MOST, max(_MOST_COUNTS // targets, _USUAL))

    def choose(self, known: Places, secrets: Places, groups: Sequence[Places] = ()) -> list[Subset]:
        """`known` are the quasi-identifiers. `groups` are columns that a copy is likely to keep together."""
        wanted = [
            *(exactly("value", [place]) for place in self.varying),
            *self._declared(known, secrets),
            *(exactly("row", places) for places in (self.varying, *groups)),
            *self._pairs(),
            *(each for recipe in _RECIPES for each in self._drawn(recipe, groups)),
        ]
        once: dict[tuple[Term, ...], Kind] = {}
        for each in wanted:
            once.setdefault(each.terms, each.kind)
        return [Subset(kind, terms, self._finds_pairs(kind, terms)) for terms, kind in once.items() if terms]

    def _finds_pairs(self, kind: Kind, terms: tuple[Term, ...]) -> bool:
        bits = sum(self.bits(term.place, term.bands) for term in terms)
        return kind != "banded pair" and bits >= self.unique - _SHORT_OF_UNIQUE

    def _declared(self, known: Places, secrets: Places) -> Iterator[Subset]:
        """What an attacker knows, with each secret. Any other column may be a secret to someone too."""
        others = sorted(set(self.varying) - {*known, *secrets}, key=lambda place: -self.bits(place, 0))
        added = [(), secrets, *((place,) for place in (*secrets, *others))]
        return (exactly("declared", {*known, *each}) for each in added[: self.most // 10 + len(secrets)] if known)

    def _pairs(self) -> Iterator[Subset]:
        """If there are too many, those that say most about a person."""
        bits = {place: self.bits(place, 0) for place in self.varying}
        pairs = sorted(combinations(self.varying, 2), key=lambda pair: -bits[pair[0]] - bits[pair[1]])
        yield from (exactly("pair", pair) for pair in pairs[: self.most // 4])
        banded = (tuple(self._term(place, _PAIR_BANDS) for place in pair) for pair in pairs)
        with_bands = (terms for terms in banded if any(term.bands for term in terms))
        yield from (Subset("banded pair", terms) for terms in islice(with_bands, self.most // 8))

    def _drawn(self, recipe: _Recipe, groups: Sequence[Places]) -> Iterator[Subset]:
        for number in range(int(self.most * recipe.share)):
            # Every other one keeps within a group or, without any, to neighbouring columns, which are often related.
            if number % 2:
                order = self.rng.permutation(self.varying)
            elif groups:
                order = self.rng.permutation(groups[number // 2 % len(groups)])
            else:
                order = self._from_anywhere() if recipe.kind == "part" else self.rng.permutation(self.varying)
            bands, bits = int(self.rng.choice(recipe.bands)), self.unique + self.rng.uniform(*recipe.bits)
            yield Subset(recipe.kind, tuple(sorted(self._enough(order.tolist(), bands, bits))))

    def _from_anywhere(self) -> np.ndarray:
        return np.roll(self.varying, self.rng.integers(len(self.varying) + 1))

    def _enough(self, places: list[int], bands: int, bits: float) -> Iterator[Term]:
        for place in places:
            yield (term := self._term(place, bands))
            if (bits := bits - self.bits(place, term.bands)) <= 0:
                return

    def _term(self, place: int, bands: int) -> Term:
        ranking = self.coder.rankings.get(place)
        if bands and ranking and ranking.distinct > bands:
            return Term(place, bands, int(self.rng.integers(LOWEST)))
        return Term(place)
