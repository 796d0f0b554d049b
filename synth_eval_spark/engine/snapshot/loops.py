"""The compiled loop that a snapshot runs on every cell."""

import numpy as np

from synth_eval_spark.arrays import Array, Ints
from synth_eval_spark.compiling import compiled

MOST_ENTRIES = 256  # So that an index is one byte.
_SLOT_BITS = 11


@compiled()
def index_columns(cells: Ints) -> tuple[Ints, Ints, Array]:
    """For each column of `cells`: how many distinct values it has, the values, and which of them each row has.

    A column that has more than MOST_ENTRIES is given up, with a count that says so.
    """
    rows, width = cells.shape
    sizes, entries = np.zeros(width, np.int64), np.empty((width, MOST_ENTRIES), np.int64)
    index, entry_in = np.empty((width, rows), np.uint8), np.full((width, 2**_SLOT_BITS), -1, np.int16)
    for start in range(0, rows, 256):  # So many rows stay in the processor's cache from one column to the next.
        for column in range(width):
            own, slots, size = entries[column], entry_in[column], sizes[column]
            for row in range(np.uint64(start), np.uint64(min(start + 256, rows))):
                if size > MOST_ENTRIES:
                    break
                value = cells[row, column]
                slot = np.uint64(value) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - _SLOT_BITS)
                while slots[slot] >= 0 and own[np.uint64(slots[slot])] != value:
                    slot = (slot + np.uint64(1)) & np.uint64(2**_SLOT_BITS - 1)
                if slots[slot] < 0:
                    if size < MOST_ENTRIES:
                        own[size], slots[slot] = value, size
                    size += 1
                index[column, row] = slots[slot]
            sizes[column] = size
    return sizes, entries, index
