"""The verdict on one candidate, and its reasons."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from synth_eval_spark.config.settings import Settings
from synth_eval_spark.families.base import Review
from synth_eval_spark.model.reasons import NOT_USABLE, SPLIT, MetricName, Part, Reason, Sentence, most_percent, sentence
from synth_eval_spark.model.record import Candidate, Check, HoldoutUse, Verdict
from synth_eval_spark.model.scores import Score, Scores
from synth_eval_spark.verdict.advice import is_use_measured
from synth_eval_spark.verdict.checks import Limit, backups, check, limits
from synth_eval_spark.verdict.explaining import explained
from synth_eval_spark.verdict.groups import exposed_groups
from synth_eval_spark.verdict.precision import Sizes, imprecision, is_about_people, is_precise

# A saved pass is known by these words, so they must stay.
PASSED = "No check found a risk above its limit."
SIGN_OFF = "Take this result to whoever approves releases."


@dataclass(frozen=True)
class Tested:
    """A check on the true figures, with its limit, and its score as that may be shown."""

    check: Check
    limit: Limit
    score: Score

    @property
    def shown(self) -> Check:
        """For quoting and storing. No decision may rest on its figures."""
        return replace(check(self.check.candidate, self.score, self.limit), outcome=self.check.outcome)


def decide(
    tested: list[Tested],
    scores: Scores,
    reviews: list[Review],
    sizes: Sizes,
    holdout: HoldoutUse,
    settings: Settings,
    unmatchable: float = 0.0,
) -> Candidate:
    """`unmatchable` is the share of rows in which no check could have recognised a copy."""
    failures = [*_failures(tested, holdout == "used"), *(cause for review in reviews for cause in review.causes)]
    doubts = [doubt for review in reviews for doubt in review.doubts]
    remarks = list(exposed_groups(scores, settings.by, [each.limit for each in tested]))
    if not failures:
        remarks += _signs(reviews)
    remarks += [remark for review in reviews for remark in review.remarks]
    if holdout != "used":
        lack = "There is no holdout" if holdout == "none" else "The holdout was set aside"
        if settings.require_holdout:
            doubts.append(Reason(f"{lack}, and without one even a gross leak can hide.", SPLIT))
        else:
            remarks.append(f"{lack}; `require_holdout: false` waived it, although a leak can then hide.")
    doubts += _unearned(tested, None if failures else sizes)
    verdict: Verdict = "fail" if failures else "inconclusive" if doubts else "pass"
    main, *others = reasons = failures + doubts or [_passed(tested, unmatchable, reviews)]
    # What was seen goes straight after the main reason, since a summary may have no room for the rest.
    lines: list[Sentence | str] = [main.why, *remarks, *(reason.why for reason in others)]
    if loss := max((each for review in reviews for each in review.losses), default=None):
        lines.append(f"{NOT_USABLE}{loss.what}.")
    return Candidate(
        verdict=verdict,
        usable=False if loss else is_use_measured(scores, settings) or None,
        reasons=[*map(sentence, lines), *_dropped(settings, holdout == "used")],
        next_steps=list(dict.fromkeys(sentence(reason.next_step) for reason in reasons if reason.next_step)),
    )


def _failures(tested: list[Tested], use_holdout: bool) -> Iterator[Reason]:
    """A backup check that fails with the check that it backs up would only say the same again."""
    failed = {each.check.metric: each for each in tested if each.check.outcome == "fail"}
    repeating = {metric for metric, backup in backups(use_holdout).items() if backup.backs in failed}
    for metric, each in failed.items():
        if each.limit.required or metric not in repeating:
            yield explained(each.shown, each.score)


def _signs(reviews: list[Review]) -> list[str]:
    first: dict[str, str] = {}
    for review in reviews:
        first |= {of: sign for of, sign in review.signs.items() if of not in first}
    return list(first.values())


def _unearned(tested: list[Tested], sizes: Sizes | None) -> Iterator[Reason]:
    """Doubts from checks that are missing or imprecise. After a failure precision is moot, and `sizes` is None."""
    required = [each for each in tested if each.limit.required]
    if not required:
        yield Reason("Every check was dropped, so nothing was tested.", "Keep at least one check in `limits`.")
    yield from (explained(each.shown, each.score) for each in tested if each.check.outcome == "not computed")
    if sizes:
        passed = (each for each in required if each.check.outcome == "pass")
        yield from (imprecision(each.shown, sizes) for each in passed if not is_precise(each.check))


def _passed(tested: list[Tested], unmatchable: float, reviews: list[Review]) -> Reason:
    highs = [each.score.high or 0 for each in tested if each.limit.required and is_about_people(each.check)]
    most = max(highs) + unmatchable if highs else 0
    unseen = f" A leak of up to {most_percent(most)} of people can't be ruled out." if most > 0 else ""
    reach = "".join(f" {line}" for review in reviews for line in review.reach)
    return Reason(f"{PASSED}{reach}{unseen}", SIGN_OFF)


def _dropped(settings: Settings, use_holdout: bool) -> list[Sentence]:
    usual, kept = (limits(each, use_holdout) for each in (settings.model_copy(update={"limits": {}}), settings))
    names: list[Part] = []
    for metric in sorted({limit.metric for limit in usual} - {limit.metric for limit in kept}):
        names += [", " if names else "", MetricName(metric)]
    return [sentence("`limits` dropped these default checks: ", *names, ".")] if names else []
