"""How rare each target's values are, in bits, judged by all the targets together."""

from dataclasses import dataclass, field

import numpy as np

from synth_eval_spark.arrays import Array, Floats
from synth_eval_spark.families.audit.signs.coding import RANK_BITS, Coded, Rows

_NEIGHBOURS = 8  # On each side of a number, to judge how sparse its part of the range is.
_SPARSEST, _DENSEST = 6, -2  # Bits.


@dataclass(frozen=True)
class Surprise:
    coded: Coded
    exact: Array = field(repr=False)  # For each column and target.
    _banded: dict[tuple[int, int], Array] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, rows: Rows, coded: Coded) -> "Surprise":
        exact = np.empty(coded.hashes.shape, np.float32)
        for bits, hashes, numbers in zip(exact, coded.hashes, rows.numbers, strict=True):
            _, value, counts = np.unique(hashes, return_inverse=True, return_counts=True)
            bits[:] = np.log2(len(hashes) / counts)[value]
            alone = np.flatnonzero((counts[value] == 1) & ~np.isnan(numbers))
            bits[alone] += _sparseness(numbers[alone])
        return cls(coded, exact)

    def __call__(self, place: int, bands: int) -> Array:
        """Of each target's value, or of its band among so many."""
        if not bands:
            return self.exact[place]
        if (place, bands) not in self._banded:
            band = self.coded.ranks[place].astype(np.int64) * bands >> RANK_BITS
            self._banded[place, bands] = np.log2(len(band) / np.bincount(band)[band]).astype(np.float32)
        return self._banded[place, bands]


def _sparseness(numbers: Floats) -> Floats:
    """Of numbers that each occur once, those out in a tail are the harder to hit by chance."""
    if len(numbers) <= 2 * _NEIGHBOURS:
        return np.zeros(len(numbers))
    halves = np.sort(numbers) / 2  # Or the gap between two huge numbers could overflow.
    place = np.searchsorted(halves, numbers / 2).clip(_NEIGHBOURS, len(numbers) - _NEIGHBOURS - 1)
    bits = np.log2(np.maximum(halves[place + _NEIGHBOURS] - halves[place - _NEIGHBOURS], 1e-300))
    return (bits - np.median(bits)).clip(_DENSEST, _SPARSEST)
