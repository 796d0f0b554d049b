"""Rankings whose true curve is known."""

import numpy as np

from synth_eval_spark.families.audit.ranked import Ranked


def entries(*pairs, subgroup=None):
    """From (real people, holdout people), the surest first."""
    real, holdout = np.array(pairs).T
    return Ranked(real, holdout, np.zeros(len(real), int) if subgroup is None else np.array(subgroup))


def by_score(real, holdout):
    """People with equal scores share an entry."""
    levels, level = np.unique(-np.r_[real, holdout], return_inverse=True)
    counts = (np.bincount(side, minlength=len(levels)) for side in np.split(level, [len(real)]))
    return Ranked(*counts, np.zeros(len(levels), int))


def shifted(rng, real, holdout, by=0.0, share=1.0):
    """Normal scores, of which a share of real's are higher."""
    return by_score(rng.normal(size=real) + by * (rng.random(real) < share), rng.normal(size=holdout))
