"""Whole rows that a candidate shares with real."""

from synth_eval_spark.counting.counts import Classes, matches_on_uniques
from synth_eval_spark.model.scores import Score
from synth_eval_spark.secrecy.blurring import EXACT, Blur


def exact_match_rate(classes: Classes) -> Score:
    matched = (classes.synthetic * (classes.real > 0)) @ classes.count
    return Score(metric="exact_match_rate", value=float(matched / classes.synthetic_rows), rows=classes.synthetic_rows)


def unique_copy_risk(classes: Classes) -> Score:
    return matches_on_uniques("unique_copy_risk", classes)


def copy_risk(classes: Classes, use_holdout: bool, blur: Blur = EXACT) -> Score:
    """The share of real people who appear in the candidate, beyond the share of the holdout's who do."""
    if not use_holdout:
        return matches_on_uniques("copy_risk", classes)
    appear = classes.synthetic > 0
    real, holdout = classes.real_rows, int(classes.holdout.sum())
    found, by_chance = int((classes.real * appear) @ classes.count), int(classes.holdout @ appear)
    return blur.excess("copy_risk", found, real, by_chance, holdout)
