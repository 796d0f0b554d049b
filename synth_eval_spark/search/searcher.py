"""One search of one partition, chunk by chunk, by whichever method a trial shows to be quicker."""

from collections.abc import Iterable

import numpy as np

from synth_eval_spark.arrays import Array, Floats, Ints, collapse, positions
from synth_eval_spark.search.hits import TIE, Hits
from synth_eval_spark.search.measuring import MISSING_NUMBER, Asked, Buffer, Points
from synth_eval_spark.search.plan import Axis, Search
from synth_eval_spark.search.screens import Index, SweepScreen, TreeScreen

_TRIAL_QUERIES = 48
# What it costs to sweep a row and to measure one, as multiples of the cost of screening one in the tree.
_SWEPT, _MEASURED = 0.15, 10.0


class Searcher:
    """Carries each query's closest distances from chunk to chunk, so that later chunks are mostly pruned."""

    def __init__(self, search: Search) -> None:
        self.axes, self.label, self.count = search.axes, search.label, search.queries.shape[1]
        self.levels = [
            None if axis.span else np.unique(row) for axis, row in zip(self.axes, search.queries, strict=True)
        ]
        self.queries = self._coordinates(search.queries).T.copy()
        self.weights = np.array([axis.weight for axis in self.axes])
        numeric = np.array([axis.span > 0 for axis in self.axes])
        self.tree = TreeScreen(self.queries, self.weights, numeric)
        self.sweep = SweepScreen(self.queries, self.weights, numeric)
        self.order = self.tree.query_order()
        self.best = np.full((self.count, search.depth), np.inf)
        nothing = np.empty(0, np.int64)
        self.hits = Hits(search.depth, nothing, np.empty(0), nothing, nothing)
        self.prune: bool | None = None

    def search(self, chunk: Ints) -> None:
        columns, repeats, labels = self._distinct(chunk)
        points = Points(_transposed(columns), repeats, labels)
        index = self.tree.index(points, columns) if self.prune is not False else None
        del columns
        if index and self.prune is None:
            self.prune = self._prunes_well(index, points)
        self._run([index] if index and self.prune else self.sweep.indexes(points))

    def _distinct(self, chunk: Ints) -> tuple[Floats, Ints, Ints]:
        """The coordinates, with a row for each axis, and the repeats and labels."""
        columns = self._coordinates([chunk[axis.feature] for axis in self.axes])
        labels = np.zeros(chunk.shape[1], np.int64) if self.label is None else chunk[self.label]
        first, repeats = collapse([*columns, labels], np.ones(len(labels), np.int64))
        if len(first) == len(labels):
            return columns, repeats, labels
        return columns.take(first, axis=1), repeats, labels.take(first)

    def _coordinates(self, features: Ints | list[Ints]) -> Floats:
        """A row for each axis."""
        coordinates = np.empty((len(features), len(features[0])))
        for row, feature, axis, levels in zip(coordinates, features, self.axes, self.levels, strict=True):
            row[:] = _coordinate(feature, axis, levels)
        return coordinates

    def _prunes_well(self, index: Index, points: Points) -> bool:
        """Whether the tree would be quicker than the sweep, from a trial of a few queries.

        The sweep is tried on just one block, with the radii that the tree has found.
        """
        trial = self.order[:: -(-self.count // _TRIAL_QUERIES)].copy()
        asked, block = Asked(self.queries, self.weights, self.best.copy()), next(self.sweep.indexes(points))
        pruned = index.search(asked, trial, _buffer(index.rows))
        swept = block.search(asked._replace(best=asked.best.copy()), trial[: pruned.queries], _buffer(block.rows))
        screened, measured = pruned.rows / (pruned.queries * index.rows), swept.rows / (swept.queries * block.rows)
        return bool(screened <= _SWEPT + _MEASURED * measured)

    def _run(self, indexes: Iterable[Index]) -> None:
        found: list[list[Array]] = []
        for index in indexes:
            buffer, waiting = _buffer(index.rows), self.order
            while len(waiting):
                done, count, _ = index.search(Asked(self.queries, self.weights, self.best), waiting, buffer)
                waiting = waiting[done:]
                near = buffer.distance[:count] <= self.best[buffer.query[:count], -1] + TIE
                found.append([array[:count][near] for array in buffer])
                if sum(len(part[0]) for part in found) > 2**20:
                    self._keep(found)
        self._keep(found)

    def _keep(self, found: list[list[Array]]) -> None:
        self.hits = Hits.closest(self.hits.depth, *map(np.concatenate, zip(self.hits.arrays, *found, strict=True)))
        found.clear()


def _coordinate(feature: Ints, axis: Axis, levels: Ints | None) -> Floats:
    if levels is not None:
        # Values that no query has are all alike, so rows that differ only in those collapse into one.
        return positions(feature, levels, len(levels)).astype(np.float64)
    with np.errstate(over="ignore"):
        scaled = np.clip((feature.view(np.float64) - axis.low) / axis.span, MISSING_NUMBER / 2, -MISSING_NUMBER / 2)
    return np.fmax(scaled, MISSING_NUMBER, out=scaled)  # Only NaN is changed.


def _transposed(columns: Floats) -> Floats:
    """A block at a time, which stays in the processor's cache."""
    rows, step = np.empty(columns.shape[::-1]), max(2**14 // len(columns), 16)
    for start in range(0, len(rows), step):
        rows[start : start + step] = columns[:, start : start + step].T
    return rows


def _buffer(rows: int) -> Buffer:
    size = rows + 2**18
    return Buffer(np.empty(size, np.int64), np.empty(size), np.empty(size, np.int64), np.empty(size, np.int64))
