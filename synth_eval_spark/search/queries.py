"""Draw the rows that the neighbour searches ask about, and fetch them in batches of bounded size."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import ceil, sqrt

import numpy as np
from pyspark.sql import functions as F

from synth_eval_spark.arrays import Ints, uniform
from synth_eval_spark.engine.table import Table
from synth_eval_spark.engine.transport import summarise, transform
from synth_eval_spark.model.roles import TableId
from synth_eval_spark.search.features import Encoder
from synth_eval_spark.search.sampling import QUERY_ROWS, RANDOM_SCHEMA, QueryRows, pick, random_numbers

_SALTS = {"real": 0, "synthetic": 1, "holdout": 2}


@dataclass(frozen=True)
class Sample:
    digests: Ints  # In order.
    repeats: Ints


def draw(
    table: Table, keys: Sequence[str], encoder: Encoder, most: int | None, seed: int, repeats: int | None
) -> Sample | None:
    """A simple random sample of `most` rows that only the seed and the rows' contents decide; None for all rows.

    `repeats` is the most times that any row occurs, if that is known. It lets rows that can't be drawn be dropped
    before the shuffle, and does not change the sample.
    """
    if most is None or table.rows <= most:
        return None
    from scipy.stats import binom  # Slow to import, and only sampled runs need it.

    salt = seed * len(_SALTS) + _SALTS[table.input.role]
    rate = min((most + 5 * sqrt(most) + 20) / table.rows, 1.0)  # A few too many, to be thinned to the exact number.
    # A row with n repeats is drawn only if its random number is over (1 - rate)^n. The cutoff uses n + 1, in case
    # Spark's pow rounds differently.
    cutoff = (1 - rate) ** (repeats + 1) if repeats else 0.0
    randoms = transform(table, keys, partial(random_numbers, encoder, salt, cutoff), RANDOM_SCHEMA)
    counted = randoms.groupBy("digest", "random").agg(F.sum("rows").alias("rows"))
    drawn = sorted(counted.where(F.col("random") > F.pow(F.lit(1 - rate), "rows")).collect())
    digests, random, rows = (np.array(column) for column in zip(*drawn, strict=True))
    # Each repeat is drawn on its own, so the number drawn is binomial, with the row's random number as its quantile.
    every = np.repeat(digests, binom.ppf(random, rows, rate).astype(np.int64))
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
    digests = {own: drawn.digests if drawn else None for own, drawn in draws.items()}
    kernels = {own: (tables[own], partial(pick, encoder, digests[own], *part)) for own, part in parts.items()}
    fetched = {}
    for own, summary in summarise(kernels, keys).items():
        if rows := summary.get(QUERY_ROWS):
            drawn = draws[own]
            fetched[own] = (
                replace(rows, repeats=drawn.repeats[np.searchsorted(drawn.digests, rows.digest1)]) if drawn else rows
            )
    return fetched
