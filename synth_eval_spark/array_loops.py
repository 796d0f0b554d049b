"""Compiled loops for long arrays. Most scans run them on every cell, where numpy would make several passes."""

import numpy as np

from synth_eval_spark import arrays
from synth_eval_spark.arrays import Array, Flags, Floats, Ints
from synth_eval_spark.compiling import compiled

ODD = np.int64(-0x61C8_8646_80B5_83EB)  # Multiplying by it spreads any number over the high bits.
_MOST_MARKS = 2**24  # Two such sets of bits fit the processor's cache, and a bucket's records set few of them.
_BLOCK = 1024  # Numbers that are searched for together, so that no step waits for the one before.
_mixed = compiled(inline="always")(arrays.mixed)


@compiled()
def mix_in(states: Array, column: Array) -> None:
    for row in range(np.uint64(len(states))):
        states[row] = _mixed(states[row] ^ column[row])


@compiled()
def take_by_bytes(entries: Array, index: Array) -> Array:
    rows = np.empty(len(index), entries.dtype)
    for row in range(np.uint64(len(index))):
        rows[row] = entries[index[row]]
    return rows


@compiled()
def table_size(least: int) -> int:
    """A power of two, so that a mask finds a place in it."""
    size = 2**12
    while size < least:
        size *= 2
    return size


@compiled(inline="always")
def _first_slot(slots: Array, key: int) -> np.uint64:
    return np.uint64(key * ODD) >> np.uint64(32) & np.uint64(len(slots) - 1)


@compiled(inline="always")
def _slot(slots: Array, known: Ints, key: int) -> np.uint64:
    slot = _first_slot(slots, key)
    while slots[slot] >= 0 and known[np.uint64(slots[slot])] != key:
        slot = slot + np.uint64(1) & np.uint64(len(slots) - 1)
    return slot


@compiled()
def hash_table(keys: Ints) -> tuple[Array, Array]:
    """Slots that hold the place of each key's first occurrence, or -1. And for each key, that place."""
    slots, firsts = np.full(table_size(3 * len(keys)), -1, np.int32), np.empty(len(keys), np.int32)
    for place in range(np.uint64(len(keys))):
        slot = _slot(slots, keys, keys[place])
        if slots[slot] < 0:
            slots[slot] = place
        firsts[place] = slots[slot]
    return slots, firsts


@compiled()
def look_up(slots: Array, known: Ints, keys: Ints, places: Ints) -> None:
    """Fill `places` with where each key stands in `known`, or -1. `slots` is the hash table of `known`."""
    for at in range(np.uint64(len(places))):
        places[at] = slots[_first_slot(slots, keys[at])]
    for at in range(np.uint64(len(places))):
        if places[at] >= 0 and known[np.uint64(places[at])] != keys[at]:
            places[at] = slots[_slot(slots, known, keys[at])]


@compiled()
def count_below(cuts: Floats, numbers: Floats) -> Ints:
    """A binary search with no branch for the processor to guess wrongly. There must be a cut."""
    below = np.zeros(len(numbers), np.uint64)
    for start in range(0, len(numbers), _BLOCK):
        first, last, left = np.uint64(start), np.uint64(min(start + _BLOCK, len(numbers))), len(cuts)
        while left > 1:
            half = np.uint64(left // 2)
            for at in range(first, last):
                below[at] += half * np.uint64(not numbers[at] <= cuts[below[at] + half])
            left -= left // 2
        for at in range(first, last):
            below[at] += np.uint64(not numbers[at] <= cuts[below[at]])
    return below.view(np.int64)


@compiled()
def may_repeat(digests: Ints) -> Flags:
    """True of every digest that occurs twice, and of the few others that share their last bits with another."""
    marks = table_size(min(64 * len(digests), _MOST_MARKS))
    once, twice = np.zeros(marks // 8, np.uint8), np.zeros(marks // 8, np.uint8)
    for digest in digests:
        byte, bit = np.uint64((digest & marks - 1) >> 3), 1 << (digest & 7)
        twice[byte] |= once[byte] & bit
        once[byte] |= bit
    found = np.empty(len(digests), np.bool_)
    for at, digest in enumerate(digests):
        found[at] = twice[np.uint64((digest & marks - 1) >> 3)] & 1 << (digest & 7) != 0
    return found


@compiled()
def keys_of_numbers(numbers: Floats, missing: int, fraction: int) -> Ints:
    """As `values.canonical.number_keys` defines them."""
    rounded, keys = np.empty(len(numbers)), np.empty(len(numbers), np.int64)
    for at in range(np.uint64(len(numbers))):
        rounded[at] = numbers[at] if numbers[at] == np.floor(numbers[at]) else np.float32(numbers[at])
    bits = rounded.view(np.int64)
    for at in range(np.uint64(len(numbers))):
        own = rounded[at]
        is_whole = (own == np.floor(own)) & (own >= -(2.0**63)) & (own < 2.0**63)
        keys[at] = np.int64(own) if is_whole else missing if np.isnan(own) else bits[at] ^ fraction
    return keys
