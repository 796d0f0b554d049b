"""The few figures that a step needs of its column. They come from the candidate alone."""

from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa
from pyspark.sql import Row
from pyspark.sql import functions as F

from synth_eval_spark.engine.running import run_kernel
from synth_eval_spark.mending.candidate import Opened, Unsuitable
from synth_eval_spark.mending.kernel import Read, sampled_numbers
from synth_eval_spark.mending.moving import Shape

_SAMPLE = 200_000  # Rows. One task sorts their distinct values.
_HEAP_PEOPLE, _HEAP_SHARE = 20, 0.005  # A heap has both.
_TILES, _LEAST_IN_A_TILE = 200, 10  # The first and the last are the tails, which are clipped.
_BANDS = 10
_DAYS = ("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y", "%d-%b-%Y", "%d %b %Y")
_TIMES = ("", " %H:%M", " %H:%M:%S", "T%H:%M:%S", "T%H:%M:%SZ", " %H:%M:%S.%f", "T%H:%M:%S.%f")


def to_smooth(opened: Opened, name: str, spread: float) -> Shape:
    """Ranks are among the values that move, or a column of mostly zeros would be thrown across its whole range."""
    tiles = f"greatest(3, least({_TILES}, floor(total / {_LEAST_IN_A_TILE})))"
    by_rank = f"floor((below + n / 2) / total * {tiles})"
    tile = f"case when below = 0 then 0 when below + n = total then {tiles} - 1 else {by_rank} end"
    return replace(_shape(opened, name, tile, "if(is_heap, 0, n)"), spread=spread)


def to_clip(opened: Opened, name: str, share: float) -> Shape:
    tile = f"case when below < {share} * total then 0 when below + n > {1 - share} * total then 2 else 1 end"
    return _shape(opened, name, tile, "n")


def band_width(opened: Opened, name: str) -> float:
    """A round number that cuts the middle nine tenths into about ten bands."""
    try:
        shape = to_smooth(opened, name, 0)
    except Unsuitable:  # Every value is a heap, as the ages of working people are.
        shape = to_clip(opened, name, 0.05)
    low, high = np.interp([0.05, 0.95], shape.ranks, shape.knots)
    everything = np.r_[low, high, shape.heaps]
    # Where most values are heaps, as ages are, those that move are only the tails.
    wanted = (np.ptp(everything) if len(shape.heaps) > _BANDS else high - low) / _BANDS
    widths = np.array([float(f"{digit}e{power}") for power in range(-6, 16) for digit in (1, 2, 5)])
    widths = widths[widths > shape.unit]
    return float(widths[np.abs(np.log(widths / wanted)).argmin()])


def _shape(opened: Opened, name: str, tile: str, counted: str) -> Shape:
    """`tile` is SQL on a distinct value's rows `n`, those `below` it and the `total`. Only `counted` rows count."""
    kernel = partial(sampled_numbers, opened.read(name), _SAMPLE / opened.table.rows)
    given = opened.with_people.selectExpr(f"{opened.field(name).sql} as _value", "_person")
    values = run_kernel(given, kernel, "x double, u double, who long").groupBy("x")
    counts = values.agg(F.count("*").alias("n"), F.count_distinct("who").alias("people"), F.min("u").alias("u"))
    is_heap = f"people >= greatest({_HEAP_PEOPLE}, {_HEAP_SHARE} * sum(people) over ()) as is_heap"
    ranked = (
        counts.selectExpr("x", "u", "n", is_heap)
        .selectExpr("x", "u", "is_heap", f"double({counted}) as n")
        .selectExpr("*", "sum(n) over (order by x) - n as below", "greatest(sum(n) over (), 1) as total")
        .selectExpr("*", f"if(n > 0, int({tile}), -1) as tile", "if(is_heap, x, null) as heap")
    )
    figures = F.min("x").alias("low"), F.max("x").alias("high"), F.sum("n").alias("n"), F.min("u").alias("unit")
    return _from_tiles(name, ranked.groupBy("tile", "heap").agg(*figures).collect())


def _from_tiles(name: str, groups: list[Row]) -> Shape:
    tiles = [[each for each in groups if each.tile == tile] for tile in sorted({each.tile for each in groups} - {-1})]
    if len(tiles) < 3:
        raise Unsuitable(name, "it has too few values that could move. Band it, pool it or drop it.")
    knots = [(max(a.high for a in lower) + min(b.low for b in upper)) / 2 for lower, upper in pairwise(tiles)]
    below = np.cumsum([sum(each.n for each in tile) for tile in tiles])
    heaps = [each.heap for each in groups if each.heap is not None]
    return Shape(np.array(knots), below[:-1] / below[-1], np.array(heaps), min(each.unit for each in groups))


def with_spelling(opened: Opened, name: str) -> Read:
    """Dates that are stored as text keep their format, if it is the declared one or a usual one. The rest get ISO's."""
    read, field = opened.read(name), opened.field(name)
    if not read.is_date or field.type != "string":
        return read
    present = opened.table.frame.where(f"{field.slot} rlike '[0-9]'").selectExpr(f"trim({field.slot})")
    texts = [row[0] for row in present.distinct().limit(50).collect()]
    dated = [
        each for each in zip(texts, read.numbers(pa.array(texts, pa.string())), strict=True) if np.isfinite(each[1])
    ]
    formats = (read.conventions.date_format, *(day + time for day in _DAYS for time in _TIMES), "%Y-%m")
    ways = (replace(read, date_format=each) for each in formats if each)
    return next((way for way in ways if all(way.spelled(number) == text for text, number in dated)), read)
