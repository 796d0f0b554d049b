"""The fingerprints of a person's rows. They find a history that was cut short, or dealt out to other people."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from synth_eval_spark.arrays import Array
from synth_eval_spark.engine.shuffle.buckets import records_of
from synth_eval_spark.families.audit.linkage.fingerprints import Fingerprints
from synth_eval_spark.families.audit.linkage.linking import FINGERPRINT, once_each, thinned
from synth_eval_spark.families.audit.linkage.rarity import Places, Surprises
from synth_eval_spark.values.decoding import Batch

_LEAST_WEIGHT = 0.25


@dataclass(frozen=True)
class RowFingerprinter:
    """A batch has the columns at `places`, and then each row's person."""

    fingerprints: Fingerprints
    source: int
    places: Places
    exact: tuple[Places, ...]  # Sets of columns that are also compared unrounded.

    def __call__(self, batch: Batch) -> Iterator[Array]:
        *columns, person = batch.columns
        rarity, least = self.fingerprints.rarity, self.fingerprints.least_bits
        surprises, exact = Surprises(rarity, rarity.codes(columns, self.places)), []
        for places in self.exact:
            surprise = surprises.exactly(places)
            rare = np.flatnonzero(surprise >= least)
            exact.append((rare, batch.digests(map(self.places.index, places))[rare], surprise[rare]))
        for kept, digests, bits in chain(exact, self.fingerprints.of(surprises)):
            # Only what is beyond the least counts, or busy people would come first for their many chance hits.
            weights = np.maximum(bits - least, _LEAST_WEIGHT)
            records = records_of(FINGERPRINT, digest=digests, row=person.keys()[kept], bits=weights, source=self.source)
            yield thinned(once_each(records))
