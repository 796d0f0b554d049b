"""The compiled loops of group-and-join, which run on every record."""

import numpy as np

from synth_eval_spark.arrays import Array, Flags, Ints
from synth_eval_spark.compiling import compiled

_MARK_BITS = 24  # Two such sets of marks fit the processor's cache, and a bucket's records set few of them.


@compiled()
def _bucket(digest: int, count: int) -> np.uint64:
    return (np.uint64(digest) >> np.uint64(32)) * np.uint64(count) >> np.uint64(32)


@compiled()
def sort_by_bucket(digests: Ints, count: int, words: Array, ordered: Array) -> Ints:
    """Copy `words`, which has a row for each record, into `ordered`. Returns where each bucket starts."""
    sizes = np.zeros(count, np.int64)
    for digest in digests:
        sizes[_bucket(digest, count)] += 1
    starts = np.cumsum(sizes) - sizes
    free = starts.astype(np.uint64)
    for record in range(np.uint64(len(words))):
        bucket = _bucket(digests[record], count)
        place = free[bucket]
        free[bucket] = place + np.uint64(1)
        for word in range(np.uint64(words.shape[1])):
            ordered[place, word] = words[record, word]
    return starts


@compiled()
def may_repeat(digests: Ints) -> Flags:
    """True of every digest that occurs twice, and of the few others that share their last bits with another."""
    once, twice = np.zeros(2**_MARK_BITS // 8, np.uint8), np.zeros(2**_MARK_BITS // 8, np.uint8)
    for digest in digests:
        byte, bit = np.uint64((digest & (2**_MARK_BITS - 1)) >> 3), 1 << (digest & 7)
        twice[byte] |= once[byte] & bit
        once[byte] |= bit
    found = np.empty(len(digests), np.bool_)
    for record, digest in enumerate(digests):
        found[record] = twice[np.uint64((digest & (2**_MARK_BITS - 1)) >> 3)] & 1 << (digest & 7) != 0
    return found
