"""The kernels that draw a table's queries, and fetch them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from synth_eval_spark.arrays import Ints, collapse, digest, run_starts, uniform
from synth_eval_spark.search.features import Encoder
from synth_eval_spark.values.decoding import Batch

LOTTERY_SCHEMA = "id long, ticket double, rows long"


def lottery(encoder: Encoder, salt: int, hopeless: float, batches: Iterable[Batch]) -> Iterator[pa.RecordBatch]:
    """Each distinct row's id, count and ticket, a number between 0 and 1 that its contents decide.

    Tickets up to `hopeless` can't win, and are left out.
    """
    for batch in batches:
        id1, id2 = encoder.ids(encoder(batch))
        tickets = uniform([id2], salt)
        kept = np.flatnonzero(tickets > hopeless)
        if len(kept):
            first, rows = collapse([id1[kept], id2[kept]], batch.weights[kept])
            yield pa.RecordBatch.from_arrays([id1[kept[first]], tickets[kept[first]], rows], ["id", "ticket", "rows"])


@dataclass(frozen=True)
class Rows:
    """Distinct rows in the order of their ids."""

    id1: Ints
    id2: Ints
    matrix: Ints
    copies: Ints

    @classmethod
    def distinct(cls, id1: Ints, id2: Ints, matrix: Ints, copies: Ints) -> "Rows":
        order = np.lexsort((id2, id1))
        starts = run_starts(id1[order], id2[order])
        first = order[starts]
        return cls(id1[first], id2[first], matrix[:, first], np.add.reduceat(copies[order], starts))

    def __add__(self, other: "Rows") -> "Rows":
        pairs = (self.id1, other.id1), (self.id2, other.id2), (self.matrix, other.matrix), (self.copies, other.copies)
        return Rows.distinct(*(np.hstack(pair) for pair in pairs))


def pick(
    encoder: Encoder, drawn: Ints | None, part: int, parts: int, batches: Iterable[Batch]
) -> Iterator[tuple[int, Rows]]:
    """One part of the queries: of the rows whose first id was drawn, or of all rows."""
    for batch in batches:
        matrix = encoder(batch)
        id1, id2 = encoder.ids(matrix)
        wanted = digest([id1], 0) % parts == part
        if drawn is not None:
            wanted &= drawn[np.minimum(np.searchsorted(drawn, id1), len(drawn) - 1)] == id1
        if wanted.any():
            yield part, Rows.distinct(id1[wanted], id2[wanted], matrix[:, wanted], batch.weights[wanted])
