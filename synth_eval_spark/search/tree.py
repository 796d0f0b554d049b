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
    order: Array  # For each place in `columns`, its row among the points.
    columns: Array  # The coarse coordinates, with a row for each column.


class TreeQueries(NamedTuple):
    """In single precision."""

    coordinates: Array
    weights: Array


@compiled(fastmath=True)
def build(columns: Array, priority: Array, leaf: int) -> Tree:
    """The points are sorted in place. There must be one."""
    width, count = columns.shape
    order, strays = np.arange(count), np.empty(count + 1, np.uint32)
    most = 64 + 32 * (count // leaf)  # Nodes. If skewed points use them all up, the last leaves are only larger.
    nodes, waiting = np.empty((most, 3), np.int64), np.empty(most, np.int64)
    lows, highs = np.empty((most, width), np.float32), np.empty((most, width), np.float32)
    nodes[0], lows[0], highs[0], waiting[0] = (0, count, 0), 0, 1, 0
    used = left = 1
    while left:  # Depth first, so that a node's points are soon all in the processor's cache.
        left -= 1
        node = waiting[left]
        start, stop, low, high = nodes[node, _START], nodes[node, _STOP], lows[node], highs[node]
        split = _fit_box(columns, np.uint64(start), np.uint64(stop), priority, low, high)
        if stop - start > leaf and split >= 0 and used + 2 <= most:
            middle = _partition(columns, order, np.uint64(start), np.uint64(stop), split, low, high, strays)
            nodes[node, _FIRST_CHILD], nodes[used], nodes[used + 1] = used, (start, middle, 0), (middle, stop, 0)
            for child in (used + 1, used):
                for column in range(width):
                    lows[child, column], highs[child, column] = low[column], high[column]
                waiting[left], left = child, left + 1
            used += 2
    return Tree(nodes[:used].copy(), lows[:used].copy(), highs[:used].copy(), order, columns)


@compiled(inline="always")
def _in_order(bits: np.int32) -> np.int32:
    """A float's bits to a whole number in the same order, and back. The compiler vectorises only their `min`."""
    return np.int32(bits ^ np.int32(bits >> 31) & np.int32(2**31 - 1))


@compiled()
def _fit_box(columns: Array, start: np.uint64, stop: np.uint64, priority: Array, low: Array, high: Array) -> int:
    """Shrink the parent's box to these points. Returns the column to split them by, or -1 if they are all alike."""
    bits, low_bits, high_bits = columns.view(np.int32), low.view(np.int32), high.view(np.int32)
    split, best = -1, 0.0
    for column in range(len(columns)):
        if low[column] < high[column]:
            least = most = _in_order(bits[column, start])
            for row in range(start, stop):
                least, most = min(least, _in_order(bits[column, row])), max(most, _in_order(bits[column, row]))
            low_bits[column], high_bits[column] = _in_order(least), _in_order(most)
            spread = high[column] - low[column]
            # A category with many levels is split late: any mismatch costs 1, so halving its levels prunes little.
            gain = priority[column] * (spread if spread <= 1 else 1 / np.log2(spread + 1))
            if gain > best:
                split, best = column, gain
    return split


@compiled()
def _partition(
    columns: Array, order: Array, start: np.uint64, stop: np.uint64, split: int, low: Array, high: Array, strays: Array
) -> int:
    """Only the points that are on the wrong side move, and only in the columns in which they may differ."""
    cut, middle, count = (np.float64(low[split]) + high[split]) / 2, start, np.uint64(0)
    for row in range(start, stop):
        middle += np.uint64(columns[split, row] <= cut)
    for row in range(start, stop):
        strays[count] = row
        count += np.uint64((columns[split, row] <= cut) != (row < middle))
    half = count // np.uint64(2)
    for at in range(half):
        left, right = strays[at], strays[half + at]
        order[left], order[right] = order[right], order[left]
    for column in range(len(columns)):
        for at in range(half if low[column] < high[column] else np.uint64(0)):
            left, right = strays[at], strays[half + at]
            columns[column, left], columns[column, right] = columns[column, right], columns[column, left]
    return int(np.int64(middle))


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
    nodes, lows, highs, order, columns = tree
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
                left = _to_box(queries, np.uint64(query), lows, highs, np.uint64(child), weights)
                right = _to_box(queries, np.uint64(query), lows, highs, np.uint64(child + 1), weights)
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
                    found = measure(points, order[start + np.int64(place)], asked, query, buffer, found)
                    limit = _slack(best[query, -1])
    return Progress(len(chosen), found, screened)
