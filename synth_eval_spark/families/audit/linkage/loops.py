"""The compiled loops that run for every fingerprint of every row."""

import numpy as np

from synth_eval_spark.array_loops import table_size
from synth_eval_spark.arrays import Array, Ints
from synth_eval_spark.compiling import compiled


@compiled()
def add_term(codes: Array, digest_of: Ints, bits_of: Array, digests: Ints, bits: Array) -> None:
    for row in range(np.uint64(len(codes))):
        digests[row] += digest_of[codes[row]]
        bits[row] += bits_of[codes[row]]


@compiled()
def may_be_common(digests: Ints, most: int) -> Ints:
    """The places of every digest that occurs more than `most` times, and seldom of any other."""
    slots = table_size(8 * len(digests))
    counts, is_any = np.zeros(slots, np.uint8), False
    for digest in digests:
        count = min(counts[np.uint64(digest & slots - 1)] + 1, most + 1)
        counts[np.uint64(digest & slots - 1)], is_any = count, is_any | (count > most)
    places, found = np.empty(len(digests) * is_any, np.int64), 0
    for place in range(len(places)):
        if counts[np.uint64(digests[place] & slots - 1)] > most:
            places[found], found = place, found + 1
    return places[:found]
