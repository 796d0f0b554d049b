"""The compiled loops of group-and-join, which run on every record."""

import numpy as np

from synth_eval_spark.arrays import Array, Ints
from synth_eval_spark.compiling import compiled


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
