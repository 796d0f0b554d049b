"""One pass over a table: how many of its rows share each target's cell in each subset, and which are closest to it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from synth_eval_spark.arrays import Array, Ints, digest
from synth_eval_spark.families.audit.signs.coding import LOWEST, Coded, Coder, Rows
from synth_eval_spark.families.audit.signs.subsets import Subset
from synth_eval_spark.model.summary import Key, Partial, Summary
from synth_eval_spark.values.canonical import MISSING, Notation, Values
from synth_eval_spark.values.decoding import Batch

if TYPE_CHECKING:
    from synth_eval_spark.families.audit.signs.loops import Packed

DEPTH = 3  # The closest rows that are kept.
NO_ROW = np.iinfo(np.int64).min
STEPS_IN_A_BIT = 8
_CHUNK_CELLS = 7_500_000
_NARROWEST = 10  # Columns. A row takes as much memory as this many, however few it has.
_NEAR_COPIES = 0.075  # How often a leak moves a number a little, as odds against its being redrawn.


def _smallest(counts: Array) -> Array:
    return counts.astype(np.min_scalar_type(counts.max(initial=0)))


def _added(first: Array, second: Array) -> Array:
    most = int(first.max(initial=0)) + int(second.max(initial=0))
    return _smallest(np.add(first, second, dtype=np.min_scalar_type(most)))


@dataclass(frozen=True)
class Tallies:
    """For each of some subsets, the rows in each of the targets' cells."""

    counts: list[Array]

    def __add__(self, other: "Tallies") -> "Tallies":
        return Tallies([_added(own, its) for own, its in zip(self.counts, other.counts, strict=True)])


@dataclass(frozen=True)
class Nearest:
    """The targets' closest rows, as `loops.Closest` has them. Only rows that share a small cell are looked at."""

    by_surprise: Ints
    by_distance: Ints
    agreeing: Array  # For each target, a bit for each column in which the first by surprise equals it.

    def __add__(self, other: "Nearest") -> "Nearest":
        is_ahead = self.by_surprise[:, :1] >= other.by_surprise[:, :1]
        return Nearest(
            _best_of(self.by_surprise, other.by_surprise),
            _best_of(self.by_distance, other.by_distance),
            np.where(is_ahead, self.agreeing, other.agreeing),
        )


def _best_of(first: Ints, second: Ints) -> Ints:
    both = np.sort(np.hstack([first, second]), axis=1)
    both[:, 1:][both[:, 1:] == both[:, :-1]] = NO_ROW
    return np.sort(both, axis=1)[:, : -DEPTH - 1 : -1]


TALLIES: Key[Tallies] = Key("tallies")  # In pieces, so that several tasks share the merging.
NEAREST: Key[Nearest] = Key("nearest")


@dataclass(frozen=True)
class Seen:
    """All that the pass found in one table."""

    tallies: Tallies
    nearest: Nearest

    @classmethod
    def of(cls, summary: Summary) -> "Seen":
        nearest = summary.under(NEAREST).values()
        arrays = ([getattr(each, name) for each in nearest] for name in ("by_surprise", "by_distance", "agreeing"))
        counts = [counts for piece in summary.under(TALLIES).values() for counts in piece.counts]
        return cls(Tallies(counts), Nearest(*map(np.concatenate, arrays)))

    def __add__(self, other: "Seen") -> "Seen":
        return Seen(self.tallies + other.tallies, self.nearest + other.nearest)


@dataclass(frozen=True)
class Padded:
    """Reads a table that has only the columns at `places`. The others get a value that no one has."""

    places: tuple[int, ...]
    columns: int

    def __call__(self, held: list[Values]) -> list[Values]:
        index = np.zeros(len(held[0].keys()), np.intp)
        lacking = Values(np.array([np.nan]), np.array([Notation.WORD]), np.array([MISSING + 1]), index=index)
        by_place = dict(zip(self.places, held, strict=True))
        return [by_place.get(place, lacking) for place in range(self.columns)]


@dataclass(frozen=True)
class Matcher:
    coder: Coder
    targets: Coded
    surprise: Array = field(repr=False)  # Of each target's exact values.
    subsets: Sequence[Subset]
    is_pool: bool = False  # A row that equals the target is then the target itself, and no neighbour.
    pieces: int = 1
    read: Callable[[list[Values]], list[Values]] = list  # From the table's columns to real's.

    def __call__(self, batches: Iterable[Batch]) -> Iterator[Partial]:
        for coded, repeats in self._chunks(batches):
            seen = self.match(coded, repeats)
            del coded  # Or it would be held while the next is gathered.
            counts, nearest = seen.tallies.counts, seen.nearest
            for piece in range(self.pieces):
                own, people = (_piece(piece, self.pieces, len(each)) for each in (counts, self.targets))
                yield TALLIES.at(piece).holding(Tallies(counts[own]))
                arrays = nearest.by_surprise, nearest.by_distance, nearest.agreeing
                yield NEAREST.at(piece).holding(Nearest(*(each[people] for each in arrays)))

    def _chunks(self, batches: Iterable[Batch]) -> Iterator[tuple[Coded, Ints]]:
        """Large, since the targets are indexed anew for each: holding every subset's index would take far more."""
        parts: list[tuple[Coded, Ints]] = []
        for batch in batches:
            parts.append((self.coder(Rows.of(self.read(batch.columns))), batch.repeats))
            if sum(len(coded) for coded, _ in parts) * max(len(batch.columns), _NARROWEST) >= _CHUNK_CELLS:
                yield _emptied(parts)
        if parts:
            yield _emptied(parts)

    def match(self, rows: Coded, repeats: Ints) -> Seen:
        from synth_eval_spark.families.audit.signs import loops
        from synth_eval_spark.families.audit.signs.counting import Counter, index_of

        order = sorted(range(len(rows.hashes)), key=lambda place: place not in self.coder.rankings)
        packed, gains = [self._packed(each, order) for each in (rows, self.targets)], self._gains(order)
        none_yet = np.full((len(self.targets), DEPTH), NO_ROW)
        met = np.zeros((len(rows), loops.MET), np.uint16)
        best = loops.Closest(none_yet, none_yet.copy(), np.full(len(self.targets), -1, np.int32), met)
        count, tallies = Counter(self.targets, rows, repeats), []
        for subset in self.subsets:
            counts, found = count(subset, index := index_of(subset, self.targets))
            tallies.append(_smallest(counts))
            loops.compare(index, found, *packed, gains, self.is_pool, best)
        agree = (rows.hashes[:, best.best_row] == self.targets.hashes) & (best.best_row >= 0)
        return Seen(Tallies(tallies), Nearest(best.by_surprise, best.by_distance, np.packbits(agree.T, axis=1)))

    def _packed(self, coded: Coded, order: list[int]) -> "Packed":
        from synth_eval_spark.families.audit.signs.loops import Packed

        marks, ranks = coded.hashes.astype(np.uint16)[order], coded.ranks[order[: len(self.coder.rankings)]]
        return Packed(marks.T.copy(), ranks.T.copy(), digest(list(coded.hashes), 0) & 2**32 - 1)

    def _gains(self, order: list[int]) -> tuple[Array, Array]:
        """Record linkage's weights, for a leak that keeps half of a row: log2(1 + the odds against chance)."""
        from synth_eval_spark.families.audit.signs.loops import GAP_SHIFT

        steps = LOWEST >> GAP_SHIFT
        odds = np.exp2(self.surprise[order].T), _NEAR_COPIES * steps / (np.arange(steps) + 0.5)
        if_equal, if_near = (np.minimum(STEPS_IN_A_BIT * np.log2(1 + each), 255).astype(np.uint8) for each in odds)
        return np.ascontiguousarray(if_equal), if_near


def _emptied(parts: list[tuple[Coded, Ints]]) -> tuple[Coded, Ints]:
    """The parts as one, after which they are freed."""
    whole = Coded.joined([coded for coded, _ in parts]), np.concatenate([repeats for _, repeats in parts])
    parts.clear()
    return whole


def _piece(piece: int, pieces: int, length: int) -> slice:
    return slice(piece * length // pieces, (piece + 1) * length // pieces)
