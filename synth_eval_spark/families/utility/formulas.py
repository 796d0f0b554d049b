"""Distances between two tables of counts, or two distributions."""

from collections import Counter

import numpy as np

from synth_eval_spark.arrays import Floats, Ints
from synth_eval_spark.values.histogram import Histogram


def total_variation(real: Ints, own: Ints) -> float:
    return min(float(np.abs(real / real.sum() - own / own.sum()).sum() / 2), 1.0)


def pmse_ratio(real: Ints, own: Ints) -> float | None:
    """The squared error of guessing which table a row is from by its cell, over what a correct model would give."""
    both = real + own
    filled, share = both > 0, own.sum() / both.sum()
    if filled.sum() < 2:
        return None
    error = ((own[filled] - share * both[filled]) ** 2 / both[filled]).sum()
    return float(error / ((filled.sum() - 1) * share * (1 - share) ** 2))


def sample_distance(cells: Counter[int], share: float) -> float:
    """The mean total variation that a random sample of real has from it. `cells` counts real's cells by their rows."""
    from scipy.special import gammaln, xlog1py, xlogy

    rows, count = (np.array(list(each), np.float64) for each in (cells.keys(), cells.values()))
    # De Moivre's formula for the mean absolute deviation of a binomial.
    above = np.minimum(np.floor(rows * share) + 1, rows)
    ways = gammaln(rows + 1) - gammaln(above + 1) - gammaln(rows - above + 1)
    deviations = 2 * above * (1 - share) * np.exp(ways + xlogy(above, share) + xlog1py(rows - above, -share))
    return float(deviations @ count / (2 * share * (rows @ count)))


def equivalent_sample(cells: Counter[int], distance: float) -> float:
    """The share of real whose random samples are as far from it, on average. Smaller ones are further."""
    if distance <= 0:
        return 1.0
    low, high = -40.0, 0.0
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (middle, high) if sample_distance(cells, np.exp(middle)) > distance else (low, middle)
    return float(np.exp(high))


def kolmogorov_smirnov(real: Histogram, own: Histogram) -> float | None:
    """Where either has put its values in buckets, both are compared at the ends of the wider ones."""
    bits = max(real.dropped_bits, own.dropped_bits)
    buckets = [(each.values.view(np.int64) >> bits << bits).view(np.float64) for each in (real, own)]
    points = np.concatenate(buckets)
    shares: list[Floats] = []
    for each, values in zip((real, own), buckets, strict=True):
        below = np.r_[0, np.cumsum(each.counts if each.weights is None else each.weights)]
        if not below[-1]:
            return None
        shares.append(below[np.searchsorted(values, points, "right")] / below[-1])
    return float(np.abs(shares[0] - shares[1]).max())


def each_against_real(histograms: list[list[Histogram]]) -> list[float | None]:
    return [kolmogorov_smirnov(histograms[0][0], own) for (own,) in histograms]
