"""The exact end of both compiled searches: a row that screening could not rule out is measured in double precision.

Every column is a coordinate such that its Gower distance is min(|a - b|, 1): categories are whole numbers, and
numerics are scaled by the real range.
"""

from typing import Any

from synth_eval_spark.arrays import Array
from synth_eval_spark.engine.compiling import compiled
from synth_eval_spark.search.hits import TIE

MISSING_NUMBER = -1e300  # It is 0 from another, and 1 from everything else.
# Sums may be reordered so that they vectorise, but a radius starts as infinity.
FINITE_OR_NOT = {"nnan", "nsz", "contract", "reassoc"}


@compiled(fastmath=FINITE_OR_NOT, inline="always")
def measure(rows: Any, row: int, asked: Any, query: int, hits: Any, found: int) -> int:
    """Record the row if it is as close as the query's `best` so far. Returns how many hits there now are."""
    exact, repeats, labels = rows
    queries, weights, best = asked
    hit_query, hit_distance, hit_label, hit_repeats = hits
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
    """Keep the query's closest distances in order, one for each copy of a row."""
    depth = best.shape[1]
    for _ in range(min(repeats, depth)):
        place = depth - 1
        if distance >= best[query, place]:
            break
        while place > 0 and best[query, place - 1] > distance:
            best[query, place] = best[query, place - 1]
            place -= 1
        best[query, place] = distance
