"""Which limits apply, and whether a candidate's scores keep within them."""

from dataclasses import dataclass

from synth_eval_spark.config.settings import Settings
from synth_eval_spark.families import FAMILY_OF, HIGHER_IS_SAFER
from synth_eval_spark.results import Check, Score, Scores

_REGULATORS = "the European Medicines Agency's and Health Canada's"
DEFAULT = "this tool's default"
CONFIGURED = "set for this run"


@dataclass(frozen=True)
class Limit:
    metric: str
    value: float
    whose: str


def default_limits(use_holdout: bool) -> dict[str, Limit]:
    ours = {"copy_risk": 0.01} | (
        {"membership_risk": 0.01, "source_risk": 0.05} if use_holdout else {"near_copy_risk": 0.01}
    )
    return {"idr": Limit("idr", 0.09, _REGULATORS)} | {
        name: Limit(name, value, DEFAULT) for name, value in ours.items()
    }


def limits(settings: Settings, use_holdout: bool) -> list[Limit]:
    chosen = default_limits(use_holdout)
    for metric, value in settings.limits.items():
        if value is None:
            chosen.pop(metric, None)
        elif metric not in chosen or chosen[metric].value != value:
            chosen[metric] = Limit(metric, value, CONFIGURED)
    return list(chosen.values())


def _margin(score: Score, limit: Limit) -> float:
    """How far past the limit the score surely is; not above 0 if it may be within."""
    assert score.value is not None
    if limit.metric in HIGHER_IS_SAFER:
        return limit.value - (score.value if score.high is None else score.high)
    return (score.value if score.low is None else score.low) - limit.value


def check(candidate: str, scores: Scores, limit: Limit, settings: Settings) -> Check:
    """Of a metric's several rows, the worst decides; and a row without a value keeps the rest from passing."""
    rows = scores.national(limit.metric)
    measured = [score for score in rows if score.value is not None]
    worst = max(measured, key=lambda score: _margin(score, limit), default=None)
    fails = worst is not None and _margin(worst, limit) > 0
    if worst is None or (not fails and len(measured) < len(rows)):
        family = FAMILY_OF[limit.metric]
        why = "This run has no such score." if family in settings.only else f"The {family} family was left out."
        worst = next((score for score in rows if score.value is None), Score(metric=limit.metric, note=why))
    place = ", ".join(filter(None, worst.place[1:]))
    return Check(
        candidate=candidate,
        metric=limit.metric,
        value=worst.value,
        low=worst.low,
        high=worst.high,
        baseline=worst.baseline,
        limit=limit.value,
        whose=limit.whose,
        outcome="not computed" if worst.value is None else "fail" if fails else "pass",
        note=worst.note if worst.value is None else f"The worst is {place}." if place else None,
    )
