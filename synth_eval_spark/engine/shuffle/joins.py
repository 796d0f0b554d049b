"""Joins of several tables' records by their digests. Those made together share their passes and one shuffle."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from synth_eval_spark.engine.memory import question
from synth_eval_spark.engine.partials import PARTIAL_SCHEMA, partials
from synth_eval_spark.engine.shuffle.buckets import BUCKET_SCHEMA, Reducer, Reducing, reduce_buckets
from synth_eval_spark.engine.shuffle.dealing import Dealer, Records, apart, buckets_of, deal, sum_up
from synth_eval_spark.engine.shuffle.grouping import Dealt, group_and_join, kept_buckets
from synth_eval_spark.engine.shuffle.merging import merged
from synth_eval_spark.engine.table import Table
from synth_eval_spark.engine.transport import Selection, transform
from synth_eval_spark.model.summary import Partial, Summary
from synth_eval_spark.threads import concurrently

Found = TypeVar("Found", covariant=True)
Next = TypeVar("Next")


class Side(NamedTuple):
    """One table's part in a join. Missing matches itself, since it has a key of its own."""

    table: Table
    keys: Sequence[str]  # The columns of the batches that `records` gets.
    records: Records
    turn: int = 0  # See `Reducer`.
    grouped: bool = False  # Few of its rows are distinct in these columns, so it pays to collapse equal ones first.


@dataclass(frozen=True)
class Shuffle:
    name: str  # In a mend, its records take the place of those that an earlier try made under this name.
    sides: Sequence[Side]
    layout: np.dtype
    records: float  # About as many as there may be, which sets the number of buckets.
    likely_records: float | None = None  # If that is far fewer. It only sets the number of tasks.


@dataclass(frozen=True)
class Join(Generic[Found]):
    shuffle: Shuffle
    reducer: Reducer[Partial]
    finish: Callable[[Summary], Found]  # On the driver.

    def then(self, step: Callable[[Found], Next]) -> "Join[Next]":
        return Join(self.shuffle, self.reducer, lambda summary: step(self.finish(summary)))


def joined(*joins: Join[Found]) -> list[Found]:
    if not joins:
        return []
    reducing = partial(partials, partial(sum_up, [(join.reducer, join.shuffle.layout) for join in joins]))
    (summary,) = merged([_shuffled([join.shuffle for join in joins], reducing, PARTIAL_SCHEMA)])
    return [join.finish(own) for join, own in zip(joins, apart(summary, len(joins)), strict=True)]


def joined_rows(shuffle: Shuffle, reducer: Reducer[pa.RecordBatch], schema: str) -> DataFrame:
    """For a reducer whose rows Spark is to work on. Only one query may read them."""
    return _shuffled([shuffle], partial(reduce_buckets, reducer, shuffle.layout), schema)


def _shuffled(shuffles: Sequence[Shuffle], reducing: Reducing, schema: str) -> DataFrame:
    likely = sum(each.likely_records or each.records for each in shuffles)
    return group_and_join(shuffles[0].sides[0].table.frame.sparkSession, _passes(shuffles), likely, reducing, schema)


def _passes(shuffles: Sequence[Shuffle]) -> list[Dealt]:
    """One over each table's rows, and one over its collapsed rows, for all the sides that want them."""
    passes: dict[tuple[Table, bool], tuple[Selection, list[Dealer]]] = defaultdict(lambda: (Selection(), []))
    for number, shuffle in enumerate(shuffles):
        for side in shuffle.sides:
            selection, dealers = passes[side.table, side.grouped]
            places = tuple(selection.view(key).position for key in side.keys)
            dealers.append(Dealer(places, side.records, buckets_of(number, shuffle.records), side.turn))
    kind = shuffles[0].name
    return concurrently(lambda each: _dealt(*each, passes[each][0].keys, passes[each][1], kind), passes)


def _dealt(table: Table, grouped: bool, keys: list[str], dealers: list[Dealer], kind: str) -> Dealt:
    """Real's records are kept for a mend's later tries."""
    rows = partial(transform, table, keys, partial(deal, dealers), BUCKET_SCHEMA, grouped, takes_turns=True)
    asked = question(table, keys, dealers, grouped)
    return asked.memory.made(kind, asked.digest, lambda until: kept_buckets(rows(), until))[0] if asked else rows()
