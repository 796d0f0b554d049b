"""Identity disclosure risk (Hu's eq. 1) and the unique classes, as sums over the histogram of class sizes."""

import numpy as np

from synth_eval_spark.counting.counts import Classes
from synth_eval_spark.model.scores import Approximate, Score
from synth_eval_spark.secrecy.blurring import EXACT, Blur
from synth_eval_spark.secrecy.guessing import is_guessable

_MOST_CLASSES_TO_GUESS = 64


def _has_a_few_small(classes: Classes, blur: Blur) -> bool:
    """Among many small classes, none can be told from the sums."""
    return 0 < int(classes.count @ blur.few(classes.real)) < blur.least


def _is_telling(classes: Classes, blur: Blur, is_one_column: bool) -> bool:
    """Whether a reader could solve a score for a small class's size. A column's distribution shows the others'."""
    sizes = np.repeat(classes.real, np.minimum(classes.count, _MOST_CLASSES_TO_GUESS))
    return _has_a_few_small(classes, blur) and (is_one_column or is_guessable(sizes))


def _terms(classes: Classes, blur: Blur, is_one_column: bool) -> tuple[float, float]:
    shared = (classes.real > 0) & (classes.synthetic > 0)
    real, own, count = classes.real[shared], classes.synthetic[shared], classes.count[shared]
    to_real = float(count.sum() / classes.real_rows)
    if not _is_telling(classes, blur, is_one_column):
        return to_real, float((own / real) @ count / classes.synthetic_rows)
    small = blur.few(real)
    ratios = np.where(small & blur.few(own), blur.stand_in, own) / np.where(small, blur.stand_in, real)
    return to_real, Approximate(f"{ratios @ count / classes.synthetic_rows:.2g}")


def idr(classes: Classes, blur: Blur = EXACT, is_one_column: bool = False) -> Score:
    if not classes.synthetic_rows:
        return Score(metric="idr", rows=classes.real_rows, note="The candidate has no rows in this group.")
    return Score(metric="idr", value=max(_terms(classes, blur, is_one_column)), rows=classes.real_rows)


def identity_scores(classes: Classes, blur: Blur = EXACT, is_one_column: bool = False) -> list[Score]:
    rows, unique = classes.real_rows, classes.real == 1
    to_real, to_synthetic = _terms(classes, blur, is_one_column)
    uniques = {
        "real_uniques": unique,
        "matched_uniques": unique & (classes.synthetic > 0),
        "replicated_uniques": unique & (classes.synthetic == 1),
    }

    def share(count: int) -> float:
        if _is_telling(classes, blur, is_one_column):  # Even 0 would say that a rare value is more than one person's.
            return blur.share(max(count, 1), rows)
        return blur.share(count, rows) if _has_a_few_small(classes, blur) else count / rows

    return [
        Score(metric="idr_synthetic_to_real", value=to_real, rows=rows),
        Score(metric="idr_real_to_synthetic", value=to_synthetic, rows=classes.synthetic_rows),
        idr(classes, blur, is_one_column),
        *(Score(metric=name, value=share(int(classes.count @ which)), rows=rows) for name, which in uniques.items()),
    ]
