"""Samples of a table's distinct rows that only their contents and the seed decide, and its columns' extremes."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from synth_eval_spark.arrays import Floats, Ints, digest, order_by, run_starts, uniform
from synth_eval_spark.model.summary import Key, Partial, Summary
from synth_eval_spark.values.decoding import Batch

_PIECES = 8  # A sample travels in pieces, so that several tasks share the merging.
_EXTREMES = 32  # At each end of a column.


@dataclass(frozen=True)
class Drawn:
    """Distinct rows in the order of their digests. The matrices have a row for each column."""

    digests: Ints
    keys: Ints = field(repr=False)
    numbers: Floats = field(repr=False)
    repeats: Ints

    @classmethod
    def distinct(cls, digests: Ints, keys: Ints, numbers: Floats, repeats: Ints) -> "Drawn":
        # Rows with one digest can differ past single precision. Which is kept must not depend on their side or order.
        order = order_by(digests, digest(list(numbers), 0))
        starts = run_starts(digests[order])
        first = order[starts]
        return cls(digests[first], keys[:, first], numbers[:, first], np.add.reduceat(repeats[order], starts))

    @classmethod
    def joined(cls, parts: "list[Drawn]") -> "Drawn":
        names = "digests", "keys", "numbers", "repeats"
        return cls.distinct(*(np.hstack([getattr(part, name) for part in parts]) for name in names))

    def __add__(self, other: "Drawn") -> "Drawn":
        return Drawn.joined([self, other])


@dataclass(frozen=True)
class Extremes:
    """For each of some columns, its lowest numbers and the negatives of its highest. NaN fills a short column."""

    ends: Floats = field(repr=False)

    @classmethod
    def of(cls, columns: Iterable[Floats]) -> "Extremes":
        padded = (np.r_[numbers, np.full(_EXTREMES, np.nan)] for numbers in columns)
        return cls(np.array([[_lowest(numbers), _lowest(-numbers)] for numbers in padded]))

    def __add__(self, other: "Extremes") -> "Extremes":
        return Extremes(np.sort(np.concatenate([self.ends, other.ends], axis=2))[:, :, :_EXTREMES])

    def numbers(self) -> list[Floats]:
        both = (np.r_[low, -high] for low, high in self.ends)
        return [each[np.isfinite(each)] for each in both]


def _lowest(numbers: Floats) -> Floats:
    return np.sort(np.partition(numbers, _EXTREMES - 1)[:_EXTREMES])


FOR_RARITY: Key[Drawn] = Key("drawn for rarity")
FOR_READINGS: Key[Drawn] = Key("drawn for readings")
EXTREMES: Key[Extremes] = Key("extremes")


def draw(
    rates: Mapping[Key[Drawn], float], quantities: list[int], seed: int, batches: Iterable[Batch]
) -> Iterator[Partial]:
    """Each sample has its share of the distinct rows. One for readings also has the extremes of the `quantities`."""
    for batch in batches:
        digests = batch.digests(range(len(batch.columns)))
        randoms = uniform([digests], seed)
        for key, rate in rates.items():
            yield from _in_pieces(key, batch, digests, np.flatnonzero(randoms < rate))
        if quantities and rates.get(FOR_READINGS, 1) < 1:
            yield EXTREMES.holding(Extremes.of(batch.columns[place].numbers() for place in quantities))


def _in_pieces(key: Key[Drawn], batch: Batch, digests: Ints, rows: Ints) -> Iterator[Partial]:
    chosen = [each.of_rows(rows) for each in batch.columns]
    keys, numbers = np.stack([each.key for each in chosen]), np.stack([each.number for each in chosen])
    for piece in range(_PIECES):
        if len(own := np.flatnonzero(digests[rows] % _PIECES == piece)):
            drawn = Drawn.distinct(digests[rows[own]], keys[:, own], numbers[:, own], batch.repeats[rows[own]])
            yield key.at(piece).holding(drawn)


def for_rarity(summaries: Iterable[Summary], numeric: list[bool]) -> tuple[Ints, Ints]:
    """The sample's values as `rarity.raw` has them, with a row for each column, and its repeats."""
    drawn = Drawn.joined([piece for each in summaries for piece in each.under(FOR_RARITY).values()])
    return np.where(np.array(numeric)[:, None], drawn.numbers.view(np.int64), drawn.keys).copy(), drawn.repeats
