"""Count one chunk's rows in the targets' cells, a subset at a time."""

from math import prod

import numpy as np

from synth_eval_spark.arrays import Array, Ints, digest, distinct, positions
from synth_eval_spark.families.audit.signs import probing
from synth_eval_spark.families.audit.signs.coding import Coded
from synth_eval_spark.families.audit.signs.subsets import Subset

_MOST_LEVELS = 2**12
_MOST_COMBINATIONS = 2**16  # Their counts fit the processor's cache.


def index_of(subset: Subset, targets: Coded) -> probing.Index:
    every, digests = np.arange(len(targets), dtype=np.uint32), np.empty(len(targets), np.int64)
    probing.digest_rows(targets.hashes, targets.ranks, np.array(subset.terms, np.int64), every, digests)
    return probing.indexed(digests)


class Counter:
    def __init__(self, targets: Coded, rows: Coded, repeats: Ints) -> None:
        values = list(map(distinct, targets.hashes))
        self._levels = [len(own) + 1.0 if len(own) < _MOST_LEVELS else np.inf for own in values]
        self._targets, self._rows = _columns(targets, values), _columns(rows, values)
        self._repeats, self._found = repeats, np.empty((len(rows), 2), np.int32)
        self._factors = digest([np.arange(len(values), dtype=np.int64)], 0).astype(np.uint32) | 1

    def __call__(self, subset: Subset, index: probing.Index) -> tuple[Ints, Array]:
        """The rows in each cell. And if the subset finds pairs: each row that is in a small cell, with that cell."""
        terms = np.array(subset.terms, np.int64)
        # Ranks run to twice the lowest, and so the bands' numbers run to twice their count.
        sizes = [2 * term.bands + 1 if term.bands else self._levels[term.place] for term in subset.terms]
        if not subset.finds_pairs and prod(sizes) <= _MOST_COMBINATIONS:
            return self._count_every_combination(terms, sizes, index), self._found[:0]
        counts, room = np.zeros(len(index.sizes), np.int64), self._found[: len(self._found) * subset.finds_pairs]
        sieve = probing.sieve_of(self._targets, terms, factors := self._factors[terms[:, 0]])
        pairs = probing.count_rows(index, sieve, terms, factors, self._rows, self._repeats, counts, room)
        return counts, room[:pairs]

    def _count_every_combination(self, terms: Ints, sizes: list[float], index: probing.Index) -> Ints:
        """With these factors, a sketch is the number of the row's combination, so nothing has to be looked up."""
        factors = np.cumprod([1, *sizes[:-1]]).astype(np.uint32)
        counts, of_targets = np.zeros(int(prod(sizes)), np.int64), np.empty(len(index.cells), np.uint32)
        probing.count_sketches(self._rows, terms, factors, self._repeats, counts)
        probing.sketch(self._targets, terms, factors, np.uint64(0), of_targets)
        return counts.take(of_targets.take(index.last))


def _columns(coded: Coded, values: list[Ints]) -> probing.Columns:
    levels = coded.hashes.astype(np.uint16)
    for own, hashes, known in zip(levels, coded.hashes, values, strict=True):
        if len(known) < _MOST_LEVELS:
            own[:] = positions(hashes, known, -1) + 1
    return probing.Columns(coded.hashes, levels, coded.ranks)
