"""Draw the rows that the neighbour searches ask about, and fetch them in batches of bounded size."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import ceil, sqrt

import numpy as np
from pyspark.sql import functions as F

from synth_eval_spark.arrays import Floats, Ints, uniform
from synth_eval_spark.engine.memory import question, recalled
from synth_eval_spark.engine.partials import RowKernel
from synth_eval_spark.engine.table import Table
from synth_eval_spark.engine.transport import summarise, transform
from synth_eval_spark.model.roles import TableId
from synth_eval_spark.search.features import Encoder
from synth_eval_spark.search.sampling import (
    QUERY_ROWS,
    RANDOM_SCHEMA,
    QueryRows,
    likely_rows,
    part_of,
    pick,
    random_numbers,
)

_SALTS = {"real": 0, "synthetic": 1, "holdout": 2}
# The rows that may be drawn come to the driver at once if they are so few. Otherwise a second pass fetches the drawn.
MOST_CELLS_IN_ONE_PASS, _MOST_FOR_A_QUERY = 4_000_000, 4


@dataclass(frozen=True)
class Sample:
    digests: Ints  # In order.
    repeats: Ints
    rows: QueryRows | None = None  # If they came with the draw.


def draw(
    table: Table, keys: Sequence[str], encoder: Encoder, most: int | None, seed: int, repeats: int | None
) -> Sample | None:
    """A simple random sample of `most` rows that only the seed and the rows' contents decide; None for all rows.

    `repeats` is the most times that any row occurs, if that is known. It lets rows that can't be drawn be dropped
    before the shuffle, and does not change the sample.
    """
    if most is None or table.rows <= most:
        return None
    salt = seed * len(_SALTS) + _SALTS[table.input.role]
    rate = min((most + 5 * sqrt(most) + 20) / table.rows, 1.0)  # A few too many, to be thinned to the exact number.
    # A row with n repeats is drawn only if its random number is over (1 - rate)^n. The cutoff uses n + 1, in case
    # Spark's pow rounds differently.
    cutoff = (1 - rate) ** (repeats + 1) if repeats else 0.0
    if table.rows * (1 - cutoff) <= min(_MOST_FOR_A_QUERY * most, MOST_CELLS_IN_ONE_PASS / len(encoder.features)):
        rows = summarise({table: (table, partial(likely_rows, encoder, salt, cutoff))}, keys)[table][QUERY_ROWS]
        drawn = _thinned(rows.digest1, times_drawn(rows.randoms(salt), rows.repeats, rate), most, salt)
        return replace(drawn, rows=rows.where(np.isin(rows.digest1, drawn.digests)))
    kernel = partial(random_numbers, encoder, salt, cutoff)
    return recalled(question(table, keys, kernel, most), partial(_drawn, table, keys, kernel, rate, most, salt))


def _drawn(table: Table, keys: Sequence[str], kernel: RowKernel, rate: float, most: int, salt: int) -> Sample:
    counted = transform(table, keys, kernel, RANDOM_SCHEMA).groupBy("digest", "random").agg(F.sum("rows").alias("rows"))
    listed = sorted(counted.where(F.col("random") > F.pow(F.lit(1 - rate), "rows")).collect())
    digests, random, counts = (np.array(column) for column in zip(*listed, strict=True))
    return _thinned(digests, times_drawn(random, counts, rate), most, salt)


def times_drawn(random: Floats, rows: Ints, rate: float) -> Ints:
    """Each repeat is drawn on its own, so their number is binomial, with the row's random number as its quantile."""
    from scipy.special import betainc  # `scipy.stats` has the quantile, but takes half a second to import.

    low, high = np.zeros_like(rows), rows.copy()
    while len(unsure := np.flatnonzero(low < high)):
        middle = (low[unsure] + high[unsure]) // 2
        is_enough = betainc(rows[unsure] - middle, middle + 1, 1 - rate) >= random[unsure]
        low[unsure], high[unsure] = np.where(is_enough, (low[unsure], middle), (middle + 1, high[unsure]))
    return low


def _thinned(digests: Ints, times: Ints, most: int, salt: int) -> Sample:
    every = np.repeat(digests, times)
    kept = np.argsort(uniform([every, np.arange(len(every)) - np.searchsorted(every, every)], salt))[:most]
    return Sample(*np.unique(every[kept], return_counts=True))


def batches(
    tables: dict[TableId, Table],
    keys: Sequence[str],
    encoder: Encoder,
    draws: dict[TableId, Sample | None],
    most_rows: int,
) -> Iterator[dict[TableId, QueryRows]]:
    """Queries by table, about `most_rows` at a time. Small tables' queries travel together."""
    waiting: dict[TableId, tuple[int, int]] = {}
    size = 0.0
    for own, table in tables.items():
        drawn = draws[own]
        rows = len(drawn.digests) if drawn else table.rows
        parts = ceil(rows / most_rows)
        for part in range(parts):
            if waiting and (size + rows / parts > most_rows or own in waiting):
                yield _fetch(tables, keys, encoder, draws, waiting)
                waiting, size = {}, 0.0
            waiting[own] = part, parts
            size += rows / parts
    yield _fetch(tables, keys, encoder, draws, waiting)


def _fetch(
    tables: dict[TableId, Table],
    keys: Sequence[str],
    encoder: Encoder,
    draws: dict[TableId, Sample | None],
    parts: dict[TableId, tuple[int, int]],
) -> dict[TableId, QueryRows]:
    found: dict[TableId, QueryRows | None] = {}
    kernels = {}
    for own, (part, count) in parts.items():
        if (drawn := draws[own]) and drawn.rows:
            found[own] = drawn.rows.where(part_of(drawn.rows.digest1, count) == part)
        else:
            kernels[own] = tables[own], partial(pick, encoder, drawn.digests if drawn else None, part, count)
    found |= {own: summary.get(QUERY_ROWS) for own, summary in summarise(kernels, keys).items()}
    return {own: _as_drawn(rows, draws[own]) for own in parts if (rows := found[own]) and len(rows.repeats)}


def _as_drawn(rows: QueryRows, drawn: Sample | None) -> QueryRows:
    return replace(rows, repeats=drawn.repeats[np.searchsorted(drawn.digests, rows.digest1)]) if drawn else rows
