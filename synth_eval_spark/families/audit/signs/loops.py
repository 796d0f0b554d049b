"""The compiled loops that compare a row with a target in full, and that weigh what was counted."""

from typing import NamedTuple

import numpy as np

from synth_eval_spark.arrays import Array, Ints
from synth_eval_spark.compiling import compiled
from synth_eval_spark.families.audit.signs.coding import LOWEST
from synth_eval_spark.families.audit.signs.probing import MOST_IN_A_CELL, Index

MISMATCH = 2**18  # What a different category adds to a distance: as much as a gap of half of all ranks, squared.
MET = 32
GAP_SHIFT = 3  # A gap in ranks loses so many bits before it is looked up.
_AT_ONCE = 256  # Rows. Each step takes them all, so that the processor can fetch many from memory together.


class Packed(NamedTuple):
    """Rows as they are compared in full: each array has a row for each, and the ordered columns come first."""

    marks: Array  # Sixteen bits of each value's hash.
    ranks: Array  # Of the ordered columns.
    digests: Ints  # Thirty-two bits of the whole row's.


class Closest(NamedTuple):
    """For each target, the best few rows by each measure, as the measure in the high half and the digest in the low.

    So equal rows count once, and the order in which rows arrive changes nothing.
    """

    by_surprise: Ints
    by_distance: Ints  # Negated, so that higher is closer here too.
    best_row: Array  # The place of the first by surprise, if it is among the rows in hand.
    met: Array  # For each row, some targets that it was already compared with, as `_place_and_tag` has them.


@compiled()
def compare(
    index: Index, found: Array, rows: Packed, targets: Packed, gains: tuple[Array, Array], is_pool: bool, best: Closest
) -> None:
    """`gains` are what an equal value is worth, for each target and column, and what a gap in ranks is."""
    pairs, entries = (
        np.empty((_AT_ONCE * MOST_IN_A_CELL, 2), np.uint32),
        np.empty((_AT_ONCE * MOST_IN_A_CELL, 2), np.int64),
    )
    for start in range(0, len(found), _AT_ONCE):
        new = pairs[: _new_pairs(index.last, index.before, found[start : start + _AT_ONCE], best.met, pairs)]
        _measure(new, rows, targets, gains, entries)
        _keep_the_best(new, entries, targets.digests, is_pool, best)


@compiled(inline="always")
def _place_and_tag(target: np.uint32) -> tuple[np.uint32, np.uint32]:
    """A tag is never 0, and fits 16 bits for up to two million targets."""
    return target % np.uint32(MET), target // np.uint32(MET) + np.uint32(1)


@compiled()
def _new_pairs(last: Array, before: Array, found: Array, met: Array, pairs: Array) -> np.uint64:
    """Fill the start of `pairs` with a row and a target that it has not met, and say how many there are."""
    count, one = np.uint64(0), np.uint64(1)
    for at in range(np.uint64(len(found))):
        target = last[np.uint32(found[at, 1])]
        while target >= 0:
            pairs[count, 0], pairs[count, 1] = found[at, 0], target
            count, target = count + one, before[np.uint32(target)]
    is_new = np.empty(count, np.uint8)
    for at in range(count):
        place, tag = _place_and_tag(pairs[at, 1])
        is_new[at] = met[pairs[at, 0], place] != tag
    kept = np.uint64(0)
    for at in range(count):
        row, own = pairs[at, 0], pairs[at, 1]
        place, tag = _place_and_tag(own)
        met[row, place], pairs[kept, 0], pairs[kept, 1] = tag, row, own
        kept += is_new[at]
    return kept


@compiled()
def _measure(pairs: Array, rows: Packed, targets: Packed, gains: tuple[Array, Array], entries: Ints) -> None:
    """Fill the start of `entries` with each pair's two, as `Closest` has them."""
    if_equal, if_near = gains
    own_marks, own_ranks, _ = targets
    marks, ranks, digests = rows
    ordered, columns = np.uint64(ranks.shape[1]), np.uint64(marks.shape[1])
    for at in range(np.uint64(len(pairs))):
        row, target = pairs[at, 0], pairs[at, 1]
        surprise = distance = np.int64(0)
        for column in range(ordered):
            gap = min(abs(np.int64(own_ranks[target, column]) - np.int64(ranks[row, column])), LOWEST - 1)
            worth = np.int64(if_equal[target, column])
            near = min(np.int64(if_near[np.uint64(gap >> GAP_SHIFT)]), worth)
            surprise += max(near, worth * (own_marks[target, column] == marks[row, column]))
            distance += (gap >> 5) * (gap >> 5)
        for column in range(ordered, columns):
            is_equal = np.int64(own_marks[target, column] == marks[row, column])
            surprise += is_equal * if_equal[target, column]
            distance += (1 - is_equal) * MISMATCH
        entries[at, 0], entries[at, 1] = surprise << 32 | digests[row], -distance << 32 | digests[row]


@compiled()
def _keep_the_best(pairs: Array, entries: Ints, own_digests: Ints, is_pool: bool, best: Closest) -> None:
    by_surprise, by_distance, best_row, _ = best
    deepest, matters = np.uint64(by_surprise.shape[1] - 1), np.empty(len(pairs), np.bool_)
    for at in range(np.uint64(len(pairs))):
        target, alike, close = pairs[at, 1], entries[at, 0], entries[at, 1]
        is_itself = is_pool & (own_digests[target] == alike & 0xFFFF_FFFF)
        matters[at] = ((alike > by_surprise[target, deepest]) | (close > by_distance[target, deepest])) & ~is_itself
    for pair in np.flatnonzero(matters):
        target, alike, close = np.uint64(pairs[pair, 1]), entries[pair, 0], entries[pair, 1]
        if alike > by_surprise[target, 0]:
            best_row[target] = pairs[pair, 0]
        _admit(by_surprise, target, alike)
        _admit(by_distance, target, close)


@compiled(inline="always")
def _admit(best: Ints, target: np.uint64, entry: np.int64) -> None:
    place = best.shape[1] - 1
    while place >= 0 and best[target, place] < entry:
        place -= 1
    if place < best.shape[1] - 1 and (place < 0 or best[target, place] != entry):
        for later in range(best.shape[1] - 1, place + 1, -1):
            best[target, later] = best[target, later - 1]
        best[target, place + 1] = entry


_KEPT = 0.3  # The chance that a leak keeps a person's values in some subset. The weights make up for any other.
_MISFIT = 0.05  # In a large cell, a generator's own error outweighs one person. This is its variance, over the square.
_STRATA = 13 * 40


@compiled()
def strata_of(people: Array, surprise: Array) -> Array:
    """Targets are alike in their chance of a match if their cells have about as many people, and are as rare."""
    strata = np.empty(len(people), np.uint16)
    for target in range(len(people)):
        size, count = min(people[target], 4) - 1, people[target] - 1
        while count >= 4 and size < 12:
            size, count = size + 1, count >> 1
        strata[target] = max(size, 0) * 40 + min(max(int(surprise[target] / 1.5), 0), 39)
    return strata


@compiled(fastmath=True, error_model="numpy")
def weigh_matches(cells: Array, strata: Array, people: Array, rows: Array, evidence: Array, sums: Array) -> None:
    """For each target, the log of how much likelier its cell's synthetic `rows` are if it was trained on.

    What chance gives is taken from the targets of its stratum. `sums` gets the evidence added by the size of the cell,
    and in its last row the most of any subset.
    """
    made, pooled = np.zeros(_STRATA), np.zeros(_STRATA)
    for target in range(len(cells)):
        cell = np.uint64(cells[target])
        made[strata[target]] += rows[cell]
        pooled[strata[target]] += people[cell]
    for first in range(0, _STRATA, 40):  # A thin stratum leans on all those of its size.
        usual = (made[first : first + 40].sum() + 0.5) / (pooled[first : first + 40].sum() + 0.5)
        for stratum in range(first, first + 40):
            made[stratum] = (made[stratum] + 0.5) / (pooled[stratum] + 0.5 / max(usual, 0.02))
    for target in range(len(cells)):
        cell = np.uint64(cells[target])
        expected = made[strata[target]] * max(people[cell], 1)
        odds = 1 - _KEPT + _KEPT * min(rows[cell], 2 * expected + 2) / expected
        own = np.log(np.float32(odds)) / (1 + _MISFIT * expected)
        evidence[target] = own
        sums[np.uint64(people[cell] > 1) + np.uint64(people[cell] > 5), target] += own
        sums[3, target] = max(sums[3, target], own)
