"""The exact end of both compiled searches: a row that screening could not rule out is measured in double precision.

Every column is a coordinate such that its Gower distance is min(|a - b|, 1): categories are whole numbers, and
numerics are scaled by the real range. The compiled code takes its arrays in named tuples.
"""

from typing import NamedTuple

from synth_eval_spark.arrays import Array, Floats, Ints
from synth_eval_spark.compiling import compiled
from synth_eval_spark.search.hits import TIE

MISSING_NUMBER = -1e300  # So its distance is 0 from another missing number, and 1 from any other.
# numba's fastmath lets sums be vectorised. "No infinities" is left out, since a query's radius starts as infinity.
FAST_WITH_INFINITY = {"nnan", "nsz", "contract", "reassoc"}


class Points(NamedTuple):
    """Distinct rows of the searched table."""

    coordinates: Floats
    repeats: Ints
    labels: Ints


class Asked(NamedTuple):
    """The queries."""

    coordinates: Floats
    weights: Floats  # Of the columns.
    best: Floats  # Each query's closest distances so far, in order. The last is its radius.


class Buffer(NamedTuple):
    """Room for hits, in the order of `Hits`."""

    query: Ints
    distance: Floats
    label: Ints
    repeats: Ints


class Progress(NamedTuple):
    """How far a compiled search got before its buffer might have overflowed."""

    queries: int
    hits: int
    rows: int  # The cost: rows that the tree screened, or that the sweep measured.


@compiled(fastmath=FAST_WITH_INFINITY, inline="always")
def measure(points: Points, row: int, asked: Asked, query: int, buffer: Buffer, found: int) -> int:
    """Record the row if it is within the query's radius. Returns how many hits there now are."""
    exact, repeats, labels = points
    queries, weights, best = asked
    hit_query, hit_distance, hit_label, hit_repeats = buffer
    distance = 0.0
    for column in range(len(weights)):
        distance += weights[column] * min(abs(exact[row, column] - queries[query, column]), 1.0)
    if distance <= best[query, -1] + TIE:
        _admit(best, query, distance, repeats[row])
        same = found > 0 and hit_query[found - 1] == query and hit_label[found - 1] == labels[row]
        if same and hit_distance[found - 1] == distance:
            hit_repeats[found - 1] += repeats[row]
        else:
            hit_query[found], hit_distance[found] = query, distance
            hit_label[found], hit_repeats[found] = labels[row], repeats[row]
            found += 1
    return found


@compiled(inline="always")
def _admit(best: Array, query: int, distance: float, repeats: int) -> None:
    """Keep the query's closest distances in order, one for each repeat of a row."""
    depth = best.shape[1]
    for _ in range(min(repeats, depth)):
        place = depth - 1
        if distance >= best[query, place]:
            break
        while place > 0 and best[query, place - 1] > distance:
            best[query, place] = best[query, place - 1]
            place -= 1
        best[query, place] = distance
