"""The search for tables that a tree can't prune: every row is screened, on one byte for each column, 32 at a time.

A column adds the gap between the two bytes if that is within its `reach`, and otherwise its `cap`. A category's reach
is 0, so any mismatch adds the cap. The sum is a lower bound on the true distance, but for a known rounding. Past 516
columns the 16-bit sum can wrap round, which only lowers it.
"""

from typing import Any, NamedTuple

import numpy as np

from synth_eval_spark.arrays import Array
from synth_eval_spark.compiling import compiled
from synth_eval_spark.search.measuring import FAST_WITH_INFINITY, Asked, Buffer, Points, Progress, measure

TILE = 1024  # Rows that are screened together.
_STRIP = 128  # Rows that are passed over together, if none survives.
_NO_LIMIT = 2**16 - 1


class SweepQueries(NamedTuple):
    """At one byte for each column."""

    coordinates: Array
    reaches: Array
    caps: Array
    unit: float  # The distance that a difference of 1 in a byte stands for.
    rounding: int  # The most, in units, by which a sum of terms can pass the true distance.


@compiled(inline="always")
def _term(first: Any, second: Any, reach: Any, cap: Any) -> Any:
    # numba widens every result, and only these casts let the compiler keep to bytes.
    gap = np.uint8(max(first, second) - min(first, second))
    return gap if gap <= reach else cap


@compiled(inline="always")
def _screen(tiles: Array, tile: int, coarse_asked: SweepQueries, query: int, halves: Array, out: Array) -> None:
    """Four columns a pass, as in the tree. A cap is under 128, so two terms still fit a byte."""
    queries, reaches, caps = coarse_asked.coordinates, coarse_asked.reaches, coarse_asked.caps
    for row in range(TILE):
        out[row] = 0
    for c in range(0, len(caps), 4):
        q0, q1, q2, q3 = queries[query, c], queries[query, c + 1], queries[query, c + 2], queries[query, c + 3]
        r0, r1, r2, r3 = reaches[c], reaches[c + 1], reaches[c + 2], reaches[c + 3]
        w0, w1, w2, w3 = caps[c], caps[c + 1], caps[c + 2], caps[c + 3]
        # Two loops, since with the 16-bit sum in the first, each vector instruction would take half as many bytes.
        for row in range(TILE):
            halves[0, row] = _term(tiles[tile, c, row], q0, r0, w0) + _term(tiles[tile, c + 1, row], q1, r1, w1)
            halves[1, row] = _term(tiles[tile, c + 2, row], q2, r2, w2) + _term(tiles[tile, c + 3, row], q3, r3, w3)
        for row in range(TILE):
            out[row] += halves[0, row] + halves[1, row]


@compiled(inline="always")
def _limit(radius: float, unit: float, rounding: int) -> Any:
    return np.uint16(min(radius / unit + rounding, _NO_LIMIT))


@compiled(fastmath=FAST_WITH_INFINITY)
def search(
    tiles: Array, coarse_asked: SweepQueries, points: Points, asked: Asked, chosen: Array, buffer: Buffer
) -> Progress:
    """Search for the `chosen` queries in turn, until the buffer may overflow."""
    unit, rounding = coarse_asked.unit, coarse_asked.rounding
    best, count = asked.best, len(points.repeats)
    halves, coarse = np.empty((2, TILE), np.uint8), np.empty((TILE // _STRIP, _STRIP), np.uint16)
    sums = coarse.reshape(TILE)
    found = measured = 0
    for done, query in enumerate(chosen):
        if found + count > len(buffer.query):
            return Progress(done, found, measured)
        limit = _limit(best[query, -1], unit, rounding)
        for tile in range(len(tiles)):
            _screen(tiles, tile, coarse_asked, query, halves, sums)
            for strip in range(len(coarse)):
                start, least = tile * TILE + strip * _STRIP, np.uint16(_NO_LIMIT)
                for place in range(_STRIP):
                    least = min(least, coarse[strip, place])
                for place in range(min(_STRIP, count - start) if least <= limit else 0):
                    if coarse[strip, place] <= limit:
                        found = measure(points, start + place, asked, query, buffer, found)
                        limit = _limit(best[query, -1], unit, rounding)
                        measured += 1
    return Progress(len(chosen), found, measured)
