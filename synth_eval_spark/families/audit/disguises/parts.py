"""Find the rows that are disguised, in a candidate whose other rows are not."""

import numpy as np

from synth_eval_spark.arrays import Flags, Floats, Ints
from synth_eval_spark.families.audit.disguises.levels import levels
from synth_eval_spark.families.audit.disguises.sample import FEWEST_ROWS, Sample

_BANDS = np.r_[0.003, 0.02, np.arange(1, 8) / 8, 0.98, 0.997]  # Disguised rows often lie in a thin tail.
_MOST_TRIED = 96  # Columns. If none of them is disguised, they show a copy as they are.
_MOST_COLUMNS = 32  # With more, the rows of any two samples could be told apart.
_ROUNDS = 4
_PURITY = 10  # Rows like them are at least so many times as common in the candidate as in the pool.


def rows_apart(pool: Sample, own: Sample) -> Flags | None:
    """The candidate's rows that are like few of the pool's, by a naive Bayes classifier that learns from its picks."""
    places = np.random.default_rng(0).permutation(len(pool))[:_MOST_TRIED]
    columns = _telling([levels(pool[place], own[place], _BANDS) for place in places])
    if not columns:
        return None
    picked = np.ones(len(own[0].keys), bool)
    for _ in range(_ROUNDS):
        odds = [np.log(_shares(theirs[picked], size) / _shares(ours, size)) for ours, theirs, size in columns]
        of_pool, of_own = (
            np.sum([each[column[side]] for each, column in zip(odds, columns, strict=True)], axis=0) for side in (0, 1)
        )
        picked = _beyond(of_pool, of_own)
        if picked.sum() < 2 * FEWEST_ROWS:
            return None
    return picked


def _shares(codes: Ints, size: int) -> Floats:
    return np.bincount(codes, minlength=size) / len(codes) + 1e-3


def _telling(columns: list[tuple[Ints, Ints, int]]) -> list[tuple[Ints, Ints, int]]:
    """The columns whose levels are surely not as common as in the pool."""

    def excess(ours: Ints, theirs: Ints, size: int) -> float:
        chi_square = 4 * ((_shares(ours, size) ** 0.5 - _shares(theirs, size) ** 0.5) ** 2).sum()
        return float(chi_square / (1 / len(ours) + 1 / len(theirs)) - 2 * size - 12)

    excesses = np.array([excess(*each) for each in columns])
    return [columns[place] for place in np.argsort(-excesses)[:_MOST_COLUMNS] if excesses[place] > 0]


def _beyond(of_pool: Floats, of_own: Floats) -> Flags:
    """The candidate's rows over the cut that takes the most of its own for the fewest of the pool's."""
    cuts = np.sort(of_own)
    own, pool = (1 - np.searchsorted(each, cuts) / len(each) for each in (cuts, np.sort(of_pool)))
    worth = own - _PURITY * pool
    # The cut is not lowered far for a row or two: they would be odd rows that were not disguised.
    best = (worth + cuts / (2 * len(cuts))).argmax()
    return of_own >= (cuts[best] if worth[best] > 0 else np.inf)
