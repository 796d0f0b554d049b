"""The three passes over the rows: sample the pool, make fingerprints, and fetch the codes of the shortlisted."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa

from synth_eval_spark.arrays import Array, Ints, collapse, positions, record_batch, uniform
from synth_eval_spark.engine.shuffle.buckets import Buckets, records_of
from synth_eval_spark.families.audit.linkage.fingerprints import Fingerprints
from synth_eval_spark.families.audit.linkage.linking import FINGERPRINT, PROBES, thinned
from synth_eval_spark.families.audit.linkage.rarity import Places, Rarity, raw
from synth_eval_spark.model.summary import Key, Partial
from synth_eval_spark.values.decoding import Batch

SAMPLE_SCHEMA = "digest long, row binary, repeats long"


def _row_digests(batch: Batch) -> Ints:
    return batch.digests(range(len(batch.columns)))


def sample(numeric: list[bool], share: float, seed: int, batches: Iterable[Batch]) -> Iterator[pa.RecordBatch]:
    """A share of the distinct rows, which only their contents and the seed decide."""
    for batch in batches:
        digests = _row_digests(batch)
        drawn = np.flatnonzero(uniform([digests], seed) < share)
        if len(drawn):
            first, repeats = collapse([digests[drawn]], batch.repeats[drawn])
            rows = drawn[first]
            columns = (each.per_row(raw(each, kind))[rows] for each, kind in zip(batch.columns, numeric, strict=True))
            packed = pa.array([row.tobytes() for row in np.stack(list(columns), axis=1)], pa.binary())
            yield record_batch(SAMPLE_SCHEMA, digests[rows], packed, repeats)


def unpacked(drawn: pa.Table) -> tuple[Ints, Ints]:
    """The sample's values, with a row for each column, and its repeats."""
    drawn = drawn.sort_by("digest")
    rows = np.frombuffer(b"".join(drawn["row"].to_pylist()), np.int64).reshape(len(drawn), -1)
    return rows.T.copy(), drawn["repeats"].to_numpy()


@dataclass(frozen=True)
class Fingerprinter:
    """Makes one table's fingerprints."""

    fingerprints: Fingerprints
    buckets: Buckets
    source: int
    places: Places
    probed: float = 0.0  # The share of its rows that are sent again as probes.
    seed: int = 0

    def __call__(self, batches: Iterable[Batch]) -> Iterator[pa.RecordBatch]:
        return self.buckets.scatter(records for batch in batches for records in self._records(batch))

    def _records(self, batch: Batch) -> Iterator[Array]:
        codes, rows = self.fingerprints.rarity.codes(batch.columns, self.places), _row_digests(batch)
        is_probe = uniform([rows], self.seed + 1) < self.probed
        whole = np.arange(len(rows)), rows, self.fingerprints.surprise(codes)
        for kept, digests, bits in chain([whole], self.fingerprints.of(codes)):
            records = records_of(FINGERPRINT, digest=digests, row=rows.take(kept), bits=bits, source=self.source)
            yield thinned(records)
            if self.probed:
                probes = records[is_probe.take(kept)]
                probes["source"] = PROBES
                yield thinned(probes)


@dataclass(frozen=True)
class Coded:
    """Some rows' codes, in the order of their digests."""

    digests: Ints
    codes: Array

    @classmethod
    def distinct(cls, digests: Ints, codes: Array) -> "Coded":
        digests, first = np.unique(digests, return_index=True)
        return cls(digests, codes[:, first])

    def __add__(self, other: "Coded") -> "Coded":
        return self.distinct(np.r_[self.digests, other.digests], np.hstack([self.codes, other.codes]))

    def of(self, digests: Ints) -> Array:
        return self.codes[:, np.searchsorted(self.digests, digests)]


CODED: Key[Coded] = Key("coded rows")


def fetch(rarity: Rarity, places: Places, wanted: Ints, batches: Iterable[Batch]) -> Iterator[Partial]:
    for batch in batches:
        digests = _row_digests(batch)
        kept = np.flatnonzero(positions(digests, wanted, -1) >= 0)
        chosen = [values.take(values.per_row(np.arange(len(values.number)))[kept]) for values in batch.columns]
        yield CODED.holding(Coded.distinct(digests[kept], rarity.codes(chosen, places)))
