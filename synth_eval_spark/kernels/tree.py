"""The compiled neighbour search.

Every column is a coordinate such that its Gower distance is min(|a - b|, 1): categories are whole numbers, and
numerics are scaled by the real range. A k-d tree with a box round each node then serves all shapes of table. On
categories it acts as a trie, and on numerics the boxes give the bound. Boxes and leaves are screened in single
precision, eight at a time, and what survives is measured in double precision, so the result is exact.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from synth_eval_spark.kernels.arrays import Array
from synth_eval_spark.kernels.hits import TIE

_ONE = np.float32(1)
_ZERO = np.float32(0)


def _compiled(**options: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Compile once per machine, or once per worker where there is nowhere to keep the result (a zipped package)."""

    def compile_lazily(function: Callable[..., Any]) -> Callable[..., Any]:
        try:
            return numba.njit(cache=True, **options)(function)
        except RuntimeError:
            return numba.njit(**options)(function)

    return compile_lazily


@_compiled(fastmath=True)
def build(points: Array, priority: Array, leaf: int) -> tuple[Array, Array, Array, Array]:
    """Sort `points` in place. Returns their order, each node's (start, stop, first child), and the boxes."""
    count, width = points.shape
    most = 1 + 8 * (count // leaf) + 64
    order = np.arange(count)
    nodes = np.zeros((most, 3), np.int64)
    lows, highs = np.empty((most, width), np.float32), np.empty((most, width), np.float32)
    nodes[0, 1] = count
    node, used = 0, 1
    while node < used:
        start, stop = nodes[node, 0], nodes[node, 1]
        low, high = lows[node], highs[node]
        for column in range(width):
            low[column] = high[column] = points[start, column]
        for row in range(start + 1, stop):
            for column in range(width):
                low[column] = min(low[column], points[row, column])
                high[column] = max(high[column], points[row, column])
        split, best = -1, 0.0
        for column in range(width):
            # A category with many levels comes late: a wrong level costs the same however it is halved.
            spread = high[column] - low[column]
            gain = priority[column] * (spread if spread <= 1 else 1 / np.log2(spread + 1))
            if gain > best:
                split, best = column, gain
        if stop - start > leaf and split >= 0 and used + 2 <= most:
            middle = _partition(points, order, start, stop, split, (np.float64(low[split]) + high[split]) / 2)
            nodes[node, 2] = used
            nodes[used, 0], nodes[used, 1], nodes[used + 1, 0], nodes[used + 1, 1] = start, middle, middle, stop
            used += 2
        node += 1
    return order, nodes[:used], lows[:used], highs[:used]


@_compiled()
def _partition(points: Array, order: Array, start: int, stop: int, split: int, cut: float) -> int:
    left, right = start, stop - 1
    while left <= right:
        if points[left, split] <= cut:
            left += 1
        elif points[right, split] > cut:
            right -= 1
        else:
            order[left], order[right] = order[right], order[left]
            for column in range(points.shape[1]):
                points[left, column], points[right, column] = points[right, column], points[left, column]
    return left


@_compiled(fastmath=True, inline="always")
def _to_box(queries: Array, query: int, lows: Array, highs: Array, node: int, weights: Array) -> float:
    total = _ZERO
    for column in range(len(weights)):
        gap = max(lows[node, column] - queries[query, column], queries[query, column] - highs[node, column])
        total += weights[column] * min(max(gap, _ZERO), _ONE)
    return float(total)


@_compiled(fastmath=True, inline="always")
def _screen(queries: Array, query: int, columns: Array, start: int, stop: int, weights: Array, out: Array) -> None:
    """Rough distances to a leaf's rows. Four columns a pass keep the sums in registers; the width is padded to suit."""
    # Unsigned indices spare the check for negative ones, which would keep the loops from being vectorised.
    first, count = np.uint64(start), np.uint64(stop - start)
    for row in range(count):
        out[row] = _ZERO
    for c in range(0, len(weights), 4):
        q0, q1, q2, q3 = queries[query, c], queries[query, c + 1], queries[query, c + 2], queries[query, c + 3]
        w0, w1, w2, w3 = weights[c], weights[c + 1], weights[c + 2], weights[c + 3]
        for row in range(count):
            out[row] += (
                w0 * min(abs(columns[c, first + row] - q0), _ONE)
                + w1 * min(abs(columns[c + 1, first + row] - q1), _ONE)
                + w2 * min(abs(columns[c + 2, first + row] - q2), _ONE)
                + w3 * min(abs(columns[c + 3, first + row] - q3), _ONE)
            )


@_compiled(inline="always")
def _slack(radius: float) -> float:
    """The radius, widened by more than single precision can be wrong."""
    return radius * 1.0001 + 1e-6


@_compiled(inline="always")
def _admit(best: Array, query: int, distance: float, copies: int) -> None:
    """Keep the query's closest distances in order, one for each copy of a row."""
    depth = best.shape[1]
    for _ in range(min(copies, depth)):
        place = depth - 1
        if distance >= best[query, place]:
            break
        while place > 0 and best[query, place - 1] > distance:
            best[query, place] = best[query, place - 1]
            place -= 1
        best[query, place] = distance


@_compiled(fastmath={"nnan", "nsz", "contract", "reassoc"})
def search(tree: Any, rows: Any, asked: Any, first: int, last: int, hits: Any) -> tuple[int, int, int]:
    """Record every row that is as close as a query's `best` so far, from query `first` until `hits` may overflow.

    Returns the next query, the number of hits, and how many rows were screened.
    """
    nodes, lows, highs, columns = tree
    exact, copies, labels = rows
    queries, rough_queries, weights, rough_weights, best = asked
    hit_query, hit_distance, hit_label, hit_copies = hits
    rough = np.empty(len(copies), np.float32)
    stack, bounds = np.empty(len(nodes) + 1, np.int64), np.empty(len(nodes) + 1)
    found = screened = 0
    for query in range(first, last):
        if found + len(copies) > len(hit_query):
            return query, found, screened
        limit = _slack(best[query, -1])
        stack[0], bounds[0], waiting = 0, 0.0, 1
        while waiting:
            waiting -= 1
            node = stack[waiting]
            if bounds[waiting] > limit:
                continue
            child = nodes[node, 2]
            if child:
                left = _to_box(rough_queries, query, lows, highs, child, rough_weights)
                right = _to_box(rough_queries, query, lows, highs, child + 1, rough_weights)
                near = 1 if right < left else 0
                stack[waiting], bounds[waiting] = child + 1 - near, max(left, right)
                stack[waiting + 1], bounds[waiting + 1] = child + near, min(left, right)
                waiting += 2
                continue
            start, stop = nodes[node, 0], nodes[node, 1]
            screened += stop - start
            _screen(rough_queries, query, columns, start, stop, rough_weights, rough)
            survivors, rough_limit = 0, np.float32(limit)
            for place in range(np.uint64(stop - start)):  # Counting is vectorised, and usually finds none.
                survivors += rough[place] <= rough_limit
            for place in range(np.uint64(stop - start if survivors else 0)):
                if rough[place] > limit:
                    continue
                row, distance = start + np.int64(place), 0.0
                for column in range(len(weights)):
                    distance += weights[column] * min(abs(exact[row, column] - queries[query, column]), 1.0)
                if distance > best[query, -1] + TIE:
                    continue
                _admit(best, query, distance, copies[row])
                limit = _slack(best[query, -1])
                same = found > 0 and hit_query[found - 1] == query and hit_label[found - 1] == labels[row]
                if same and hit_distance[found - 1] == distance:
                    hit_copies[found - 1] += copies[row]
                else:
                    hit_query[found], hit_distance[found] = query, distance
                    hit_label[found], hit_copies[found] = labels[row], copies[row]
                    found += 1
    return last, found, screened
