"""Low-precision coordinates, on which the searches *screen* rows: rule them out without measuring them exactly.

Losing precision only brings rows closer, so no neighbour is missed.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from synth_eval_spark.arrays import Array, Flags, Floats, Ints
from synth_eval_spark.search import sweep, tree
from synth_eval_spark.search.hits import TIE
from synth_eval_spark.search.measuring import MISSING_NUMBER, Asked, Buffer, Points, Progress

_LEAF = 128
_QUERY_LEAF = 8
_NUMERIC_PRIORITY = 0.1  # Splitting on a number prunes less than splitting on a category.
_BLOCK_BYTES = 2**18  # All queries sweep one block while it is in the processor's cache.
_CELLS_AT_ONCE = 2**17
_LARGEST_CAP = 127
_MISSING_BYTE = 255  # Further than the largest cap from any number's byte.


@dataclass(frozen=True)
class Index:
    rows: int
    search: Callable[[Asked, Ints, Buffer], Progress]  # For the chosen queries, by their places.


def _by_blocks(coarsen: Callable[[Floats], Array], points: Floats) -> Array:
    """Each step of coarsening makes a copy, and several copies of all the points would be most of a worker's memory."""
    step = max(_CELLS_AT_ONCE // points.shape[1], 1)
    return np.concatenate([coarsen(points[start : start + step]) for start in range(0, len(points), step)])


def _padded(array: Array, dtype: type) -> Array:
    """With the last axis filled to a multiple of four, which the searches take in one pass."""
    width = array.shape[-1]
    padded: Array = np.zeros((*array.shape[:-1], width + -width % 4), dtype)
    padded[..., :width] = array
    return padded


class TreeScreen:
    def __init__(self, queries: Floats, weights: Floats, numeric: Flags) -> None:
        self.highest = np.where(numeric, 3.0, np.inf)
        self.priority = _padded(weights * np.where(numeric, _NUMERIC_PRIORITY, 1.0), np.float32)
        self.asked = tree.TreeQueries(self._coarse(queries.T).T.copy(), _padded(weights, np.float32))

    def _coarse(self, columns: Floats) -> Array:
        coarse = np.zeros((len(self.priority), columns.shape[1]), np.float32)
        for own, exact, highest in zip(coarse, columns, self.highest, strict=False):
            own[:] = exact.clip(-2.0, highest)
        return coarse

    def query_order(self) -> Ints:
        """Similar queries visit the same leaves, so taken together they find those in the processor's cache."""
        order: Ints = tree.build(self.asked.coordinates.T.copy(), self.priority, _QUERY_LEAF).order
        return order

    def index(self, points: Points, columns: Floats) -> Index:
        """`columns` has the same coordinates, with a row for each column."""
        built = tree.build(self._coarse(columns), self.priority, _LEAF)
        return Index(len(points.repeats), partial(tree.search, built, self.asked, points))


class SweepScreen:
    def __init__(self, queries: Floats, weights: Floats, numeric: Flags) -> None:
        # A byte has few steps, so they are fitted to the middle 98% of the queries and to a typical column's weight.
        # Outliers and heavier columns are clipped, which only lowers the sum.
        self.low, high = np.quantile(np.clip(queries, 0, 1), [0.01, 0.99], axis=0, overwrite_input=True)
        spreads = weights * np.where(numeric, high - self.low, 1.0)
        unit = max(np.quantile(spreads, 0.75) / _LARGEST_CAP, 10 * TIE)
        self.numeric, self.scale = numeric, weights / unit
        self.caps = np.minimum(np.floor(self.scale), _LARGEST_CAP)
        # Rounding down can widen each numeric's gap by one unit. One more unit covers ties.
        rounding = int(numeric.sum()) + 1
        reaches, caps = _padded(self.caps * numeric, np.uint8), _padded(self.caps, np.uint8)
        self.asked = sweep.SweepQueries(_by_blocks(self._coarse, queries), reaches, caps, float(unit), rounding)

    def _coarse(self, points: Floats) -> Array:
        steps = np.minimum(np.clip(points - self.low, 0, 1) * self.scale, self.caps)
        numbers = np.where(points == MISSING_NUMBER, _MISSING_BYTE, steps)
        return _padded(np.where(self.numeric, numbers, points).astype(np.int64) & 255, np.uint8)

    def indexes(self, points: Points) -> Iterator[Index]:
        step = max(_BLOCK_BYTES // len(self.caps) // sweep.TILE, 1) * sweep.TILE
        for start in range(0, len(points.repeats), step):
            block = slice(start, start + step)
            rows = Points(points.coordinates[block], points.repeats[block], points.labels[block])
            coarse = np.pad(self._coarse(rows.coordinates), ((0, -len(rows.repeats) % sweep.TILE), (0, 0)))
            tiles = np.ascontiguousarray(coarse.reshape(-1, sweep.TILE, coarse.shape[1]).transpose(0, 2, 1))
            yield Index(len(rows.repeats), partial(sweep.search, tiles, self.asked, rows))
