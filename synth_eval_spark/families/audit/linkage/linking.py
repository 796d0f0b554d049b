"""Join fingerprints. A *hit* is one that a single person in the pool has, and that a synthetic row has too.

One that exactly two people have makes them *lookalikes*. They show how alike two real people can be by chance.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
import pyarrow as pa

from synth_eval_spark.arrays import Array, Ints, distinct, order_by, positions, record_batch, run_starts
from synth_eval_spark.engine.shuffle.buckets import end_to_end
from synth_eval_spark.model.summary import Key, Partial
from synth_eval_spark.values.decoding import joined

# `row` is a row's digest. Its `source` is one of the numbers below, or from FIRST_TABLE on, a synthetic table.
FINGERPRINT = np.dtype([("digest", "i8"), ("row", "i8"), ("bits", "f2"), ("source", "i2")])
REAL_SIDE, HOLDOUT_SIDE, PROBES, FIRST_TABLE = range(4)  # Probes are real rows that play the part of copies.
LOOKALIKES = -1
Source = TypeVar("Source", int, Array)
PAIR = np.dtype([("source", "i8"), ("person", "i8"), ("side", "i8"), ("row", "i8"), ("bits", "f8")])
PAIR_SCHEMA = "source long, person long, side long, row long, bits double"
_MOST_ENTRIES = 3  # So many equal rows in the pool may be one person, entered again.
_MOST_ROWS = _MOST_ENTRIES + 1  # Of a table's rows with one fingerprint, these are enough to show that it is common.
A_FEW = 9  # What more people than this share is no one's.


@dataclass(frozen=True)
class Shortlist:
    """One source's rarest pairs. Sorting them is slow, so it waits until many have gathered, or they are read."""

    gathered: Array
    most: int
    left_out: float = -np.inf  # The most bits of a pair that is no longer among them.

    @classmethod
    def of(cls, pairs: Array, keep: int, most: int, left_out: float = -np.inf) -> "Shortlist":
        pairs = pairs.take(order_by(pairs["person"], pairs["row"], -pairs["bits"]))
        pairs = pairs.take(run_starts(pairs["person"], pairs["row"]))
        pairs = pairs.take(np.argsort(-pairs["bits"], kind="stable"))
        return cls(pairs[:keep].copy(), most, float(pairs["bits"][keep:].max(initial=left_out)))

    def __add__(self, other: "Shortlist") -> "Shortlist":
        both = Shortlist(end_to_end([self.gathered, other.gathered]), self.most, max(self.left_out, other.left_out))
        return both._sorted if len(both.gathered) > 2 * self.most else both

    @cached_property
    def _sorted(self) -> "Shortlist":
        return self.of(self.gathered, self.most, self.most, self.left_out)

    @property
    def pairs(self) -> Array:
        """Each once, the rarest first."""
        return self._sorted.gathered

    @property
    def cutoff(self) -> float:
        """Pairs with no more bits than this may be missing."""
        return self._sorted.left_out


NO_PAIRS = Shortlist(np.empty(0, PAIR), 0)
ALIKE: Key[Shortlist] = Key("alike")  # By source.
EQUAL: Key[Shortlist] = Key("equal")  # Exact copies have a list of their own, where near ones can't crowd them out.


def thinned(records: Array, most: int = _MOST_ROWS) -> Array:
    """One table's, with only a few rows for each fingerprint: those with the lowest digests, whatever their order."""
    from synth_eval_spark.families.audit.linkage.loops import may_be_common

    common = may_be_common(records["digest"], most)
    if not len(common) or len(few := _first_rows(records.take(common), most)) == len(common):
        return records
    return end_to_end([records.take(np.delete(np.arange(len(records)), common)), few])


def once_each(records: Array, least: str = "bits") -> Array:
    """Where `row` stands for a whole person, who may have one fingerprint in many rows. The `least` is kept."""
    ordered = np.sort(records["digest"])
    is_common = positions(records["digest"].copy(), distinct(ordered[1:][ordered[1:] == ordered[:-1]]), -1) >= 0
    common = records[is_common]
    common = common.take(order_by(common["digest"], common["source"], common["row"], common[least]))
    return np.concatenate([records[~is_common], common[run_starts(common["digest"], common["source"], common["row"])]])


def _first_rows(records: Array, most: int = _MOST_ROWS) -> Array:
    """In the order of fingerprint, source and row."""
    records = records.take(order_by(records["digest"], records["source"], records["row"]))
    return records[places_in_runs(records["digest"], records["source"]) < most]


def places_in_runs(*columns: Array) -> Array:
    starts = run_starts(*columns)
    return np.arange(len(columns[0])) - np.repeat(starts, np.diff(starts, append=len(columns[0])))


def _repeated(records: Array) -> Array:
    """Nearly every fingerprint is in one row alone. This leaves those out, before the slower sorting."""
    from synth_eval_spark.array_loops import may_repeat

    records = records.take(np.flatnonzero(may_repeat(records["digest"].copy())))
    order = np.argsort(digests := records["digest"].copy())
    same = np.diff(digests.take(order), append=~digests[order[-1:]]) == 0
    return records.take(order[same | np.roll(same, 1)])


def pairs_in(records: Array) -> Array:
    """A bucket's hits and lookalikes."""
    records = _first_rows(_repeated(records))
    place = places_in_runs(records["digest"])  # People come first among those with a fingerprint.
    first = np.arange(len(records)) - place
    in_pool = records["source"] < PROBES
    people = np.bincount(first, in_pool)[first].astype(np.int64)
    are_equal = np.bincount(first, in_pool & (records["row"] != records["row"][first]))[first] == 0
    is_new = places_in_runs(records["digest"], records["source"], records["row"]) == 0
    is_lookalike = (people == 2) & (place == 1)
    is_hit = (people >= 1) & (people <= _MOST_ENTRIES) & are_equal & ~in_pool & is_new
    chosen = np.flatnonzero(is_lookalike | is_hit)
    # Of equal rows, a hash picks the one whose side counts, so that neither side is favoured.
    drawn = np.where(is_lookalike[chosen], 0, records["row"][first[chosen]] % people[chosen])
    row, person, pairs = records[chosen], records[first[chosen] + drawn], np.empty(len(chosen), PAIR)
    pairs["source"] = np.where(is_lookalike[chosen], LOOKALIKES, row["source"])
    pairs["person"], pairs["side"], pairs["row"] = person["row"], person["source"], row["row"]
    pairs["bits"] = np.minimum(person["bits"], row["bits"])
    return pairs


@dataclass(frozen=True)
class Holdings:
    """The digests that only a few of the pool's people have, and the synthetic rows that have them too."""

    # For each digest, the record of the person who stands for all who have it. A hash picks them, whatever their side,
    # and picks the same one for all that a household shares.
    owners: Array
    people: Ints  # How many have it.
    rows: Array  # The synthetic tables' records.
    owned_by: Ints  # For each of those, its place in `owners`.

    @classmethod
    def of(cls, records: Array) -> "Holdings":
        in_pool = records["source"] < PROBES
        pool = records[in_pool]
        pool = pool.take(order_by(pool["digest"], pool["row"], pool["source"]))
        starts, equal = run_starts(pool["digest"]), run_starts(pool["digest"], pool["row"])
        people = np.diff(starts, append=len(pool))
        starts, people = starts[people <= A_FEW], people[people <= A_FEW]
        entries = np.diff(equal, append=len(pool))[np.searchsorted(equal, starts)]
        owners, rows = pool.take(starts + pool["row"][starts] % entries), records[~in_pool]
        rows = _first_rows(rows[positions(rows["digest"].copy(), owners["digest"].copy(), -1) >= 0], A_FEW + 1)
        return cls(owners, people, rows, np.searchsorted(owners["digest"], rows["digest"]))


def shared(source: Source) -> Source:
    """The source under which a table's hits are listed, on what several people share."""
    return -source


def shared_pairs_in(records: Array) -> Array:
    held = Holdings.of(_repeated(records))
    is_shared = held.people[held.owned_by] > 1
    rows, owners = held.rows[is_shared], held.owners[held.owned_by[is_shared]]
    pairs = np.empty(len(rows), PAIR)
    pairs["source"], pairs["row"], pairs["bits"] = shared(rows["source"]), rows["row"], rows["bits"]
    pairs["person"], pairs["side"] = owners["row"], owners["source"]
    return pairs


def _shortlists(key: Key[Shortlist], pairs: Array, keep: int, most: int) -> Iterator[Partial]:
    for source in np.unique(pairs["source"]).tolist():
        yield key.at(source).holding(Shortlist.of(pairs[pairs["source"] == source], keep, most))


def rarest_pairs(keep: int, most: int, buckets: Iterable[Array]) -> Iterator[Partial]:
    """So many are kept from each bucket, and `most` in all."""
    for pairs in map(pairs_in, buckets):
        yield from _shortlists(ALIKE, pairs, keep, most)
        yield from _shortlists(EQUAL, pairs[pairs["person"] == pairs["row"]], keep, most)


def every_pair(is_clustered: bool, with_shared: bool, buckets: Iterable[Array]) -> Iterator[pa.RecordBatch]:
    """For Spark to add up each pair's bits."""
    for records in map(once_each, buckets) if is_clustered else buckets:
        pairs = np.concatenate([pairs_in(records), shared_pairs_in(records)]) if with_shared else pairs_in(records)
        yield record_batch(PAIR_SCHEMA, *(pairs[name].copy() for name in PAIR.names or ()))


def strongest_sums(most: int, batches: Iterable[pa.RecordBatch]) -> Iterator[Partial]:
    for table in joined(batches):
        pairs = np.empty(len(table), PAIR)
        for name in PAIR.names or ():
            pairs[name] = table[name].to_numpy()
        yield from _shortlists(ALIKE, pairs, most, most)
