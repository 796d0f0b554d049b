"""Whole rows, and identifiers, that a candidate shares with real."""

from dataclasses import replace

from synth_eval_spark.counting.counts import Classes
from synth_eval_spark.model.chance import excess
from synth_eval_spark.model.scores import Score


def exact_match_rate(classes: Classes) -> Score:
    matched = (classes.synthetic * (classes.real > 0)) @ classes.count
    return Score(metric="exact_match_rate", value=float(matched / classes.synthetic_rows), rows=classes.synthetic_rows)


def copy_risk(classes: Classes, use_holdout: bool) -> Score:
    return _against_holdout(classes) if use_holdout else replace(unique_copy_risk(classes), metric="copy_risk")


def _against_holdout(classes: Classes) -> Score:
    appear = classes.synthetic > 0
    real, holdout = classes.real_rows, int(classes.holdout.sum())
    found, by_chance = int((classes.real * appear) @ classes.count), int(classes.holdout @ appear)
    return excess("copy_risk", found / max(real, 1), real, by_chance / max(holdout, 1), holdout)


def unique_copy_risk(classes: Classes) -> Score:
    """How often a fresh row would hit a one-off real row is estimated from how often real rows hit each other."""
    synthetic = classes.synthetic * classes.count
    eligible, on_unique = int(synthetic @ (classes.real <= 1)), int(synthetic @ (classes.real == 1))
    once, twice = (int(classes.count @ (classes.real == size)) for size in (1, 2))
    chance = 2 * twice / (once + 2 * twice) if once else 1.0
    return excess("unique_copy_risk", on_unique / max(eligible, 1), eligible, chance, (once + 2 * twice) / 2)
