"""The two passes over the rows: make fingerprints, and fetch the codes of the shortlisted."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from synth_eval_spark.arrays import Array, Ints, digest, positions, uniform
from synth_eval_spark.engine.shuffle.buckets import records_of
from synth_eval_spark.families.audit.disguises.reading import Reading
from synth_eval_spark.families.audit.linkage.fingerprints import Fingerprints
from synth_eval_spark.families.audit.linkage.linking import FINGERPRINT, PROBES, thinned
from synth_eval_spark.families.audit.linkage.rarity import Places, Rarity, Surprises
from synth_eval_spark.model.summary import Key, Partial
from synth_eval_spark.values.decoding import Batch


def _row_digests(batch: Batch) -> Ints:
    return batch.digests(range(len(batch.columns)))


@dataclass(frozen=True)
class Fingerprinter:
    """Makes one table's fingerprints."""

    fingerprints: Fingerprints
    source: int
    places: Places
    probed: float = 0.0  # The share of its rows that are sent again as probes.
    seed: int = 0
    reading: Reading | None = None

    def __call__(self, batch: Batch) -> Iterator[Array]:
        rows = as_read = _row_digests(batch)  # A row keeps its digest however it is read, so that it can be listed.
        if self.reading:
            batch = Batch(self.reading(batch.columns), batch.repeats)
            as_read = _row_digests(batch)
        rarity = self.fingerprints.rarity
        surprises = Surprises(rarity, rarity.codes(batch.columns, self.places))
        is_probe = uniform([rows], self.seed + 1) < self.probed
        whole = np.arange(len(rows)), as_read, surprises.exactly()
        keys = {place: values.keys() for place, values in zip(self.places, batch.columns, strict=True)}
        for kept, digests, bits in chain(
            [whole], self.fingerprints.unrounded(surprises, keys), self.fingerprints.of(surprises)
        ):
            records = records_of(FINGERPRINT, digest=digests, row=rows.take(kept), bits=bits, source=self.source)
            yield thinned(records)
            if self.probed:
                probes = records.take(np.flatnonzero(is_probe.take(kept)))
                probes["source"] = PROBES
                yield thinned(probes)


@dataclass(frozen=True)
class Coded:
    """Some rows' codes, in the order of their digests."""

    digests: Ints
    codes: Array
    tags: Array  # Two bytes of each value's hash, which tell apart the values that share a code.

    @classmethod
    def distinct(cls, digests: Ints, codes: Array, tags: Array) -> "Coded":
        digests, first = np.unique(digests, return_index=True)
        return cls(digests, codes[:, first], tags[:, first])

    def __add__(self, other: "Coded") -> "Coded":
        codes, tags = np.hstack([self.codes, other.codes]), np.hstack([self.tags, other.tags])
        return self.distinct(np.r_[self.digests, other.digests], codes, tags)

    def of(self, digests: Ints) -> tuple[Array, Array]:
        rows = np.searchsorted(self.digests, digests)
        return self.codes[:, rows], self.tags[:, rows]


CODED: Key[Coded] = Key("coded rows")


def fetch(
    rarity: Rarity, places: Places, wanted: Ints, reading: Reading | None, batches: Iterable[Batch]
) -> Iterator[Partial]:
    for batch in batches:
        digests = _row_digests(batch)
        kept = np.flatnonzero(positions(digests, wanted, -1) >= 0)
        columns = reading(batch.columns) if reading else batch.columns
        chosen = [values.of_rows(kept) for values in columns]
        codes = rarity.codes(chosen, places)
        tags = np.zeros_like(codes)
        tags[list(places)] = [digest([values.keys()], 0).astype(np.uint16) for values in chosen]
        yield CODED.holding(Coded.distinct(digests[kept], codes, tags))
