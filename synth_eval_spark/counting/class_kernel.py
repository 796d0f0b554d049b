"""Rows to classes, and a bucket of all the tables' classes to a histogram of their sizes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial, reduce
from operator import add

import numpy as np
import pyarrow as pa

from synth_eval_spark.arrays import Array, Ints, digest, equals_together, order_by, run_starts
from synth_eval_spark.engine.shuffle.buckets import records_of
from synth_eval_spark.model.summary import Key, Partial
from synth_eval_spark.values.canonical import MISSING
from synth_eval_spark.values.decoding import Batch
from synth_eval_spark.values.generalise import EVERYONE, Grouper, View

# Part of one class in one table. The 128 bits stand for its values, its grouping and its subgroup.
CLASS = np.dtype(
    [("digest", "i8"), ("digest2", "i8"), ("rows", "i8"), ("table", "i2"), ("grouping", "i2"), ("subgroup", "i4")]
)
_WORTH_COLLAPSING = 0.4  # The share of a batch's rows that equal another.


@dataclass(frozen=True)
class Grouping:
    """The views whose values make a class."""

    views: tuple[int, ...]  # No two groupings of a scan have the same.
    by_subgroup: bool = False
    skip_missing: bool = False  # Missing is not an identifier that two tables could share.


@dataclass(frozen=True)
class Classifier:
    views: list[View]
    groupings: list[Grouping]
    grouper: Grouper | None

    def __call__(self, table: int, batch: Batch) -> Iterator[Array]:
        """`table` is its place among those that are joined, where real is first."""
        keys = [view.of(batch.columns).keys() for view in self.views]
        everyone = np.full(len(batch.repeats), EVERYONE, np.int64)
        subgroups = [self.grouper.of(batch.columns)] if self.grouper else []
        # Each column is hashed once, and a class's digest is the sum of its columns'.
        hashed = [np.stack([digest([own], 2 * place + half) for half in (0, 1)]) for place, own in enumerate(keys)]
        of_subgroups = [np.stack([digest([own], -1 - half) for half in (0, 1)]) for own in subgroups]
        for number, grouping in enumerate(self.groupings):
            halves = reduce(add, (hashed[view] for view in grouping.views))
            repeats = batch.repeats * (keys[grouping.views[0]] != MISSING) if grouping.skip_missing else batch.repeats
            own = partial(_records, repeats, table, number)
            yield own(halves, everyone)
            for subgroup, part in zip(subgroups, of_subgroups, strict=True) if grouping.by_subgroup else ():
                yield own(halves + part, subgroup)


def _records(repeats: Ints, table: int, grouping: int, halves: Ints, subgroups: Ints) -> Array:
    """Equal rows go as one record, unless they are too few to pay for the sorting."""
    from synth_eval_spark.array_loops import may_repeat

    first: Ints | slice = slice(None)
    if np.count_nonzero(may_repeat(halves[0])) > _WORTH_COLLAPSING * len(repeats):
        order = equals_together(halves[0])
        starts = run_starts(halves[0].take(order), halves[1].take(order))
        first, repeats = order.take(starts), np.add.reduceat(repeats.take(order), starts)
    own = {"digest": halves[0][first], "digest2": halves[1][first], "subgroup": subgroups[first]}
    return records_of(CLASS, **own, rows=repeats, table=table, grouping=grouping)


def _by_class(records: Array) -> tuple[Array, Ints]:
    """The records with each class together, and where each class starts."""
    ordered = records.take(equals_together(records["digest"].copy()))
    starts = run_starts(ordered["digest"], ordered["digest2"])
    if len(starts) > len(run_starts(ordered["digest"])):  # Two classes share 64 bits, which is too rare to sort for.
        ordered = records.take(np.lexsort((records["digest2"], records["digest"])))
        starts = run_starts(ordered["digest"], ordered["digest2"])
    return ordered, starts


@dataclass(frozen=True)
class Sizes:
    """A histogram of classes. Adding up its rows is slow, so it waits until many have gathered, or they are read.

    A row has a subgroup, a grouping, a size in real and one in another table, and then how many classes are so, and
    their rows in the holdout.
    """

    parts: tuple[Ints, ...]

    def __add__(self, other: "Sizes") -> "Sizes":
        both = Sizes(self.parts + other.parts)
        return Sizes((both.rows(),)) if sum(map(len, both.parts)) > 2 * len(both.parts[0]) else both

    def rows(self) -> Ints:
        """Each once, and in order."""
        rows = np.concatenate(self.parts)
        rows = rows.take(order_by(*rows.T[:4]), axis=0)
        starts = run_starts(*rows.T[:4])
        return np.hstack([rows[starts, :4], np.add.reduceat(rows[:, 4:], starts)])


SIZES: Key[Sizes] = Key("class sizes")  # By the other table's place.


def class_sizes(tables: int, holdout: int | None, parts: Iterable[Array]) -> Iterator[Partial]:
    """For each other table, how many classes have each pair of sizes in real and in it."""
    (records,) = parts
    records, starts = _by_class(records)
    subgroup, grouping = (records[name].take(starts).astype(np.int64) for name in ("subgroup", "grouping"))
    rows, source = records["rows"].copy(), records["table"].copy()

    def sizes(table: int) -> Ints:
        return np.diff(np.cumsum(rows * (source == table))[np.r_[starts[1:], len(rows)] - 1], prepend=0)

    real = sizes(0)
    held = np.zeros_like(real) if holdout is None else sizes(holdout)
    for other in range(1, tables):
        columns = subgroup, grouping, real, sizes(other)
        kind = pa.array(digest(columns, 0)).dictionary_encode().indices.to_numpy()
        example = np.empty(kind.max() + 1, np.int64)
        example[kind] = np.arange(len(kind))
        counts = np.bincount(kind), np.bincount(kind, held).astype(np.int64)
        yield SIZES.at(other).holding(Sizes((np.column_stack([*(each[example] for each in columns), *counts]),)))
