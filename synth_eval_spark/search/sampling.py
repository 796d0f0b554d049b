"""The kernels that draw a table's queries, and fetch them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from synth_eval_spark.arrays import Ints, collapse, digest, positions, record_batch, row_digests, run_starts, uniform
from synth_eval_spark.model.summary import Key, Partial
from synth_eval_spark.search.features import Encoder
from synth_eval_spark.values.decoding import Batch

RANDOM_SCHEMA = "digest long, random double, rows long"


def random_numbers(encoder: Encoder, salt: int, cutoff: float, batches: Iterable[Batch]) -> Iterator[pa.RecordBatch]:
    """Each distinct row's digest, its repeats, and a random number between 0 and 1 that its contents decide.

    Only rows with high numbers are drawn, so those at or below `cutoff` are left out before the shuffle.
    """
    for batch in batches:
        identity = encoder.identity_of(batch)
        randoms = uniform([digest(identity, 2)], salt)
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
        order = np.lexsort((digest2, digest1))
        starts = run_starts(digest1[order], digest2[order])
        first = order[starts]
        return cls(digest1[first], digest2[first], matrix[:, first], np.add.reduceat(repeats[order], starts))

    def __add__(self, other: "QueryRows") -> "QueryRows":
        pairs = (
            (self.digest1, other.digest1),
            (self.digest2, other.digest2),
            (self.matrix, other.matrix),
            (self.repeats, other.repeats),
        )
        return QueryRows.distinct(*(np.hstack(pair) for pair in pairs))


QUERY_ROWS: Key[QueryRows] = Key("query rows")


def pick(encoder: Encoder, drawn: Ints | None, part: int, parts: int, batches: Iterable[Batch]) -> Iterator[Partial]:
    """Fetch part `part` of `parts` of the queries: the rows whose first digest is in `drawn`, or all if it is None."""
    for batch in batches:
        features = encoder.features_of(batch)
        digests = digest([features[place] for place in encoder.identity], 1)
        rows = np.arange(len(digests)) if drawn is None else np.flatnonzero(positions(digests, drawn, -1) >= 0)
        if len(rows := rows[digest([digests[rows]], 0) % parts == part]):
            matrix = np.stack([feature.take(rows) for feature in features])
            yield QUERY_ROWS.holding(QueryRows.distinct(*encoder.digests(matrix), matrix, batch.repeats[rows]))
