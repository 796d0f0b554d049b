"""What drives a candidate's risk, and who is exposed. These inform; they never change a verdict."""

from collections.abc import Iterator

from synth_eval_spark.results import Score, Scores
from synth_eval_spark.verdict.checks import Limit, default_limits
from synth_eval_spark.verdict.reasons import percent

_NAMED = 3


def drivers(scores: Scores, known: list[str], limits: list[Limit]) -> Iterator[str]:
    whole = scores.one("idr").value
    subsets = {score.detail: score.value or 0.0 for score in scores.every("idr") if score.detail is not None}
    if whole is None or not subsets:
        return
    without = {name: subsets[", ".join(other for other in known if other != name)] for name in known}
    most = min(without, key=without.__getitem__)
    yield (
        f"Of the quasi-identifiers, {most!r} matters most: IDR is {whole:.3g} with it and {without[most]:.3g} without."
    )
    for limit in (each.value for each in limits if each.metric == "idr"):
        flipped = [subset for subset, value in subsets.items() if (value > limit) != (whole > limit)]
        outcome, other = ("fails", "pass") if whole > limit else ("passes", "fail")
        if flipped:
            yield (
                f"The IDR verdict depends on what the attacker is assumed to know: it would {other} for "
                f"{len(flipped)} of the {len(subsets)} smaller sets tried, such as ({flipped[0]})."
            )
        else:
            yield (
                f"The IDR verdict does not depend on which of these the attacker knows: it {outcome} for all "
                f"{len(subsets)} smaller sets tried. An attacker who knows other columns was not tried."
            )


def exposed(scores: Scores, by: str, limits: list[Limit]) -> Iterator[str]:
    # A group is judged by the default even where the national check was dropped.
    limit_of = {each.metric: each.value for each in (*default_limits(True).values(), *limits)}
    for metric, what in (("copy_risk", "copied"), ("membership_risk", "shown to be in the real table")):
        groups = _groups(scores, metric)
        above = sorted(
            (score for score in groups if (score.low or 0) > limit_of[metric]), key=lambda score: -(score.low or 0)
        )
        if above:
            worst = ", ".join(f"{score.subgroup!r} ({percent(score.value or 0)})" for score in above[:_NAMED])
            more = f" and {len(above) - _NAMED} more" if len(above) > _NAMED else ""
            yield f"By {by}, people are {what} beyond the limit in {worst}{more}."
        elif groups:
            yield f"By {by}, none of the {len(groups)} groups measured is shown to be above the limit on {metric}."
    for metric, what in (("idr", "IDR is highest"), ("hellinger_mean", "the columns are least faithful")):
        if groups := _groups(scores, metric):
            top = max(groups, key=lambda score: score.value or 0)
            chance = "" if top.baseline is None else f"; unrelated real people give {top.baseline:.3g}"
            yield f"By {by}, {what} in {top.subgroup!r} ({metric} {top.value:.3g}{chance})."


def _groups(scores: Scores, metric: str) -> list[Score]:
    return [score for score in scores.every(metric) if score.subgroup is not None and score.value is not None]
