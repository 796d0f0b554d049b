"""The compiled loops that find the targets' cell of each row. They run for every row and subset.

Most rows are in no target's cell. So a cheap 32-bit *sketch* of their values rules them out, eight at a time, and only
the rest get a digest and are looked up. Each step is a loop of its own, so that no look-up waits for the one before.
"""

from typing import NamedTuple

import numpy as np

from synth_eval_spark.array_loops import ODD, hash_table, look_up
from synth_eval_spark.arrays import Array, Ints
from synth_eval_spark.compiling import compiled
from synth_eval_spark.families.audit.signs.coding import RANK_BITS

MOST_IN_A_CELL = 4  # Targets. A row that shares its cell with more is close to none of them in particular.
_BLOCK = 2048  # Rows. So many stay in the processor's cache from one step to the next.
_SIEVE_BITS = 15  # The sieve has 2 to this power words. Each cell sets two bits of one.


class Columns(NamedTuple):
    """Each array has a row for each column."""

    hashes: Ints
    levels: Array  # Where the targets have few values: which, or 0 for none of them. Otherwise 16 bits of the hash.
    ranks: Array


class Index(NamedTuple):
    """The targets by their cell: those with one digest in some subset."""

    slots: Array  # The hash table of the digests, which leads to each cell's first target.
    digests: Ints  # By target.
    sizes: Array  # By cell.
    last: Array  # One target in each.
    before: Array  # By target: another in its cell, or -1.
    cells: Array  # By target.


@compiled(inline="always")
def _band(rank: np.uint16, bands: int, offset: int) -> np.uint32:
    # numba widens every result, and only these casts let the compiler keep to 32 bits.
    return np.uint32(np.uint32(np.uint32(rank) * np.uint32(bands) + np.uint32(offset)) >> np.uint32(RANK_BITS))


@compiled()
def digest_rows(hashes: Ints, ranks: Array, terms: Ints, rows: Array, digests: Ints) -> None:
    """Fill the start of `digests`, for the `rows` with these numbers."""
    count = np.uint64(len(rows))
    for at in range(count):
        digests[at] = 0
    for term in range(len(terms)):
        place, bands, offset = terms[term, 0], terms[term, 1], terms[term, 2]
        if bands:
            factor = (2 * place + 1) * ODD
            factor = (factor ^ factor >> 29) * ODD | 1
            for at in range(count):
                digests[at] += np.int64(_band(ranks[place, rows[at]], bands, offset)) * factor
        else:
            for at in range(count):
                digests[at] += hashes[place, rows[at]]


@compiled()
def sketch(table: Columns, terms: Ints, factors: Array, start: np.uint64, sketches: Array) -> None:
    """Fill `sketches` for the rows from `start` on: the sum of each term's level or band, times its factor."""
    levels, ranks, count = table.levels, table.ranks, np.uint64(len(sketches))
    for at in range(count):
        sketches[at] = 0
    for term in range(len(terms)):
        place, bands, offset = terms[term, 0], terms[term, 1], terms[term, 2]
        factor = factors[term]
        if bands:
            for at in range(count):
                sketches[at] += _band(ranks[place, start + at], bands, offset) * factor
        else:
            for at in range(count):
                sketches[at] += np.uint32(levels[place, start + at]) * factor


@compiled()
def count_sketches(table: Columns, terms: Ints, factors: Array, repeats: Ints, counts: Ints) -> None:
    sketches = np.empty(_BLOCK, np.uint32)
    for first in range(0, len(repeats), _BLOCK):
        start, count = np.uint64(first), np.uint64(min(_BLOCK, len(repeats) - first))
        sketch(table, terms, factors, start, sketches[:count])
        for at in range(count):
            counts[sketches[at]] += repeats[start + at]


@compiled(inline="always")
def _in_the_sieve(own: np.uint32) -> tuple[np.uint32, np.uint32]:
    """Its word, and its bits there."""
    first, second = np.uint32(own >> np.uint32(7) & np.uint32(31)), np.uint32(own >> np.uint32(12) & np.uint32(31))
    return np.uint32(own >> np.uint32(32 - _SIEVE_BITS)), np.uint32(np.uint32(1) << first | np.uint32(1) << second)


@compiled()
def sieve_of(targets: Columns, terms: Ints, factors: Array) -> Array:
    sieve, sketches = np.zeros(2**_SIEVE_BITS, np.uint32), np.empty(targets.levels.shape[1], np.uint32)
    sketch(targets, terms, factors, np.uint64(0), sketches)
    for own in sketches:
        word, bits = _in_the_sieve(own)
        sieve[word] |= bits
    return sieve


@compiled()
def _sift(sieve: Array, sketches: Array, start: np.uint64, rows: Array) -> np.uint64:
    """Fill the start of `rows` with those that get through, and say how many do."""
    wanted, passes = np.empty(_BLOCK, np.uint32), np.zeros(_BLOCK, np.uint8)
    for at in range(np.uint64(len(sketches))):
        sketches[at], wanted[at] = _in_the_sieve(sketches[at])
    for at in range(np.uint64(len(sketches))):
        passes[at] = np.uint32(sieve[sketches[at]] & wanted[at]) == wanted[at]
    count, by_eights = np.uint64(0), passes.view(np.uint64)
    for eight in range(np.uint64(len(by_eights))):
        flags, row = by_eights[eight], start + np.uint64(8) * eight
        for step in range(np.uint64(8) if flags else np.uint64(0)):
            rows[count] = row + step
            count += flags >> np.uint64(8) * step & np.uint64(1)
    return count


@compiled()
def indexed(digests: Ints) -> Index:
    slots, firsts = hash_table(digests)
    cells, count = np.empty(len(digests), np.int32), 0
    for target in range(np.uint64(len(digests))):
        cells[target] = count
        cells[target], count = cells[np.uint32(firsts[target])], count + (firsts[target] == target)
    sizes, last, before = np.zeros(count, np.int32), np.full(count, -1, np.int32), np.empty(len(digests), np.int32)
    for target in range(np.uint64(len(digests))):
        cell = np.uint32(cells[target])
        before[target], last[cell] = last[cell], target
        sizes[cell] += 1
    return Index(slots, digests, sizes, last, before, cells)


@compiled()
def count_rows(
    index: Index, sieve: Array, terms: Ints, factors: Array, table: Columns, repeats: Ints, counts: Ints, found: Array
) -> int:
    """Add the rows to their cells' `counts`. If `found` has room, it gets those in small cells, with the cell."""
    sketches, rows = np.empty(_BLOCK, np.uint32), np.empty(_BLOCK + 1, np.uint32)
    digests, targets = np.empty(_BLOCK, np.int64), np.empty(_BLOCK, np.int64)
    slots, known, sizes, _, _, cells = index
    pairs = 0
    for first in range(0, len(repeats), _BLOCK):
        start, size = np.uint64(first), min(_BLOCK, len(repeats) - first)
        sketch(table, terms, factors, start, sketches[:size])
        count = _sift(sieve, sketches[:size], start, rows)
        digest_rows(table.hashes, table.ranks, terms, rows[:count], digests)
        look_up(slots, known, digests, targets[:count])
        for at in range(count):
            if targets[at] >= 0:
                cell = np.uint32(cells[np.uint64(targets[at])])
                counts[cell] += repeats[rows[at]]
                if len(found) and sizes[cell] <= MOST_IN_A_CELL:
                    found[pairs, 0], found[pairs, 1], pairs = rows[at], cell, pairs + 1
    return pairs
