"""The kernels that draw a table's queries, and fetch them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from synth_eval_spark.arrays import (
    Flags,
    Floats,
    Ints,
    collapse,
    digest,
    order_by,
    positions,
    record_batch,
    row_digests,
    run_starts,
    uniform,
)
from synth_eval_spark.model.summary import Key, Partial
from synth_eval_spark.search.features import Encoder
from synth_eval_spark.values.decoding import Batch

RANDOM_SCHEMA = "digest long, random double, rows long"


def _randoms(identity: list[Ints], salt: int) -> Floats:
    """Of the second half of `row_digests`, as `QueryRows.randoms` has them."""
    return uniform([digest(identity, 2)], salt)


def random_numbers(encoder: Encoder, salt: int, cutoff: float, batches: Iterable[Batch]) -> Iterator[pa.RecordBatch]:
    """Each distinct row's digest, its repeats, and a random number between 0 and 1 that its contents decide.

    Only rows with high numbers are drawn, so those at or below `cutoff` are left out before the shuffle.
    """
    for batch in batches:
        identity = encoder.identity_of(batch)
        randoms = _randoms(identity, salt)
        kept = np.flatnonzero(randoms > cutoff)
        if len(kept):
            digest1, digest2 = row_digests([feature.take(kept) for feature in identity])
            first, rows = collapse([digest1, digest2], batch.repeats[kept])
            yield record_batch(RANDOM_SCHEMA, digest1[first], randoms[kept[first]], rows)


@dataclass(frozen=True)
class QueryRows:
    """Distinct rows in the order of their digests."""

    digest1: Ints
    digest2: Ints
    matrix: Ints
    repeats: Ints

    @classmethod
    def distinct(cls, digest1: Ints, digest2: Ints, matrix: Ints, repeats: Ints) -> "QueryRows":
        order = order_by(digest1, digest2)
        starts = run_starts(digest1[order], digest2[order])
        first = order[starts]
        return cls(digest1[first], digest2[first], matrix[:, first], np.add.reduceat(repeats[order], starts))

    @classmethod
    def joined(cls, parts: "Iterable[QueryRows]") -> "QueryRows":
        arrays = ((part.digest1, part.digest2, part.matrix, part.repeats) for part in parts)
        return cls.distinct(*map(np.hstack, zip(*arrays, strict=True)))

    def __add__(self, other: "QueryRows") -> "QueryRows":
        return self.joined([self, other])

    def where(self, chosen: Flags) -> "QueryRows":
        return QueryRows(self.digest1[chosen], self.digest2[chosen], self.matrix[:, chosen], self.repeats[chosen])

    def randoms(self, salt: int) -> Floats:
        return uniform([self.digest2], salt)


QUERY_ROWS: Key[QueryRows] = Key("query rows")


def likely_rows(encoder: Encoder, salt: int, cutoff: float, batches: Iterable[Batch]) -> Iterator[Partial]:
    """The very rows that `random_numbers` would list. The driver must know that they are few."""
    parts = []
    for batch in batches:
        features = encoder.features_of(batch)
        if len(rows := np.flatnonzero(_randoms([features[place] for place in encoder.identity], salt) > cutoff)):
            parts.append(_rows_at(rows, encoder, features, batch))
    if parts:
        yield QUERY_ROWS.holding(QueryRows.joined(parts))


def part_of(digests: Ints, parts: int) -> Ints:
    return digest([digests], 0) % parts


def pick(encoder: Encoder, drawn: Ints | None, part: int, parts: int, batches: Iterable[Batch]) -> Iterator[Partial]:
    """Fetch part `part` of `parts` of the queries: the rows whose first digest is in `drawn`, or all if it is None."""
    for batch in batches:
        features = encoder.features_of(batch)
        digests = digest([features[place] for place in encoder.identity], 1)
        rows = np.arange(len(digests)) if drawn is None else np.flatnonzero(positions(digests, drawn, -1) >= 0)
        if len(rows := rows[part_of(digests[rows], parts) == part]):
            yield QUERY_ROWS.holding(_rows_at(rows, encoder, features, batch))


def _rows_at(rows: Ints, encoder: Encoder, features: list[Ints], batch: Batch) -> QueryRows:
    matrix = np.stack([feature.take(rows) for feature in features])
    return QueryRows.distinct(*encoder.digests(matrix), matrix, batch.repeats[rows])
