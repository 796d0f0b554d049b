"""One partition's share of the searches of a table: every row is searched, in chunks of bounded size."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from synth_eval_spark.kernels.arrays import Array, Floats, Ints, collapse, positions
from synth_eval_spark.kernels.decoding import Batch
from synth_eval_spark.kernels.features import Encoder
from synth_eval_spark.kernels.hits import TIE, Hits

_CHUNK_CELLS = 6_000_000
_QUERIES_PER_SLICE = 4096
_FAR = 1e300  # A missing number stands at minus this: 0 from another, and 1 from everything else.
_LEAF = 256
_NUMERIC_PRIORITY = 0.1  # Halving a number's range rules out less than telling two categories apart.
# Where a trial shows that the tree prunes too little, blocks that fit the processor's cache are scanned whole.
_TRIAL_QUERIES = 48
_WORTH_PRUNING = 0.12
_BLOCK_CELLS = 65_536


@dataclass(frozen=True)
class Axis:
    feature: int
    weight: float
    low: float = 0.0
    span: float = 0.0  # The real range; 0 means that values are simply equal or not.


@dataclass(frozen=True)
class Search:
    axes: tuple[Axis, ...]
    queries: Ints  # A row for each axis, a column for each query.
    depth: int
    label: int | None = None  # The feature that neighbours vote on.


def search_partition(
    encoder: Encoder, searches: list[Search], batches: Iterable[Batch]
) -> Iterator[tuple[tuple[int, int], Hits]]:
    """Hits by (search, slice of its queries)."""
    searchers = [Searcher(search) for search in searches]
    for chunk in _chunks(map(encoder, batches)):
        for searcher in searchers:
            searcher.search(chunk)
    for number, searcher in enumerate(searchers):
        hits = searcher.hits
        for start in range(0, searcher.count, _QUERIES_PER_SLICE):
            yield (number, start), hits.where(slice(*np.searchsorted(hits.query, [start, start + _QUERIES_PER_SLICE])))


def _chunks(matrices: Iterable[Ints]) -> Iterator[Ints]:
    waiting: list[Ints] = []
    for matrix in matrices:
        waiting.append(matrix)
        if sum(part.size for part in waiting) >= _CHUNK_CELLS:
            chunk, waiting = np.hstack(waiting), []
            yield chunk
    if waiting:
        yield np.hstack(waiting)


class Searcher:
    """Carries each query's closest distances from chunk to chunk, so that later chunks are mostly pruned."""

    def __init__(self, search: Search) -> None:
        self.axes, self.label, self.count = search.axes, search.label, search.queries.shape[1]
        self.levels = [
            None if axis.span else np.unique(row) for axis, row in zip(self.axes, search.queries, strict=True)
        ]
        self.queries = np.stack(self._coordinates(search.queries), axis=1)
        self.weights = np.array([axis.weight for axis in self.axes])
        self.best = np.full((self.count, search.depth), np.inf)
        nothing = np.empty(0, np.int64)
        self.hits = Hits(search.depth, nothing, np.empty(0), nothing, nothing)
        self.prune: bool | None = None

    def search(self, chunk: Ints) -> None:
        coordinates = self._coordinates([chunk[axis.feature] for axis in self.axes])
        labels = np.zeros(chunk.shape[1], np.int64) if self.label is None else chunk[self.label]
        first, copies = collapse([*coordinates, labels], np.ones(len(labels), np.int64))
        points, labels = np.stack(coordinates).T.copy().take(first, axis=0), labels[first]
        del coordinates
        index = self._index(points, copies, labels, _LEAF) if self.prune is not False else None
        if index and self.prune is None:
            self.prune = self._prunes_well(index)
        if index and self.prune:
            self._run([index])
            return
        step = max(_BLOCK_CELLS // len(self.axes), 256)
        blocks = (slice(start, start + step) for start in range(0, len(points), step))
        self._run(self._index(points[block], copies[block], labels[block], step) for block in blocks)

    def _coordinates(self, features: Iterable[Ints]) -> list[Floats]:
        return [_coordinate(*each) for each in zip(features, self.axes, self.levels, strict=True)]

    def _rough(self, points: Floats) -> Array:
        """Single precision, padded to a multiple of four columns. Clipping can only bring two points closer."""
        rough = np.zeros((len(points), -(-len(self.axes) // 4) * 4), np.float32)
        numeric = np.array([axis.span > 0 for axis in self.axes])
        np.clip(points, -2.0, np.where(numeric, 3.0, np.inf), out=rough[:, : len(self.axes)], casting="same_kind")
        return rough

    def _padded(self, per_axis: Floats) -> Array:
        return np.pad(per_axis, (0, -len(per_axis) % 4)).astype(np.float32)

    def _index(self, points: Floats, copies: Ints, labels: Ints, leaf: int) -> tuple[tuple, tuple]:
        from synth_eval_spark.kernels import tree  # The driver describes searches, but need not import numba.

        rough = self._rough(points)
        priority = self.weights * [_NUMERIC_PRIORITY if axis.span else 1.0 for axis in self.axes]
        order, nodes, lows, highs = tree.build(rough, self._padded(priority), leaf)
        return (nodes, lows, highs, np.ascontiguousarray(rough.T)), (
            points.take(order, axis=0),
            copies[order],
            labels[order],
        )

    def _asked(self, chosen: slice, best: Floats) -> tuple:
        queries = np.ascontiguousarray(self.queries[chosen])
        return queries, self._rough(queries), self.weights, self._padded(self.weights), best

    def _prunes_well(self, index: tuple[tuple, tuple]) -> bool:
        from synth_eval_spark.kernels import tree

        rows = len(index[1][0])
        trial = slice(None, None, -(-self.count // _TRIAL_QUERIES))
        best = self.best[trial].copy()
        tried, _, screened = tree.search(*index, self._asked(trial, best), 0, len(best), _buffers(rows))
        return bool(screened <= _WORTH_PRUNING * rows * tried)

    def _run(self, indexes: Iterable[tuple[tuple, tuple]]) -> None:
        from synth_eval_spark.kernels import tree

        asked = self._asked(slice(None), self.best)
        found: list[list[Array]] = []
        for index in indexes:
            buffers, query = _buffers(len(index[1][0])), 0
            while query < self.count:
                query, count, _ = tree.search(*index, asked, query, self.count, buffers)
                near = buffers[1][:count] <= self.best[buffers[0][:count], -1] + TIE
                found.append([buffer[:count][near] for buffer in buffers])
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
        scaled = np.clip((feature.view(np.float64) - axis.low) / axis.span, -_FAR / 2, _FAR / 2)
    return np.nan_to_num(scaled, copy=False, nan=-_FAR)


def _buffers(rows: int) -> tuple[Ints, Floats, Ints, Ints]:
    size = rows + 2**18
    return np.empty(size, np.int64), np.empty(size), np.empty(size, np.int64), np.empty(size, np.int64)
