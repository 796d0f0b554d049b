"""Whether a reader could find some counts by trying every possibility."""

import numpy as np

from synth_eval_spark.arrays import Array

# With fewer possible tables than 2 to this power, a reader could try each until one gave the score.
_BITS_TO_GUESS = 32


def is_guessable(counts: Array) -> bool:
    """Whether a reader who knows the total of these counts, or a table's margins, could try every possibility."""
    if counts.ndim == 2:
        rows, columns = (np.sort(counts.sum(axis=axis))[:-1] for axis in (1, 0))
        free = np.outer(rows, columns / max(counts.sum(), 1))
    else:
        free = np.sort(counts, axis=None)[:-1]
    return bool(np.log2(1 + free).sum() < _BITS_TO_GUESS)


def guessable_cell(table: Array) -> int:
    """The smallest count above 0 in a table that could be guessed; otherwise 0."""
    return int(table[table > 0].min()) if table.any() and is_guessable(table) else 0
