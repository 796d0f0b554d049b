"""Which limits apply, and whether a candidate's scores keep within them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from synth_eval_spark.config.settings import Settings
from synth_eval_spark.metric_names import FAMILY_OF, HIGHER_IS_SAFER
from synth_eval_spark.model.record import Check
from synth_eval_spark.model.scores import Score, Scores

_REGULATORS = "the European Medicines Agency's and Health Canada's"
DEFAULT = "this tool's default"
CONFIGURED = "set for this run"
_RAISED = "raised by what the holdout itself scores"


@dataclass(frozen=True)
class Limit:
    metric: str
    value: float
    whose: str
    required: bool = True  # A check that is not can fail a candidate, but no pass rests on it.


def default_limits(use_holdout: bool) -> dict[str, Limit]:
    """The checks that a pass rests on."""
    ours = {"copy_risk": 0.01} | (
        {"membership_risk": 0.01, "source_risk": 0.05} if use_holdout else {"near_copy_risk": 0.01}
    )
    return {"idr": Limit("idr", 0.09, _REGULATORS)} | {
        name: Limit(name, value, DEFAULT) for name, value in ours.items()
    }


def backed_up(use_holdout: bool) -> dict[str, str]:
    """Checks that see what may blind a required one, each with that one. They share its limit, and go if it does."""
    if not use_holdout:  # The required checks then need none themselves.
        return {"near_source_risk": "near_copy_risk", "disguised_copy_risk": "near_copy_risk"}
    return {
        "unique_copy_risk": "copy_risk",
        "near_copy_risk": "membership_risk",
        "near_source_risk": "source_risk",
        "disguised_copy_risk": "membership_risk",
    }


def limits(settings: Settings, use_holdout: bool) -> list[Limit]:
    chosen = default_limits(use_holdout)
    for metric, value in settings.limits.items():
        if value is None:
            chosen.pop(metric, None)
        elif metric not in chosen or chosen[metric].value != value:
            chosen[metric] = Limit(metric, value, CONFIGURED)
    further = [Limit("identifier_risk", 0.0, DEFAULT, required=False)]
    if "copy_risk" in chosen:
        further = [*_backups(chosen, settings, use_holdout), *further]
    return [*chosen.values(), *(limit for limit in further if limit.metric not in settings.limits)]


def _backups(chosen: dict[str, Limit], settings: Settings, use_holdout: bool) -> Iterator[Limit]:
    for metric, required in backed_up(use_holdout).items():
        if required in chosen and FAMILY_OF[metric] in settings.only:
            shared = chosen[required]
            if (metric, required) == ("near_source_risk", "near_copy_risk"):  # These are shares of different tables.
                shared = max(default_limits(True)["source_risk"], shared, key=lambda limit: limit.value)
            yield replace(shared, metric=metric, required=False)


def allowing_for(holdout: Scores, limit: Limit, size_ratio: float) -> Limit:
    """A backup check estimates chance from real alone. If even the holdout fails it, that estimate is too low here.

    `size_ratio` is the candidate's rows over the holdout's: more rows come near more of real's people.
    """
    own = holdout.one("near_copy_risk" if limit.metric == "disguised_copy_risk" else limit.metric)
    if limit.required or own.low is None or own.high is None or own.low <= limit.value:
        return limit
    scale = max(size_ratio, 1) if own.metric == "near_copy_risk" else 1
    return replace(limit, value=round(limit.value + own.high * scale, 3), whose=_RAISED)


def applies(limit: Limit, scores: Scores) -> bool:
    """Identifiers that were found but can't be judged must stop a pass. Other backups count only if measured."""
    rows = scores.national(limit.metric)
    return limit.required or any(score.value is not None or limit.metric == "identifier_risk" for score in rows)


def _margin(score: Score, limit: Limit) -> float:
    """How far past the limit the score surely is; not above 0 if it may be within."""
    assert score.value is not None
    if limit.metric in HIGHER_IS_SAFER:
        return limit.value - (score.value if score.high is None else score.high)
    return (score.value if score.low is None else score.low) - limit.value


def deciding_score(scores: Scores, limit: Limit, settings: Settings) -> Score:
    """Of a metric's several rows, the worst decides; and a row without a value keeps the rest from passing."""
    rows = scores.national(limit.metric)
    measured = [score for score in rows if score.value is not None]
    worst = max(measured, key=lambda score: _margin(score, limit), default=None)
    unmeasured_counts = limit.required or limit.metric == "identifier_risk"
    if worst is not None and (_margin(worst, limit) > 0 or len(measured) == len(rows) or not unmeasured_counts):
        return worst
    family = FAMILY_OF[limit.metric]
    why = "This run has no such score." if family in settings.only else f"The {family} family was left out."
    return next((score for score in rows if score.value is None), Score(metric=limit.metric, note=why))


def check(candidate: str, worst: Score, limit: Limit) -> Check:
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
        outcome="not computed" if worst.value is None else "fail" if _margin(worst, limit) > 0 else "pass",
        note=worst.note if worst.value is None else f"The worst is {place}." if place else None,
    )
