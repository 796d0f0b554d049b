"""The search that prunes: a k-d tree with a box round each node.

On categories it acts as a trie, and on numerics the boxes give the bound. Boxes and leaves are screened in single
precision, eight at a time.
"""

from typing import NamedTuple

import numpy as np

from synth_eval_spark.arrays import Array
from synth_eval_spark.compiling import compiled
from synth_eval_spark.search.measuring import FAST_WITH_INFINITY, Asked, Buffer, Points, Progress, measure

_ONE = np.float32(1)
_ZERO = np.float32(0)
_START, _STOP, _FIRST_CHILD = range(3)  # The columns of `Tree.nodes`. A leaf's first child is 0.


class Tree(NamedTuple):
    nodes: Array
    lows: Array  # The corners of each node's box.
    highs: Array
    columns: Array  # The coarse coordinates, with a row for each column.


class TreeQueries(NamedTuple):
    """In single precision."""

    coordinates: Array
    weights: Array


@compiled(fastmath=True)
def build(points: Array, priority: Array, leaf: int) -> tuple[Array, Array, Array, Array]:
    """Sort `points` in place. Returns their order, and the nodes, lows and highs of a `Tree`."""
    count, width = points.shape
    most = 1 + 8 * (count // leaf) + 64
    order = np.arange(count)
    nodes = np.zeros((most, 3), np.int64)
    lows, highs = np.empty((most, width), np.float32), np.empty((most, width), np.float32)
    nodes[0, _STOP] = count
    node, used = 0, 1
    while node < used:
        start, stop = nodes[node, _START], nodes[node, _STOP]
        low, high = lows[node], highs[node]
        for column in range(width):
            low[column] = high[column] = points[start, column]
        for row in range(start + 1, stop):
            for column in range(width):
                low[column] = min(low[column], points[row, column])
                high[column] = max(high[column], points[row, column])
        split, best = -1, 0.0
        for column in range(width):
            # A category with many levels is split late: any mismatch costs 1, so halving its levels prunes little.
            spread = high[column] - low[column]
            gain = priority[column] * (spread if spread <= 1 else 1 / np.log2(spread + 1))
            if gain > best:
                split, best = column, gain
        if stop - start > leaf and split >= 0 and used + 2 <= most:
            middle = _partition(points, order, start, stop, split, (np.float64(low[split]) + high[split]) / 2)
            nodes[node, _FIRST_CHILD] = used
            nodes[used, _START], nodes[used, _STOP] = start, middle
            nodes[used + 1, _START], nodes[used + 1, _STOP] = middle, stop
            used += 2
        node += 1
    return order, nodes[:used], lows[:used], highs[:used]


@compiled()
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


@compiled(fastmath=True, inline="always")
def _to_box(queries: Array, query: int, lows: Array, highs: Array, node: int, weights: Array) -> float:
    total = _ZERO
    for column in range(len(weights)):
        gap = max(lows[node, column] - queries[query, column], queries[query, column] - highs[node, column])
        total += weights[column] * min(max(gap, _ZERO), _ONE)
    return float(total)


@compiled(fastmath=True, inline="always")
def _screen(queries: Array, query: int, columns: Array, start: int, stop: int, weights: Array, out: Array) -> None:
    """Coarse distances to a leaf's rows. Taking four columns a pass keeps the sums in registers."""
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


@compiled(inline="always")
def _slack(radius: float) -> float:
    """The radius, widened by more than single precision can be wrong."""
    return radius * 1.0001 + 1e-6


@compiled(fastmath=FAST_WITH_INFINITY)
def search(
    tree: Tree, coarse_asked: TreeQueries, points: Points, asked: Asked, chosen: Array, buffer: Buffer
) -> Progress:
    """Search for the `chosen` queries in turn, until the buffer may overflow."""
    nodes, lows, highs, columns = tree
    queries, weights = coarse_asked
    best, count = asked.best, columns.shape[1]
    coarse = np.empty(count, np.float32)
    stack, bounds = np.empty(len(nodes) + 1, np.int64), np.empty(len(nodes) + 1)
    found = screened = 0
    for done, query in enumerate(chosen):
        if found + count > len(buffer.query):
            return Progress(done, found, screened)
        limit = _slack(best[query, -1])
        stack[0], bounds[0], waiting = 0, 0.0, 1
        while waiting:
            waiting -= 1
            node = stack[waiting]
            if bounds[waiting] > limit:
                continue
            child = nodes[node, _FIRST_CHILD]
            if child:
                left = _to_box(queries, query, lows, highs, child, weights)
                right = _to_box(queries, query, lows, highs, child + 1, weights)
                near = 1 if right < left else 0
                stack[waiting], bounds[waiting] = child + 1 - near, max(left, right)
                stack[waiting + 1], bounds[waiting + 1] = child + near, min(left, right)
                waiting += 2
                continue
            start, stop = nodes[node, _START], nodes[node, _STOP]
            screened += stop - start
            _screen(queries, query, columns, start, stop, weights, coarse)
            survivors, coarse_limit = 0, np.float32(limit)
            for place in range(np.uint64(stop - start)):  # Counting is vectorised, and usually finds none.
                survivors += coarse[place] <= coarse_limit
            for place in range(np.uint64(stop - start if survivors else 0)):
                if coarse[place] <= limit:
                    found = measure(points, start + np.int64(place), asked, query, buffer, found)
                    limit = _slack(best[query, -1])
    return Progress(len(chosen), found, screened)
