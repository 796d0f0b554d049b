"""The verdict on one candidate, and the advisory answers beside it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from synth_eval_spark.config.settings import Settings
from synth_eval_spark.model.record import Candidate, Check, HoldoutUse, Verdict
from synth_eval_spark.model.scores import Score, Scores
from synth_eval_spark.verdict import signs
from synth_eval_spark.verdict.checks import Limit, backed_up, limits
from synth_eval_spark.verdict.precision import Sizes, imprecision, is_about_people
from synth_eval_spark.verdict.reasons import SPLIT, Reason, failure, not_computed, percent

_SIGN_OFF = "Take this result to whoever approves releases."
_SEEN_HOLDOUT = Reason(
    "The holdout's people are found about as often as real's, so the generator has probably seen the holdout too.",
    SPLIT,
)
_BOUGHT_BY_COPYING = 0.1  # A pass can leave a tenth of copies unseen, which would cut the loss of fidelity by as much.


@dataclass(frozen=True)
class Tested:
    """A check, with the limit and the score that it came from."""

    check: Check
    limit: Limit
    score: Score


def decide(
    tested: list[Tested],
    scores: Scores,
    blindness: Iterable[Reason],
    sizes: Sizes,
    holdout: HoldoutUse,
    settings: Settings,
    unmatchable: float = 0.0,
) -> Candidate:
    """`unmatchable` is the share of rows in which no check could have recognised a copy."""
    failures = list(_failures(tested, holdout == "used"))
    doubts = list(blindness)
    remarks = list(signs.exposed_groups(scores, settings.by, [each.limit for each in tested]))
    if not failures:
        remarks += signs.signs(scores)
    if holdout == "used" and (filtered := signs.filtering(scores)):
        reason, is_large = filtered
        doubts += [reason] * is_large
        remarks += [reason.why] * (not is_large)
    if holdout != "used":
        lack = "There is no holdout" if holdout == "none" else "The holdout was set aside"
        if settings.require_holdout:
            doubts.append(Reason(f"{lack}, and without one even a gross leak can hide.", SPLIT))
        else:
            remarks.append(f"{lack}; `require_holdout: false` waived it, although a leak can then hide.")
    doubts += _unearned(tested, None if failures else sizes)
    verdict: Verdict = "fail" if failures else "inconclusive" if doubts else "pass"
    reasons = failures + doubts or [_passed(tested, unmatchable)]
    # What was seen goes straight after the main reason, since a summary may have no room for the rest.
    lines = [reasons[0].why, *remarks, *(reason.why for reason in reasons[1:]), *_dropped(settings, holdout == "used")]
    return Candidate(
        verdict=verdict,
        usable=usable(scores, settings),
        reasons=lines,
        next_steps=list(dict.fromkeys(reason.next_step for reason in reasons if reason.next_step)),
    )


def _failures(tested: list[Tested], use_holdout: bool) -> Iterator[Reason]:
    """A backup check that fails with the check that it backs up would only say the same again."""
    failed = {each.check.metric: each for each in tested if each.check.outcome == "fail"}
    backups = backed_up(use_holdout)
    for metric, each in failed.items():
        if each.limit.required or backups.get(metric) not in failed:
            yield failure(each.check, each.score)
    # Both are shares of real people, so they disagree only if the holdout is no control.
    membership = next((each.check for each in tested if each.check.metric == "membership_risk"), None)
    near = failed.get("near_copy_risk")
    if near and membership and membership.outcome == "pass" and (near.check.low or 0) > (membership.high or 0):
        yield _SEEN_HOLDOUT


def _unearned(tested: list[Tested], sizes: Sizes | None) -> Iterator[Reason]:
    """Without `sizes`, for a candidate that has failed, the checks' precision no longer matters."""
    required = [each.check for each in tested if each.limit.required]
    if not required:
        yield Reason("Every check was dropped, so nothing was tested.", "Keep at least one check in `limits`.")
    yield from (not_computed(each.check, each.score) for each in tested if each.check.outcome == "not computed")
    if sizes:
        yield from filter(None, (imprecision(check, sizes) for check in required))


def _passed(tested: list[Tested], unmatchable: float) -> Reason:
    highs = [each.check.high or 0 for each in tested if each.limit.required and is_about_people(each.check)]
    most = max(highs) + unmatchable if highs else 0
    unseen = f" A leak of up to {percent(most)} of people can't be ruled out." if most > 0 else ""
    return Reason(f"No check found a risk above its limit.{unseen}", _SIGN_OFF)


def _dropped(settings: Settings, use_holdout: bool) -> list[str]:
    usual, kept = (limits(each, use_holdout) for each in (settings.model_copy(update={"limits": {}}), settings))
    dropped = sorted({limit.metric for limit in usual} - {limit.metric for limit in kept})
    return [f"`limits` dropped these default checks: {', '.join(dropped)}."] if dropped else []


def usable(scores: Scores, settings: Settings) -> bool | None:
    """None if it was not measured."""
    within = [
        None if (value := scores.one(metric).value) is None else value <= limit
        for metric, limit in settings.usable_limits
    ]
    return False if False in within else None if None in within else True


def preferred(candidates: dict[str, Candidate], scores: dict[str, Scores], applied: list[Limit]) -> str | None:
    """Copying makes a candidate more faithful, so it is weighed first, and also settles a close contest."""
    copying = {
        name: signs.copying(scores[name], applied)
        for name, each in candidates.items()
        if each.verdict == "pass" and each.usable
    }
    loss = {
        name: sum(scores[name].one(metric).value or 0 for metric in ("hellinger_mean", "dpc_mean"))
        for name, seen in copying.items()
        if seen == min(copying.values())
    }
    close = [name for name in loss if loss[name] * (1 - _BOUGHT_BY_COPYING) <= min(loss.values())]
    return min(close, key=lambda name: (signs.likely_copying(scores[name]), loss[name]), default=None)
