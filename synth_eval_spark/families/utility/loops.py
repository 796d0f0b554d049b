"""The compiled loop for triples."""

import numpy as np

from synth_eval_spark.arrays import Array, Ints
from synth_eval_spark.compiling import compiled


@compiled()
def add_triples(levels: Array, triples: Ints, size: int, tables: Ints) -> None:
    """Count each triple's rows into its row of `tables`. Neighbouring triples often start with the same pair."""
    pairs = np.empty(levels.shape[1], np.uint16)
    for number in range(len(triples)):
        first, second, third = triples[number]
        if number == 0 or first != triples[number - 1, 0] or second != triples[number - 1, 1]:
            for row in range(np.uint64(len(pairs))):
                pairs[row] = (levels[first, row] * size + levels[second, row]) * size
        table, last = tables[number], levels[third]
        for row in range(np.uint64(len(pairs))):
            table[pairs[row] + last[row]] += 1
