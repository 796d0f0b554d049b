"""The distribution of a column of numbers, in bounded space and the same under any order or partitioning.

Up to 100,000 rows every value is kept. Above that, values that share their leading bits share a bucket, which its
largest value stands for. Just enough trailing bits are dropped to leave at most 16,384 buckets. Nothing is sampled.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from synth_eval_spark.arrays import Floats, Ints, run_starts
from synth_eval_spark.model.summary import Key, Partial
from synth_eval_spark.values.canonical import Values
from synth_eval_spark.values.decoding import Batch

FEW_VALUES = 10  # Whole numbers with no more distinct values than this are categories.
_EXACT_ROWS = 100_000
_BUCKETS = 16_384
_CLUSTERS = 5
_SAMPLE = 50
_LANDMARKS = 40  # On each side of an edge.


@dataclass(frozen=True)
class Histogram:
    values: Floats = field(repr=False)
    counts: Ints
    low: float = field(repr=False)
    whole: bool
    dropped_bits: int = 0
    weights: Floats | None = None  # The sum of each value's survey weights.

    @classmethod
    def of(cls, numbers: Floats, rows: Ints | None = None) -> "Histogram":
        """`rows` says how often each number occurs, if that is not once."""
        if rows is None:
            values, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
        else:
            present = ~np.isnan(numbers) & (rows > 0)
            values, place = np.unique(numbers[present], return_inverse=True)
            counts = np.bincount(place, rows[present]).astype(np.int64)
        return cls(values, counts, values.min(initial=np.inf), bool((values == np.floor(values)).all()))._bounded()

    @classmethod
    def weighted(cls, numbers: Floats, weights: Floats) -> "Histogram":
        present = ~np.isnan(numbers)
        values, place, counts = np.unique(numbers[present], return_inverse=True, return_counts=True)
        return cls(
            values,
            counts,
            values.min(initial=np.inf),
            False,
            0,
            np.bincount(place, weights[present]).astype(np.float64),
        )._bounded()

    def __add__(self, other: "Histogram") -> "Histogram":
        bits = max(self.dropped_bits, other.dropped_bits)
        first, second = self._bucketed(bits), other._bucketed(bits)
        values, counts = np.r_[first.values, second.values], np.r_[first.counts, second.counts]
        order = np.argsort(values, kind="stable")
        both = Histogram(values[order], counts[order], min(self.low, other.low), self.whole and other.whole)
        if first.weights is not None:
            both = replace(both, weights=np.r_[first.weights, second.weights][order])
        return both._bucketed(bits)._bounded()

    def _buckets(self, bits: int) -> Ints:
        return run_starts(self.values.view(np.int64) >> bits)

    def _bucketed(self, bits: int) -> "Histogram":
        if not len(self.values):
            return self
        firsts = self._buckets(bits)
        lasts = np.r_[firsts[1:], len(self.values)] - 1
        weights = None if self.weights is None else np.add.reduceat(self.weights, firsts)
        counts = np.diff(np.cumsum(self.counts).take(lasts), prepend=0)
        return Histogram(self.values.take(lasts), counts, self.low, self.whole, bits, weights)

    def _bounded(self) -> "Histogram":
        if len(self.values) <= _BUCKETS or self.counts.sum() <= _EXACT_ROWS:
            return self
        return self._bucketed(bisect_left(range(64), True, key=lambda bits: len(self._buckets(bits)) <= _BUCKETS))

    def at_ranks(self, ranks: Ints) -> Floats:
        return self.values[np.searchsorted(np.cumsum(self.counts), ranks)]

    def edges(self, bins: int, few_missing: int = 0) -> Floats:
        """Evenly spaced ranks would show how many values there are, so `few_missing` ones count as the highest."""
        if len(self.values) <= bins:
            return self.values
        present = int(self.counts.sum())
        ranks = np.minimum(-(-(present + few_missing) * np.arange(1, bins + 1) // bins), present)
        return np.unique(np.r_[self.low, self.at_ranks(ranks)])

    def landmarks(self, edges: Floats) -> "Landmarks":
        """At each edge, and ever further from it on both sides."""
        up_to, at = np.cumsum(self.counts), np.searchsorted(self.values, edges)
        away = np.unique(np.geomspace(1, max(len(up_to), 1), _LANDMARKS).round()).astype(np.int64)
        places = np.unique(np.add.outer(at, np.r_[-away, 0, away]).clip(0, len(up_to) - 1))
        own = 0 if self.dropped_bits else self.counts[places]  # A bucket's other values are smaller.
        return Landmarks(self.values[places], up_to[places], up_to[places] - own)


@dataclass(frozen=True)
class Landmarks:
    """Some of a column's values, from which a stretch of it can be shown to hold so many rows."""

    values: Floats = field(repr=False)
    up_to: Ints  # The rows with this value or less.
    below: Ints  # No more rows than this have less.

    def surely_within(self, start: float, end: float) -> int:
        """The fewest rows that can be over `start`, up to `end`."""
        first, last = np.searchsorted(self.values, [start, end], "right")
        if first == last:
            return 0
        before = self.up_to[first - 1] if first and self.values[first - 1] == start else self.below[first]
        return int(self.up_to[last - 1] - before)


@dataclass(frozen=True)
class Clusters:
    """What El Emam's test of a numeric secret needs: k-means clusters, and the median absolute deviation."""

    boundaries: Floats = field(repr=False)
    shares: Floats
    deviation: float

    def reach(self, numbers: Floats) -> Floats:
        """How near a synthetic number must come to teach something about each real one."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return 1.48 * self.deviation / self.shares[np.searchsorted(self.boundaries, numbers)]


@dataclass(frozen=True)
class NumberProfile:
    """The little that the driver needs of a histogram, which itself stays on the executors."""

    rows: int  # Those that are not missing.
    distinct: int | None  # None if values were merged into buckets.
    whole: bool
    edges: Floats = field(repr=False)
    quintiles: Floats = field(repr=False)
    edge_rows: Ints  # Rows in each edge's cell.
    landmarks: Landmarks
    few: dict[float, int] = field(repr=False)  # Rows by value, if there are no more than FEW_VALUES.
    clusters: Clusters | None
    sample: dict[float, int] = field(repr=False)  # Rows by value: the FEW_VALUES commonest, then a spread of others.


HISTOGRAM: Key[Histogram] = Key("histogram")
NUMBER_PROFILE: Key[NumberProfile] = Key("number profile")


def histogram_of(values: Values) -> Histogram:
    rows = None if values.index is None else np.bincount(values.index, minlength=len(values.number))
    return Histogram.of(values.number, rows)


def histograms(batches: Iterable[Batch]) -> Iterator[Partial]:
    for batch in batches:
        for column, values in enumerate(batch.columns):
            yield HISTOGRAM.at(column).holding(histogram_of(values))


def number_profile(
    bins: int, secrets: frozenset[int], column: int, histogram: Histogram, rows: int = 0, min_cell: int = 1
) -> NumberProfile:
    """`rows` are the table's."""
    values, counts = histogram.values, histogram.counts
    missing = rows - int(counts.sum())
    edges = histogram.edges(bins, missing if 0 < missing < min_cell else 0)
    return NumberProfile(
        rows=int(counts.sum()),
        distinct=None if histogram.dropped_bits else len(values),
        whole=histogram.whole,
        edges=edges,
        quintiles=histogram.edges(5),
        edge_rows=np.bincount(np.searchsorted(edges, values), counts, len(edges)).astype(np.int64),
        landmarks=histogram.landmarks(edges),
        few=dict(zip(values.tolist(), counts.tolist(), strict=True)) if len(values) <= FEW_VALUES else {},
        clusters=clusters(histogram) if column in secrets and len(values) else None,
        sample=_sample(values, counts) if histogram.whole else {},
    )


def _sample(values: Floats, counts: Ints) -> dict[float, int]:
    commonest = np.argsort(-counts, kind="stable")[:FEW_VALUES]
    places = np.r_[commonest, np.linspace(0, len(values) - 1, min(_SAMPLE, len(values))).round().astype(np.int64)]
    return dict(zip(values[places].tolist(), counts[places].tolist(), strict=True))


def clusters(histogram: Histogram) -> Clusters:
    """Lloyd's algorithm, started from evenly spaced distinct values so that it needs no seed."""
    values, counts = histogram.values, histogram.counts
    centres = np.unique(values[(np.arange(_CLUSTERS) * 2 + 1) * len(values) // (2 * _CLUSTERS)])
    for _ in range(300):
        boundaries = (centres[1:] + centres[:-1]) / 2
        member = np.searchsorted(boundaries, values)
        sizes = np.bincount(member, counts, len(centres))
        moved = np.bincount(member, counts * values, len(centres))[sizes > 0] / sizes[sizes > 0]
        if np.array_equal(moved, centres):
            break
        centres = moved
    return Clusters(boundaries, sizes / counts.sum(), median(np.abs(values - median(values, counts)), counts))


def median(values: Floats, counts: Ints) -> float:
    return quantile(values, counts, 0.5)


def quantile(values: Floats, counts: Ints, share: float) -> float:
    """The linear quantile of values that each occur `counts` times."""
    order = np.argsort(values)
    place = (int(counts.sum()) - 1) * share
    below, above = values[order][np.searchsorted(np.cumsum(counts[order]), [np.floor(place), np.ceil(place)], "right")]
    return float(below + (above - below) * (place % 1))
