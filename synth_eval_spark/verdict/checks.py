"""Which limits apply, and whether a candidate's scores keep within them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from synth_eval_spark.config.settings import Settings
from synth_eval_spark.families.registry import FAMILY_OF, METRICS
from synth_eval_spark.model.metric import DEFAULT, Backup, Required, WhereFound
from synth_eval_spark.model.record import Check
from synth_eval_spark.model.scores import Score, Scores

CONFIGURED = "set for this run"
RAISED = "raised by what the holdout itself scores"


@dataclass(frozen=True)
class Limit:
    metric: str
    value: float
    whose: str
    required: bool = True  # A check that is not can fail a candidate, but no pass rests on it.

    @property
    def needs_values(self) -> bool:
        """Whether a score without a value stops a pass. A backup counts only where it was measured."""
        checks = METRICS[self.metric].with_holdout, METRICS[self.metric].without_holdout
        return self.required or any(isinstance(check, WhereFound) for check in checks)


def default_limits(use_holdout: bool) -> dict[str, Limit]:
    """The checks that a pass rests on."""
    checks = ((name, metric.default_check(use_holdout)) for name, metric in METRICS.items())
    return {name: Limit(name, check.limit, check.whose) for name, check in checks if isinstance(check, Required)}


def backups(use_holdout: bool) -> dict[str, Backup]:
    checks = ((name, metric.default_check(use_holdout)) for name, metric in METRICS.items())
    return {name: check for name, check in checks if isinstance(check, Backup)}


def has_backups(settings: Settings) -> bool:
    dropped = (METRICS[name].with_holdout for name, limit in settings.limits.items() if limit is None)
    return not any(isinstance(check, Required) and check.carries_backups for check in dropped)


def limits(settings: Settings, use_holdout: bool) -> list[Limit]:
    chosen = default_limits(use_holdout)
    for metric, value in settings.limits.items():
        if value is None:
            chosen.pop(metric, None)
        elif metric not in chosen or chosen[metric].value != value:
            chosen[metric] = Limit(metric, value, CONFIGURED)
    further = list(_backup_limits(chosen, settings, use_holdout)) if has_backups(settings) else []
    for name, each in METRICS.items():
        if isinstance(check := each.default_check(use_holdout), WhereFound):
            further.append(Limit(name, check.limit, DEFAULT, required=False))
    return [*chosen.values(), *(limit for limit in further if limit.metric not in settings.limits)]


def _backup_limits(chosen: dict[str, Limit], settings: Settings, use_holdout: bool) -> Iterator[Limit]:
    for metric, backup in backups(use_holdout).items():
        if backup.of in chosen and FAMILY_OF[metric].is_among(settings.only):
            shared = chosen[backup.of]
            if backup.own_limit is not None:
                shared = Limit(metric, backup.own_limit, DEFAULT)
            elif backup.least_limit is not None and backup.least_limit >= shared.value:
                shared = Limit(metric, backup.least_limit, DEFAULT)
            yield replace(shared, metric=metric, required=False)


def allowing_for(holdout: Scores, limit: Limit, size_ratio: float) -> Limit:
    """A backup check estimates chance from real alone. If even the holdout fails it, that estimate is too low here.

    `size_ratio` is the candidate's rows over the holdout's: more rows come near more of real's people.
    """
    backup = METRICS[limit.metric].with_holdout
    if limit.required or not isinstance(backup, Backup):
        return limit
    own = holdout.one(backup.holdout_metric or limit.metric)
    if own.low is None or own.high is None or own.low <= limit.value:
        return limit
    scale = max(size_ratio, 1) if backup.grows_with_rows else 1
    return replace(limit, value=round(limit.value + own.high * scale, 3), whose=RAISED)


def applies(limit: Limit, scores: Scores) -> bool:
    return limit.required or any(each.value is not None or limit.needs_values for each in scores.overall(limit.metric))


def _margin(score: Score, limit: Limit) -> float:
    """How far past the limit the score surely is; not above 0 if it may be within."""
    assert score.value is not None
    if METRICS[limit.metric].higher_is_safer:
        return limit.value - (score.value if score.high is None else score.high)
    return (score.value if score.low is None else score.low) - limit.value


def left_out(metric: str) -> str:
    return f"The {FAMILY_OF[metric].name} family was left out."


def deciding_score(scores: Scores, limit: Limit, settings: Settings) -> Score:
    """Of a metric's several rows, the worst decides; and a row without a value keeps the rest from passing."""
    rows = scores.overall(limit.metric)
    measured = [score for score in rows if score.value is not None]
    worst = max(measured, key=lambda score: _margin(score, limit), default=None)
    if worst is not None and (_margin(worst, limit) > 0 or len(measured) == len(rows) or not limit.needs_values):
        return worst
    family = FAMILY_OF[limit.metric]
    why = "This run has no such score." if family.is_among(settings.only) else left_out(limit.metric)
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
