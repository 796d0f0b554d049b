"""The compiled loops of the counts scan, whose work grows with the square of the columns.

Indices are unsigned, which spares a check for negative ones at every step.
"""

import numpy as np

from synth_eval_spark.arrays import Array, Floats, Ints
from synth_eval_spark.engine.compiling import compiled


@compiled()
def add_pairs(levels: Array, pairs: Array, tables: Ints) -> None:
    """`levels` has a row for each column. A pair is (first, second, the second's size, its start in `tables`)."""
    for pair in range(len(pairs)):
        first, second, size, start = levels[pairs[pair, 0]], levels[pairs[pair, 1]], pairs[pair, 2], pairs[pair, 3]
        for row in range(np.uint64(len(first))):
            tables[start + first[row] * size + second[row]] += 1


@compiled()
def level_totals(levels: Array, size: int, values: Floats) -> Floats:
    """The sum of each level's rows of `values`."""
    sums = np.zeros((size, values.shape[1]))
    for row in range(np.uint64(len(levels))):
        level = levels[row]
        for column in range(np.uint64(values.shape[1])):
            sums[level, column] += values[row, column]
    return sums
