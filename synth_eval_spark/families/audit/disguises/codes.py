"""Undo other codes: match a candidate's categories with the pool's by how common they are and what they go with.

What they go with is the residuals of the tables of pairs. In a copy these follow the pool's even where columns are
unrelated, since it shares the pool's accidents. So equally common categories can be told apart too.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from itertools import permutations
from math import lgamma

import numpy as np

from synth_eval_spark.arrays import Floats, Ints, positions
from synth_eval_spark.families.audit.disguises.levels import MOST_CATEGORIES, levels
from synth_eval_spark.families.audit.disguises.sample import Drawing, Sample, chance_gap
from synth_eval_spark.search.aligning import Relabelling
from synth_eval_spark.values.canonical import MISSING, Values

_BANDS = np.array([0.25, 0.5, 0.75])
_WIDEST = 256  # Levels that are matched together. A wider table is taken a block at a time.
_MOST_QUANTITIES = 12
_LARGEST_RESIDUAL = 4  # Or a few strong associations would drown the rest.
_AS_COMMON = 8  # The most that a match of two categories may cost, for them to count as equally common.
_STARTS, _SWEEPS = 3, 6
_ALL_ORDERS_UP_TO = 5  # Categories.
_LEAST_Z, _UNLIKE, _LEAST_PART = 4.5, 0.3, 0.2
_GROSS = 0.12  # A share of rows in the wrong categories that is too large to be a generator's error.


@dataclass(frozen=True)
class Recoding(Relabelling):
    """It gives a numbered category its number too, since the attacker measures how near two steps of a scale are."""

    numbers: Floats = field(repr=False)

    @classmethod
    def onto(cls, pool: Drawing, own: Ints, real: Ints) -> "Recoding":
        return cls(own, real, np.r_[pool.numbers, np.nan][positions(real, pool.keys, -1)])

    def __call__(self, values: Values) -> Values:
        place = positions(values.key, self.own, -1)
        return replace(super().__call__(values), number=np.where(place < 0, values.number, self.numbers[place]))


def is_recoded(pool: Drawing, own: Drawing) -> bool:
    """Whether the categories are as common as the pool's are, but under other names."""
    (keys, ours), (own_keys, theirs) = pool.categories, own.categories
    size = min(len(keys), MOST_CATEGORIES)
    wanted = ours[:size] / ours.sum()
    named = np.r_[theirs, 0][positions(keys[:size], own_keys, len(theirs))] / theirs.sum()
    ranked = np.r_[theirs, np.zeros(size)][:size] / theirs.sum()
    before, after = np.abs(named - wanted).sum() / 2, np.abs(ranked - wanted).sum() / 2
    return bool(before > max(_GROSS, 3 * after) and after < chance_gap(pool.ordered, own.ordered) + 0.02)


@dataclass(frozen=True)
class _Column:
    """A column's levels in both tables. A quantity has no keys, and its levels stay where they are."""

    place: int
    ours: Ints  # Each row's level. Those past `size` are left out.
    theirs: Ints
    size: int
    keys: Ints | None = None
    own_keys: Ints | None = None

    @classmethod
    def of(cls, place: int, pool: Drawing, own: Drawing, is_unfamiliar: bool) -> "_Column":
        if pool.is_quantity:
            return cls(place, *levels(pool, own, _BANDS))
        keys = _in_order(pool.categories[0][:MOST_CATEGORIES])
        size = len(keys)
        own_keys = _in_order(own.categories[0][:size]) if is_unfamiliar else keys
        return cls(place, positions(pool.keys, keys, size), positions(own.keys, own_keys, size), size, keys, own_keys)

    def costs(self) -> Floats:
        """For each of the pool's levels and each of the candidate's, half the χ² of their being as common."""
        ours, theirs = (
            (np.bincount(each, minlength=self.size)[: self.size] / len(each)) ** 0.5
            for each in (self.ours, self.theirs)
        )
        return 2 * (ours[:, None] - theirs) ** 2 / (1 / len(self.ours) + 1 / len(self.theirs))

    def rearrangements(self) -> Iterator[Ints]:
        """The usual ones: reversed, and shifted round. Missing, which comes last, stays."""
        assert self.keys is not None
        present = np.flatnonzero(self.keys != MISSING)
        few = len(present) <= _ALL_ORDERS_UP_TO
        moved = permutations(present) if few else (present[::-1], *(np.roll(present, by) for by in present[1:]))
        return (np.r_[each, len(present) : self.size].astype(np.int64) for each in moved)

    def recoding(self, pool: Drawing, order: Ints) -> Recoding | None:
        if self.keys is None or self.own_keys is None:
            return None
        held = order < len(self.own_keys)
        own, real = self.own_keys[order[held]], self.keys[held]
        return Recoding.onto(pool, own, real) if (own != real).any() else None


def _in_order(keys: Ints) -> Ints:
    return keys[np.lexsort((keys, keys == MISSING))]


def residuals(codes: list[Ints], sizes: list[int]) -> Floats:
    """Pearson's, for each level of each column with each level of every other."""
    wide = np.vstack([each == np.arange(size)[:, None] for each, size in zip(codes, sizes, strict=True)]).astype("f4")
    together = (wide @ wide.T).astype(np.float64)
    expected = np.outer(np.diag(together), np.diag(together)) / len(codes[0])
    column = np.repeat(np.arange(len(sizes)), sizes)
    found = (together - expected) / np.sqrt(expected + 1) * (column[:, None] != column)
    return found.clip(-_LARGEST_RESIDUAL, _LARGEST_RESIDUAL)


class _Block:
    """Columns that are matched together. An *order* gives the candidate's level for each of the pool's, end to end."""

    def __init__(self, columns: list[_Column]) -> None:
        self.columns = columns
        sizes = [each.size for each in columns]
        ends = np.cumsum(sizes)
        self.spans = [slice(end - each.size, end) for each, end in zip(columns, ends, strict=True)]
        self.plain = np.arange(ends[-1])
        self.ours = residuals([each.ours for each in columns], sizes)
        self.theirs = residuals([each.theirs for each in columns], sizes)
        self.costs = np.zeros_like(self.ours)
        for column, span in zip(columns, self.spans, strict=True):
            self.costs[span, span] = column.costs()

    def match_unfamiliar(self, free: list[int]) -> Ints:
        """The best order for the columns `free`, whose codes are surely not the pool's."""
        by_size = self._ascend(self.plain, free, np.zeros_like(self.theirs))
        return self._best([self.plain, by_size, *self._rearranged(self.plain, free)], free, self.theirs)

    def mend(self, order: Ints) -> Ints:
        """Change each column that is plainly in the wrong order, given the others."""
        for n in (n for n, each in enumerate(self.columns) if each.keys is not None):
            other = self._ascend(order, [n], self.theirs)
            if (other != order).any():
                change = self._under(other) - self._under(order)
                if np.vdot(self.theirs, change) > _LEAST_Z * (2 * np.vdot(change, change)) ** 0.5:
                    order = other
        return order

    def match_hidden(self, order: Ints) -> Ints | None:
        """Another order that fits the candidate, or a part of it, better than a search of so many would by chance."""
        options = [(self.costs[span, order[span]] < _AS_COMMON).sum(axis=1) for span in self.spans]
        free = [n for n, each in enumerate(self.columns) if each.keys is not None and options[n].max() > 1]
        if not (free and self.ours.any()):
            return None
        choices = sum(lgamma(count + 1) / count for n in free for count in options[n] if count)
        least = max((2 * choices) ** 0.5 + 1, _LEAST_Z)
        starts, usual = [order, *self._rearranged(order, free)], self._under(order)
        found = self._best(starts, free, self.theirs)
        if _fits_better(self.theirs, self._under(found), usual, least):
            return found
        # Rows that were left alone hold the search at `order`, unless their part is taken off.
        found = self._best(starts, free, _without(self.theirs, usual))
        return found if _fits_a_part(self.theirs, self._under(found), usual, least) else None

    def _under(self, order: Ints) -> Floats:
        """The pool's residuals, as they would stand in a copy that is coded in this order."""
        back = np.argsort(order)
        return self.ours[back][:, back]

    def _rearranged(self, order: Ints, free: list[int]) -> Iterator[Ints]:
        """Columns with the same codes are likely to have been changed alike."""
        alike = defaultdict(list)
        for n in free:
            alike[np.asarray(self.columns[n].keys).tobytes()].append(n)
        group = max(alike.values(), key=len)
        for moved in self.columns[group[0]].rearrangements() if len(group) > 1 else ():
            start = order.copy()
            for n in group:
                start[self.spans[n]] = order[self.spans[n]][moved]
            yield start

    def _best(self, starts: list[Ints], free: list[int], theirs: Floats) -> Ints:
        def worth(order: Ints) -> float:
            return float(np.vdot(self.ours, theirs[order][:, order]) / 2 - self.costs[self.plain, order].sum())

        chosen = [starts[0], *sorted(starts[1:], key=worth, reverse=True)[: _STARTS - 1]]
        return max((self._ascend(start, free, theirs) for start in chosen), key=worth)

    def _ascend(self, start: Ints, free: list[int], theirs: Floats) -> Ints:
        """Give each column in turn its best order, with the others' as they stand."""
        from scipy.optimize import linear_sum_assignment  # Slow to import.

        order = start.copy()
        for _ in range(_SWEEPS):
            before = order.copy()
            for span in (self.spans[n] for n in free):
                gains = self.ours[span] @ theirs[span][:, order].T - self.costs[span, span]
                order[span] = span.start + linear_sum_assignment(gains, maximize=True)[1]
            if (order == before).all():
                break
        return order

    def recodings(self, pool: Sample, order: Ints) -> dict[int, Recoding]:
        spans = zip(self.columns, self.spans, strict=True)
        found = {each.place: each.recoding(pool[each.place], order[span] - span.start) for each, span in spans}
        return {place: each for place, each in found.items() if each}


def _without(matrix: Floats, other: Floats) -> Floats:
    return matrix - other * (np.vdot(matrix, other) / (np.vdot(other, other) + 1e-9))


def _z(residuals: Floats, pattern: Floats) -> float:
    """How surely the residuals follow a pattern. Each pair is in a matrix twice."""
    spread = max(float(np.mean(residuals**2) * (pattern @ pattern)), float(residuals**2 @ pattern**2), 1e-9)
    return float(residuals @ pattern) / (2 * spread) ** 0.5


def _fits_better(theirs: Floats, new: Floats, usual: Floats, least: float) -> bool:
    theirs, new, usual = (each[new != usual] for each in (theirs, new, usual))
    return len(new) > 0 and _z(theirs, new) > least and _z(theirs, new - usual) > _LEAST_Z


def _fits_a_part(theirs: Floats, new: Floats, usual: Floats, least: float) -> bool:
    """Categories that are alike fit each other's places in any table, so the new pattern must be unlike the usual."""
    theirs, new, usual = (each[new != usual] for each in (theirs, new, usual))
    if abs(new @ usual) >= _UNLIKE * (new @ new):
        return False
    left, new = _without(theirs, usual), _without(new, usual)
    return bool(left @ new > _LEAST_PART * (new @ new)) and _z(left, new) > least


def recodings(pool: Sample, own: Sample, unfamiliar: Collection[int], is_disguised: bool) -> dict[int, Recoding]:
    """For the columns `unfamiliar`, and for any in which equally common categories were exchanged."""
    found: dict[int, Recoding] = {}
    for columns in _blocks(pool, own, unfamiliar):
        block = _Block(columns)
        free = [n for n, each in enumerate(columns) if each.place in unfamiliar]
        order = block.match_unfamiliar(free) if free else block.plain
        hidden = block.match_hidden(order)
        order = order if hidden is None else hidden
        found |= block.recodings(pool, block.mend(order) if is_disguised else order)
        if not found:  # A copy would be found by this block's columns as they are.
            break
    return found


def _blocks(pool: Sample, own: Sample, unfamiliar: Collection[int]) -> Iterator[list[_Column]]:
    """The categorical columns a few at a time, those `unfamiliar` first. Each block also has some quantities."""
    places = sorted((n for n, each in enumerate(pool) if not each.is_quantity), key=lambda n: n not in unfamiliar)
    quantities = [n for n, each in enumerate(pool) if each.is_quantity][: _MOST_QUANTITIES if places else 0]
    anchors = [_Column.of(place, pool[place], own[place], False) for place in quantities]
    block: list[_Column] = []
    for place in places:
        column = _Column.of(place, pool[place], own[place], place in unfamiliar)
        if block and sum(each.size for each in (*anchors, *block, column)) > _WIDEST:
            yield block + anchors
            block = []
        block.append(column)
    if block:
        yield block + anchors
