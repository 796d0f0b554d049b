"""The verdict on one candidate, and the advisory answers beside it."""

from collections.abc import Iterable

from synth_eval_spark.config.settings import Settings
from synth_eval_spark.results import Candidate, Check, HoldoutUse, Scores, Verdict
from synth_eval_spark.verdict.checks import default_limits
from synth_eval_spark.verdict.doubts import check_doubts
from synth_eval_spark.verdict.reasons import Reason, failure, passed

_SPLIT = "Split a holdout off the real table with `synth-eval split` before training, and give it to the run."
_SIGN_OFF = (
    "Take this result to whoever approves releases. A pass is evidence against these attacks, not proof of anonymity."
)


def decide(
    checks: list[Check], scores: Scores, doubts: Iterable[Reason], holdout: HoldoutUse, settings: Settings
) -> Candidate:
    failures = [failure(check) for check in checks if check.outcome == "fail"]
    doubts = [*check_doubts(checks, scores), *doubts]
    lack = "There is no holdout" if holdout == "none" else "The holdout was set aside"
    waivers = []
    if holdout != "used" and settings.require_holdout:
        doubts.append(Reason(f"{lack}, and without one even a gross leak can hide.", _SPLIT))
    elif holdout != "used":
        waivers.append(Reason(f"{lack}; `require_holdout: false` waived it, although a leak can then hide."))
    dropped = default_limits(holdout == "used").keys() - {check.metric for check in checks}
    if dropped:
        waivers.append(Reason(f"`limits` dropped these default checks: {', '.join(sorted(dropped))}."))
    verdict: Verdict = "fail" if failures else "inconclusive" if doubts else "pass"
    reasons = failures + doubts or [Reason("No check found a risk above its limit.", _SIGN_OFF), *map(passed, checks)]
    return Candidate(
        verdict=verdict,
        usable=usable(scores, settings),
        reasons=[reason.why for reason in reasons + waivers],
        next_steps=list(dict.fromkeys(reason.next_step for reason in reasons if reason.next_step)),
    )


def usable(scores: Scores, settings: Settings) -> bool | None:
    """None if it was not measured."""
    within = [
        None if (value := scores.one(metric).value) is None else value <= limit
        for metric, limit in settings.usable_limits
    ]
    return False if False in within else None if None in within else True


def preferred(candidates: dict[str, Candidate], scores: dict[str, Scores]) -> str | None:
    def loss(name: str) -> float:
        return sum(scores[name].one(metric).value or 0 for metric in ("hellinger_mean", "dpc_mean"))

    return min(
        (name for name, each in candidates.items() if each.verdict == "pass" and each.usable), key=loss, default=None
    )
