"""A column's values in a few levels, which the pool alone decides."""

import numpy as np

from synth_eval_spark.arrays import Floats, Ints, positions
from synth_eval_spark.families.audit.disguises.sample import Drawing, quantiles

MOST_CATEGORIES = 48


def levels(pool: Drawing, own: Drawing, shares: Floats) -> tuple[Ints, Ints, int]:
    """The level of each row of both, and how many there are. Values that the pool lacks have levels of their own.

    A quantity is cut at the `shares` of the pool.
    """
    if not (pool.is_quantity and len(pool.ordered)):
        keys = pool.categories[0][:MOST_CATEGORIES]
        return positions(pool.keys, keys, len(keys)), positions(own.keys, keys, len(keys)), len(keys) + 1
    inner = quantiles(pool.ordered, shares)
    edges = np.unique(np.r_[np.nextafter(pool.ordered[0], -np.inf), inner, pool.ordered[-1], np.inf])
    return np.searchsorted(edges, pool.numbers), np.searchsorted(edges, own.numbers), len(edges) + 1
