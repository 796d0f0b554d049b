"""The fix list for whoever made a candidate, most pressing first."""

from collections.abc import Iterator

from synth_eval_spark.results import Score, Scores
from synth_eval_spark.verdict.reasons import percent

_NAMED = 3
_NOTICEABLE_SHARE = 0.001
_NOTICEABLE_DISTANCE = 0.01


def _above_baseline(score: Score) -> float:
    return (score.value or 0) - (score.baseline or 0)


def _worst(scores: list[Score], least: float) -> list[Score]:
    return sorted((score for score in scores if _above_baseline(score) > least), key=_above_baseline, reverse=True)


def _name(score: Score) -> str:
    return repr(score.column) if score.other_column is None else f"{score.column!r} with {score.other_column!r}"


def _shares(scores: list[Score]) -> str:
    return ", ".join(f"{_name(score)} ({percent(score.value or 0)} of rows)" for score in scores[:_NAMED])


def fix_list(scores: Scores) -> Iterator[str]:
    for score in _worst(scores.national("rule_violations"), 0):
        real = percent(score.baseline or 0)
        yield (
            f"Enforce the rule {score.detail!r}: {percent(score.value or 0)} of rows break it, against {real} in real."
        )
    if furthest := _worst(scores.national("hellinger") + scores.national("dpc"), _NOTICEABLE_DISTANCE):
        parts = (
            f"{_name(score)} ({'DPC' if score.other_column else 'Hellinger'} {score.value:.2f})"
            for score in furthest[:_NAMED]
        )
        yield f"Improve the columns and pairs that stray furthest: {', '.join(parts)}."
    if outside := _worst(scores.national("out_of_range"), _NOTICEABLE_SHARE):
        yield f"Keep values inside the real range in {_shares(outside)}."
    if lost := _worst(scores.national("categories_lost"), 0):
        yield (
            "Restore the categories lost from "
            + ", ".join(f"{_name(each)} ({each.value:.0f})" for each in lost[:_NAMED])
            + "."
        )
    if unseen := _worst(scores.national("unseen_combinations"), _NOTICEABLE_SHARE):
        yield f"Avoid combinations that real never has in {_shares(unseen)}."
