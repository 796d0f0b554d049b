"""Which limits apply, and whether a candidate's scores keep within them."""

from dataclasses import dataclass, replace

from synth_eval_spark.config.settings import Settings
from synth_eval_spark.families.registry import FAMILY_OF, METRICS
from synth_eval_spark.model.facts import Sizes
from synth_eval_spark.model.policy import POLICY, Policy, Rule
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
    backup: Rule | None = None  # Its rule, if it is a backup. That counts only where it was measured.


def default_limits(use_holdout: bool, policy: Policy = POLICY) -> dict[str, Limit]:
    """The checks that a pass rests on."""
    rules = policy.rules_for(use_holdout).values()
    return {rule.metric: _own_limit(rule) for rule in rules if rule.role == "required"}


def _own_limit(rule: Rule) -> Limit:
    return Limit(rule.metric, rule.limit or 0.0, rule.whose, rule.role == "required", rule if rule.backs else None)


def backups(use_holdout: bool, policy: Policy = POLICY) -> dict[str, Rule]:
    return {metric: rule for metric, rule in policy.rules_for(use_holdout).items() if rule.role == "backup"}


def has_backups(settings: Settings, policy: Policy = POLICY) -> bool:
    dropped = {metric for metric, limit in settings.limits.items() if limit is None}
    return not any(rule.carries_backups and rule.metric in dropped for rule in policy.rules)


def limits(settings: Settings, use_holdout: bool, policy: Policy = POLICY) -> list[Limit]:
    """The policy's, with the option `limits` on top."""
    chosen = default_limits(use_holdout, policy)
    for metric, value in settings.limits.items():
        if value is None:
            chosen.pop(metric, None)
        elif metric not in chosen or chosen[metric].value != value:
            chosen[metric] = Limit(metric, value, CONFIGURED)
    further = []
    for metric, rule in policy.rules_for(use_holdout).items():
        if rule.role == "where found":
            further.append(_own_limit(rule))
        elif rule.backs in chosen and has_backups(settings, policy) and FAMILY_OF[metric].is_among(settings.only):
            further.append(_backup_limit(rule, chosen[rule.backs]))
    return [*chosen.values(), *(limit for limit in further if limit.metric not in settings.limits)]


def _backup_limit(rule: Rule, backed: Limit) -> Limit:
    if rule.limit is not None and (rule.own_units or rule.limit >= backed.value):
        return _own_limit(rule)
    return replace(backed, metric=rule.metric, required=False, backup=rule)


def raised_limits(holdout: Scores, applied: list[Limit], sizes: Sizes) -> dict[str, float]:
    """A backup check estimates chance from real alone. If even the holdout fails it, that estimate is too low here."""
    raised = {}
    for limit in applied:
        if limit.backup and sizes.holdout:
            own = holdout.one(limit.backup.holdout_metric or limit.metric)
            # More rows come near more of real's people.
            scale = max(sizes.candidate / sizes.holdout, 1) if limit.backup.grows_with_rows else 1
            if own.low is not None and own.high is not None and own.low > limit.value:
                raised[limit.metric] = round(limit.value + own.high * scale, 3)
    return raised


def applies(limit: Limit, scores: Scores) -> bool:
    return limit.required or any(each.value is not None or not limit.backup for each in scores.overall(limit.metric))


def _margin(score: Score, limit: Limit) -> float:
    """How far past the limit the score surely is; not above 0 if it may be within."""
    assert score.value is not None
    if METRICS[limit.metric].higher_is_safer:
        return limit.value - (score.value if score.high is None else score.high)
    return (score.value if score.low is None else score.low) - limit.value


def deciding_score(scores: Scores, limit: Limit, settings: Settings) -> Score:
    """Of a metric's several rows, the worst decides; and a row without a value keeps the rest from passing."""
    rows = scores.overall(limit.metric)
    measured = [score for score in rows if score.value is not None]
    worst = max(measured, key=lambda score: _margin(score, limit), default=None)
    if worst is not None and (_margin(worst, limit) > 0 or len(measured) == len(rows) or limit.backup):
        return worst
    family = FAMILY_OF[limit.metric]
    left_out = f"The {family.chosen_by[0]} family was left out."
    why = "This run has no such score." if family.is_among(settings.only) else left_out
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
