"""The compiled loops of the signs. Those that match rows to targets run for every row and subset."""

from typing import NamedTuple

import numpy as np

from synth_eval_spark.arrays import Array, Ints
from synth_eval_spark.compiling import compiled
from synth_eval_spark.families.audit.signs.coding import LOWEST, RANK_BITS

_ODD = np.int64(-0x61C8_8646_80B5_83EB)
MISMATCH = 2**18  # What a different category adds to a distance: as much as a gap of half of all ranks, squared.
MET = 32
GAP_SHIFT = 3  # A gap in ranks loses so many bits before it is looked up.
_MOST_IN_A_CELL = 4  # Targets. A row that shares its cell with more is close to none of them in particular.


class Index(NamedTuple):
    """The targets by their cell: those with one digest in some subset."""

    slots: Array  # A hash table of cells, with -1 where it is empty.
    digests: Ints  # By cell.
    sizes: Array
    last: Array  # One target in each.
    before: Array  # By target: another in its cell, or -1.
    cells: Array  # By target.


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
    met: Array  # For each row, some targets that it was already compared with, at their number modulo MET.


@compiled()
def subset_digests(hashes: Ints, ranks: Array, terms: Ints) -> Ints:
    digests = np.zeros(hashes.shape[1], np.int64)
    for term in range(len(terms)):
        place, bands, offset = terms[term]
        exact, ranked, factor = hashes[place], ranks[place], (2 * place + 1) * _ODD
        factor = (factor ^ factor >> 29) * _ODD | 1
        if bands:
            for row in range(len(digests)):
                digests[row] += ((ranked[row] * bands + offset) >> RANK_BITS) * factor
        else:
            for row in range(len(digests)):
                digests[row] += exact[row]
    return digests


@compiled(inline="always")
def _slot(slots: Array, digests: Ints, digest: int) -> np.uint64:
    last = np.uint64(len(slots) - 1)
    slot = np.uint64(digest * _ODD) >> np.uint64(40) & last
    while slots[slot] >= 0 and digests[np.uint64(slots[slot])] != digest:
        slot = slot + np.uint64(1) & last
    return slot


@compiled()
def indexed(targets: Ints) -> Index:
    size = 8
    while size < 3 * len(targets):
        size *= 2
    slots, digests = np.full(size, -1, np.int32), np.empty(len(targets), np.int64)
    sizes, last = np.zeros(len(targets), np.int32), np.full(len(targets), -1, np.int32)
    before, cells, count = np.empty(len(targets), np.int32), np.empty(len(targets), np.int32), 0
    for target in range(len(targets)):
        slot = _slot(slots, digests, targets[target])
        if slots[slot] < 0:
            slots[slot], digests[count] = count, targets[target]
            count += 1
        cell = np.uint64(slots[slot])
        cells[target], before[target], last[cell] = cell, last[cell], target
        sizes[cell] += 1
    return Index(slots, digests[:count], sizes[:count], last[:count], before, cells)


@compiled()
def count_rows(index: Index, rows: Ints, repeats: Ints, counts: Ints, found: Array) -> int:
    """Add the rows to their cells' `counts`. `found` gets a row and its cell for each that is in a small one."""
    slots, digests, sizes = index.slots, index.digests, index.sizes
    count = 0
    for row in range(len(rows)):
        cell = slots[_slot(slots, digests, rows[row])]
        if cell >= 0:
            counts[np.uint64(cell)] += repeats[row]
            found[count, 0], found[count, 1] = row, cell
            count += sizes[np.uint64(cell)] <= _MOST_IN_A_CELL
    return count


@compiled()
def compare(
    index: Index, found: Array, rows: Packed, targets: Packed, gains: tuple[Array, Array], is_pool: bool, best: Closest
) -> None:
    """`gains` are what an equal value is worth, for each target and column, and what a gap in ranks is."""
    if_equal, if_near = gains
    own_marks, own_ranks, own_digests = targets
    marks, ranks, digests = rows
    by_surprise, by_distance, best_row, met = best
    last, before = index.last, index.before
    ordered, columns = np.uint64(ranks.shape[1]), np.uint64(marks.shape[1])
    for pair in range(len(found)):
        row, following = np.uint64(found[pair, 0]), last[found[pair, 1]]
        digest = digests[row]
        while following >= 0:
            target = np.uint64(following)
            following = before[target]
            if met[row, target & np.uint64(MET - 1)] == target or (is_pool and own_digests[target] == digest):
                continue
            met[row, target & np.uint64(MET - 1)] = target
            surprise = distance = np.int64(0)
            for column in range(ordered):
                gap = min(abs(np.int64(own_ranks[target, column]) - np.int64(ranks[row, column])), LOWEST - 1)
                worth = np.int64(if_equal[target, column])
                near = min(np.int64(if_near[np.uint64(gap >> GAP_SHIFT)]), worth)
                surprise += max(near, worth * (own_marks[target, column] == marks[row, column]))
                distance += (gap >> 5) ** 2
            for column in range(ordered, columns):
                is_equal = np.int64(own_marks[target, column] == marks[row, column])
                surprise += is_equal * if_equal[target, column]
                distance += (1 - is_equal) * MISMATCH
            alike, close = surprise << 32 | digest, -distance << 32 | digest
            if alike > by_surprise[target, 0]:
                best_row[target] = row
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
