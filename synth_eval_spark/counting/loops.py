"""The compiled loops of the cells scan, whose work grows with the square of the columns.

Indices are unsigned, which spares a check for negative ones at every step.
"""

import numpy as np

from synth_eval_spark.arrays import Array, Floats, Ints
from synth_eval_spark.compiling import compiled
from synth_eval_spark.counting.pair_tables import PairLayout


@compiled()
def add_pairs(levels: Array, pairs: PairLayout, tables: Ints) -> None:
    """Count each pair's rows into its table. `levels` has a row for each column."""
    for pair in range(len(pairs.first)):
        first, second = levels[pairs.first[pair]], levels[pairs.second[pair]]
        size, start = pairs.width[pair], pairs.start[pair]
        for row in range(np.uint64(len(first))):
            tables[start + first[row] * size + second[row]] += 1


@compiled()
def cell_rows(cells: Ints, size: int) -> Ints:
    """As `np.bincount`. Rows take turns among four tallies, so that one need not wait for the last in its cell."""
    tallies = np.zeros((4, size), np.int64)
    for row in range(np.uint64(len(cells))):
        tallies[row & np.uint64(3), np.uint64(cells[row])] += 1
    return tallies.sum(axis=0)


@compiled()
def level_totals(levels: Array, size: int, values: Floats) -> tuple[Ints, Floats]:
    """How many rows each level has, and their sum in `values`."""
    rows, sums = np.zeros(size, np.int64), np.zeros((size, values.shape[1]))
    for row in range(np.uint64(len(levels))):
        level = levels[row]
        rows[level] += 1
        for column in range(np.uint64(values.shape[1])):
            sums[level, column] += values[row, column]
    return rows, sums
