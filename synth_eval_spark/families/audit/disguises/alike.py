"""Disguises among columns that have the same few codes, as a questionnaire's do, where no margin need show them."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations

import numpy as np

from synth_eval_spark.arrays import Floats, Ints, positions
from synth_eval_spark.families.audit.disguises.codes import Recoding, residuals
from synth_eval_spark.families.audit.disguises.sample import Sample
from synth_eval_spark.values.canonical import MISSING

_MOST_CODES, _ALL_ORDERS_UP_TO = 11, 5
_FEWEST_COLUMNS, _MOST_COLUMNS = 4, 32
_FEWEST_MATCHES, _MOST_CHECKED = 10, 4
_SLOTS = 2**20
_SWEEPS = 8


def like_columns(pool: Sample) -> tuple[list[int], Ints]:
    """The places of the largest set of columns with the same codes, if there are several, and those codes."""
    groups = defaultdict(list)
    for place, column in enumerate(pool):
        if not column.is_quantity and 1 < len(keys := np.setdiff1d(column.categories[0], [MISSING])) <= _MOST_CODES:
            groups[tuple(keys.tolist())].append(place)
    codes, places = max(groups.items(), key=lambda each: len(each[1]), default=((), []))
    return places if len(places) >= _FEWEST_COLUMNS else [], np.array(codes, np.int64)


def _coded(sample: Sample, places: list[int], codes: Ints) -> Ints:
    return np.array([positions(sample[place].keys, codes, len(codes)) for place in places])


def common_recoding(pool: Sample, own: Sample, places: list[int], codes: Ints) -> Recoding | None:
    """The one change of codes, if any, that makes many of the candidate's new rows equal rare rows of the pool.

    Whole rows show it in a few people, where the pairs would need half of them.
    """
    ours, theirs = (_Rows(_coded(each, places[:_MOST_COLUMNS], codes), len(codes)) for each in (pool, own))
    plain = tuple(range(len(codes)))
    hashes, index, rows = np.unique(ours.hashes(plain), return_inverse=True, return_counts=True)
    is_rare, is_new = rows[index] == 1, ~np.isin(theirs.hashes(plain), hashes)
    rare, is_possible = hashes[rows == 1], np.zeros(_SLOTS, bool)
    is_possible[rare % _SLOTS] = True

    def matches(found: Ints) -> int:
        return len(np.intersect1d(found[is_possible[found % _SLOTS]], rare))

    counts = {order: matches(theirs.hashes(order)[is_new]) for order in _orders(len(codes)) if order != plain}
    for order in sorted(counts, key=counts.__getitem__, reverse=True)[:_MOST_CHECKED]:
        # The pool's own rare rows, changed in the same way, show how many would match by chance.
        chance = (matches(ours.hashes(order)[is_rare]) + 1) * is_new.sum() / max(is_rare.sum(), 1)
        if counts[order] > _FEWEST_MATCHES + 3 * chance:
            return Recoding.onto(pool[places[0]], codes, codes[list(order)])
    return None


class _Rows:
    """A row's hash is a sum over its columns, and so over its codes, which makes each order of them cheap to try."""

    def __init__(self, coded: Ints, size: int) -> None:
        terms = np.random.default_rng(0).integers(-(2**63), 2**63, (size + 1, len(coded)))
        self._parts = np.array([terms @ (coded == code) for code in range(size + 1)])

    def hashes(self, order: tuple[int, ...]) -> Ints:
        """Missing and unknown codes, which come last, stay."""
        return self._parts[np.arange(len(order) + 1), [*order, len(order)]].sum(axis=0)


def _orders(size: int) -> Iterator[tuple[int, ...]]:
    if size <= _ALL_ORDERS_UP_TO:
        return permutations(range(size))
    return (tuple((way * code + shift) % size for code in range(size)) for way in (1, -1) for shift in range(size))


def shuffled_columns(pool: Sample, own: Sample, places: list[int], codes: Ints) -> dict[int, int]:
    """Each column's source, if the pairs fit the pool's far better with the columns in another order."""
    count, size = len(places), len(codes)
    if count > _MOST_COLUMNS:
        return {}
    ours, theirs = (
        residuals(list(_coded(each, places, codes)), [size] * count).reshape(count, size, count, size).swapaxes(1, 2)
        for each in (pool, own)
    )
    # How like each of the pool's pairs is to each of the candidate's.
    likeness = np.tensordot(ours, theirs, ((2, 3), (2, 3)))
    plain = np.arange(count)
    starts = [_assigned(likeness.max(axis=3).sum(axis=1)), plain[::-1], *(np.roll(plain, by) for by in plain[1:])]
    order = max((_ascend(likeness, start) for start in starts), key=lambda each: np.vdot(ours, theirs[each][:, each]))
    change = theirs[order][:, order] - theirs
    # The bar is what the best of so many orders would reach by chance.
    least = (2 * np.log(plain + 1).sum()) ** 0.5 + 1
    is_better = np.vdot(ours, change) > least * np.linalg.norm(change)
    return {places[to]: places[source] for to, source in enumerate(order) if is_better and to != source}


def _ascend(likeness: Floats, order: Ints) -> Ints:
    for _ in range(_SWEEPS):
        before, order = order, _assigned(likeness[:, np.arange(len(order)), :, order].sum(axis=0))
        if (order == before).all():
            break
    return order


def _assigned(gains: Floats) -> Ints:
    from scipy.optimize import linear_sum_assignment  # Slow to import.

    return linear_sum_assignment(gains, maximize=True)[1]
