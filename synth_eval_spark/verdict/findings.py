"""What drives a candidate's risk, and who is exposed. These inform; they never change a verdict."""

from collections.abc import Iterator

from synth_eval_spark.model.scores import Score, Scores
from synth_eval_spark.verdict.checks import Limit
from synth_eval_spark.verdict.signs import exposed_groups

_MATTERS = 0.8  # Leaving a column out must bring IDR below this share of what it was.


def drivers(scores: Scores, known: list[str], limits: list[Limit]) -> Iterator[str]:
    whole = scores.one("idr").value
    subsets = {score.detail: score.value or 0.0 for score in scores.every("idr") if score.detail is not None}
    if whole is None or not subsets:
        return
    without = {name: subsets[", ".join(other for other in known if other != name)] for name in known}
    most = min(without, key=without.__getitem__)
    if without[most] < _MATTERS * whole:
        figures = f"IDR is {whole:.3g} with it and {without[most]:.3g} without"
        yield f"Of the quasi-identifiers, {most!r} matters most: {figures}."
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


def exposed(scores: Scores, by: str | None, limits: list[Limit]) -> Iterator[str]:
    over = list(exposed_groups(scores, by, limits))
    yield from over
    if not over and (groups := _groups(scores, "copy_risk") or _groups(scores, "membership_risk")):
        yield f"By {by}, none of the {len(groups)} groups measured is shown to be above a limit."
    for metric, what in (("idr", "IDR is highest"), ("hellinger_mean", "the columns are least faithful")):
        if groups := _groups(scores, metric):
            top = scores.shown(max(groups, key=lambda score: score.value or 0))
            chance = "" if top.baseline is None else f"; unrelated real people give {top.baseline:.3g}"
            yield f"By {by}, {what} in {top.subgroup!r} ({metric} {top.value:.3g}{chance})."


def _groups(scores: Scores, metric: str) -> list[Score]:
    return [score for score in scores.every(metric) if score.subgroup is not None and score.value is not None]
