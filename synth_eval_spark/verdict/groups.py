"""Who is exposed, among the groups of `by`. This is said beside the verdict, and never changes it."""

from collections.abc import Iterator

from synth_eval_spark.families.registry import METRICS
from synth_eval_spark.model.reasons import Reason
from synth_eval_spark.model.scores import Score, Scores
from synth_eval_spark.verdict.checks import Limit, default_limits

_NAMED = 3
_EXPOSED = {name: each.in_groups.exposed for name, each in METRICS.items() if each.in_groups and each.in_groups.exposed}
_HIGHEST = {name: each.in_groups.highest for name, each in METRICS.items() if each.in_groups and each.in_groups.highest}


def _measured(scores: Scores, metric: str) -> list[Score]:
    return [score for score in scores.every(metric) if score.subgroup is not None and score.value is not None]


def over_the_limit(scores: Scores, limits: list[Limit]) -> dict[str, list[Score]]:
    """By risk, the worst group first. A group is judged by the default even where the national check was dropped."""
    limit = {each.metric: each.value for each in (*default_limits(True).values(), *limits)}
    return {
        metric: sorted(
            (score for score in _measured(scores, metric) if (score.low or 0) > limit[metric]),
            key=lambda score: -(score.low or 0),
        )
        for metric in _EXPOSED
        if metric in limit
    }


def exposed_groups(scores: Scores, by: str | None, limits: list[Limit]) -> Iterator[Reason]:
    said: set[str | None] = set()
    for metric, groups in over_the_limit(scores, limits).items():
        if over := [score for score in groups if score.subgroup not in said]:
            named = list(map(scores.shown, over[:_NAMED]))
            worst = {"groups": [each.subgroup for each in named], "risks": [each.value or 0 for each in named]}
            yield Reason("exposed_groups", metric, by, {**worst, "more": len(over) - len(named)})
            said |= {score.subgroup for score in over}


def findings(scores: Scores, by: str | None, limits: list[Limit]) -> Iterator[str]:
    """Beside the groups that are over a limit, which are among the reasons."""
    over = any(over_the_limit(scores, limits).values())
    if not over and (groups := next(filter(None, (_measured(scores, metric) for metric in _EXPOSED)), None)):
        yield f"By {by}, none of the {len(groups)} groups measured is shown to be above a limit."
    for metric, what in _HIGHEST.items():
        if groups := _measured(scores, metric):
            top = scores.shown(max(groups, key=lambda score: score.value or 0))
            chance = "" if top.baseline is None else f"; unrelated real people give {top.baseline:.3g}"
            yield f"By {by}, {what} in {top.subgroup!r} ({metric} {top.value:.3g}{chance})."
