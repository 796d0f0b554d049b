"""Bring every table's rare values together, and tally those that only a few people in the pool have."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from synth_eval_spark.arrays import Array, Flags, Ints, cuts_below, digest, order_by, positions, run_starts
from synth_eval_spark.engine.shuffle.buckets import records_of
from synth_eval_spark.families.audit.linkage.linking import A_FEW, Holdings, once_each, places_in_runs, thinned
from synth_eval_spark.families.audit.linkage.rarity import Places, raw
from synth_eval_spark.families.audit.one_offs.views import View
from synth_eval_spark.model.summary import Key, Partial
from synth_eval_spark.values.decoding import Batch

# `row` stands for the owner. Keys compare fractions at single precision, so `digits` has a hash of every digit.
VALUE = np.dtype([("digest", "i8"), ("row", "i8"), ("region", "i4"), ("source", "i2"), ("digits", "i2")])
HIT = np.dtype([("person", "i8"), ("row", "i8"), ("stratum", "i4"), ("side", "i4")])
# A *stratum* is a region's hits of one of these kinds.
KINDS = IN_EVERY_DIGIT, IN_SINGLE_PRECISION, SHARED = range(3)
_FIRST_SALT = 1000  # Well apart from that of a row's digest.


@dataclass(frozen=True)
class RareValues:
    """Makes one table's records. A batch has the columns at `places`, and then each row's person if it is clustered."""

    views: tuple[View, ...]
    numeric: list[bool]
    source: int
    places: Places
    is_clustered: bool

    def __call__(self, batch: Batch) -> Iterator[Array]:
        columns = dict(zip(self.places, batch.columns, strict=False))
        owners = batch.columns[-1].keys() if self.is_clustered else batch.digests(range(len(batch.columns)))
        for view in (each for each in self.views if columns.keys() >= set(each.places)):
            own = {place: columns[place] for place in view.places}
            digits = digest([each.per_row(raw(each, self.numeric[place])) for place, each in own.items()], 0)
            rare = np.flatnonzero(positions(digits, view.common, -1) < 0)
            records = records_of(
                VALUE,
                digest=digest([each.keys().take(rare) for each in own.values()], _FIRST_SALT + view.first_region),
                row=owners.take(rare),
                region=view.first_region + cuts_below(view.cuts, own[view.places[0]].numbers().take(rare)),
                source=self.source,
                digits=digits.take(rare).astype(np.int16),
            )
            yield thinned(once_each(records, "digits") if self.is_clustered else records, A_FEW + 1)


@dataclass(frozen=True)
class Tally:
    """One synthetic table's hits: how many each stratum has, and a bounded number of them, chosen by a hash."""

    counts: Ints
    listed: Array = field(repr=False)
    most: int  # For each stratum.

    @classmethod
    def of(cls, counts: Ints, hits: Array, keep: int, most: int) -> "Tally":
        hits = hits.take(order_by(hits["stratum"], digest([hits["person"].copy()], 0), hits["row"]))
        return cls(counts, hits[places_in_runs(hits["stratum"]) < keep], most)

    def __add__(self, other: "Tally") -> "Tally":
        return self.of(self.counts + other.counts, np.concatenate([self.listed, other.listed]), self.most, self.most)


HELD: Key[Ints] = Key("rare values")  # For each region, how many one person has, how many two do, and so on.
TALLY: Key[Tally] = Key("hits on rare values")  # By source.


@dataclass(frozen=True)
class Tallying:
    only_shared: Flags  # For each region.
    is_clustered: bool
    keep: int  # Of a stratum's hits, from one bucket.
    most: int  # And in all.

    def __call__(self, buckets: Iterable[Array]) -> Iterator[Partial]:
        regions = len(self.only_shared)
        for records in buckets:
            held = Holdings.of(once_each(records, "digits") if self.is_clustered else records)
            cells = held.owners["region"].astype(np.int64) * A_FEW + held.people - 1
            yield HELD.holding(np.bincount(cells, minlength=regions * A_FEW).reshape(regions, A_FEW))
            hits, sources = self._hits(held)
            for source in np.unique(sources).tolist():
                own = hits[sources == source]
                counts = np.bincount(own["stratum"], minlength=regions * len(KINDS))
                yield TALLY.at(source).holding(Tally.of(counts, own, self.keep, self.most))

    def _hits(self, held: Holdings) -> tuple[Array, Array]:
        """One for each value and table that has it, with the row that has most of its digits. And their sources."""
        rows, owners, people = held.rows, held.owners[held.owned_by], held.people[held.owned_by]
        kind = np.where(rows["digits"] == owners["digits"], IN_EVERY_DIGIT, IN_SINGLE_PRECISION)
        kind[people > 1] = SHARED
        order = order_by(held.owned_by, rows["source"], kind)
        chosen = order[run_starts(held.owned_by[order], rows["source"][order])]
        chosen = chosen[(kind[chosen] == SHARED) | ~self.only_shared[owners["region"][chosen]]]
        hits, rows, owners = np.empty(len(chosen), HIT), rows[chosen], owners[chosen]
        hits["person"], hits["side"], hits["row"] = owners["row"], owners["source"], rows["row"]
        hits["stratum"] = owners["region"] * len(KINDS) + kind[chosen]
        return hits, rows["source"]
