"""Whether a saved result's answers follow from its own checks, scores and configuration.

This finds a result that was edited or damaged in part. It is no signature: one that was rewritten throughout agrees
with itself. Stored figures may be rounded, but they stay on the true side of their limits.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from synth_eval_spark.config.settings import USABLE_MEANS, Settings, UsableLimits
from synth_eval_spark.errors import InputError
from synth_eval_spark.families.registry import METRICS
from synth_eval_spark.model.chance import wilson
from synth_eval_spark.model.policy import POLICY
from synth_eval_spark.model.reasons import NOT_USABLE
from synth_eval_spark.model.record import Candidate, Check, Run
from synth_eval_spark.model.scores import Score, Scores
from synth_eval_spark.verdict.advice import Standing, deciding_means, is_use_measured
from synth_eval_spark.verdict.checks import RAISED, Limit, applies, backups, check, deciding_score, limits
from synth_eval_spark.verdict.decision import PASSED, SIGN_OFF
from synth_eval_spark.verdict.precision import is_precise

PAIRS_TO_VERIFY = ("reversed_effect", "order_violations")  # Only their scores above 0 are read.
_COARSER = 2  # Times. A stored interval may be this much wider than the true one.
_ROUNDED_BY = 0.1  # The most that rounding moves a mean.
_SLIPS = 0.01  # The share of dates that real itself may have out of order.


def metrics_to_verify(run: Run) -> set[str]:
    """The scores that `require_consistent` reads, beside PAIRS_TO_VERIFY."""
    means = {metric + suffix for metric in USABLE_MEANS for suffix in ("", "_corrected", "_allowed")}
    checked = {*(rule.metric for rule in POLICY.rules), *(name for name, each in METRICS.items() if each.risk)}
    return {*means, *checked, *(run.configuration.get("limits") or ())}


def require_consistent(
    source: str, run: Run, candidates: dict[str, Candidate], checks: list[Check], scores: list[Score]
) -> None:
    settings = _settings(source, run)
    saved = [
        _Saved(name, each, [own for own in checks if own.candidate == name], Scores(scores, name), run, settings)
        for name, each in candidates.items()
    ]
    found = (f"candidate {each.name!r} {what}" for each in saved for what in each.contradictions())
    if what := next(found, None) or next(_of_preference(saved), None):
        raise contradicted(source, what)


def contradicted(source: str, what: str) -> InputError:
    return InputError(
        f"{source} disagrees with itself: {what}. It was edited or damaged after the run, so do not rely on it. "
        "Use the original, or run the evaluation again."
    )


def _settings(source: str, run: Run) -> Settings:
    """Those that a verdict rests on, without any that only a later release knows."""
    try:
        stored = run.configuration
        known = {
            option: {name: limit for name, limit in stored[option].items() if name in names}
            for option, names in (("limits", METRICS), ("usable_limits", UsableLimits.model_fields))
        }
        settings = Settings.parse(known | {option: stored[option] for option in ("only", "require_holdout")})
    except (KeyError, AttributeError, InputError):
        raise contradicted(source, "its configuration is not one that a run wrote") from None
    return settings.model_copy(update={"person": stored.get("person")})


@dataclass(frozen=True)
class _Saved:
    """One candidate. Each contradiction is worded to follow its name."""

    name: str
    candidate: Candidate
    checks: list[Check]
    scores: Scores
    run: Run
    settings: Settings

    @cached_property
    def reasons(self) -> list[str]:
        return list(map(str, self.candidate.reasons))

    def contradictions(self) -> Iterator[str]:
        verdict = self.candidate.verdict
        if verdict != "fail":
            failed = (each.metric for each in self.checks if each.outcome == "fail")
            yield from (f"is marked {verdict}, but its check on {metric} failed" for metric in failed)
        if verdict == "pass":
            against = (*self._in_checks(), *self._in_scores(), *self._in_the_run())
            yield from (f"is marked pass, but {what}" for what in against)
        if self.candidate.usable:
            yield from (f"is marked usable, but {what}" for what in self._losses())

    def _in_checks(self) -> Iterator[str]:
        for each in self.checks:
            if each.outcome != "pass" or each.value is None:
                yield f"its check on {each.metric} was not computed"
            elif each.metric in METRICS:
                score = Score(metric=each.metric, value=each.value, low=each.low, high=each.high)
                if check(self.name, score, Limit(each.metric, each.limit, each.whose)).outcome != "pass":
                    yield f"its check on {each.metric} is past its limit"

    def _in_scores(self) -> Iterator[str]:
        """Each check is made again, from the scores and the configuration."""
        stored, applied = {each.metric: each for each in self.checks}, self.limits
        if not any(limit.required for limit in applied):
            yield "every check was dropped"
        for limit in applied:
            if not applies(limit, self.scores):
                yield from [f"it has no score for {limit.metric}"] if limit.metric in stored else ()
                continue
            again = check(self.name, deciding_score(self.scores, limit, self.settings), limit)
            if again.outcome == "fail":
                yield f"its score for {limit.metric} is past the limit of {limit.value:g}"
            elif again.outcome == "not computed":
                yield f"{limit.metric} was not measured"
            elif limit.required and limit.metric not in stored:
                yield f"its check on {limit.metric} is missing"
            elif limit.required and not is_precise(again, _COARSER):
                yield f"its score for {limit.metric} is too imprecise for that"

    @cached_property
    def limits(self) -> list[Limit]:
        """What the holdout itself scored is not stored, so a limit that it raised is taken from the check."""
        use_holdout = self.run.holdout == "used"
        raisable = {metric for metric in backups(use_holdout) if use_holdout and not METRICS[metric].is_count}
        raised = {each.metric: each.limit for each in self.checks if each.whose == RAISED and each.metric in raisable}
        return [
            replace(each, value=raised[each.metric], whose=RAISED)
            if each.metric in raised and not each.required
            else each
            for each in limits(self.settings, use_holdout)
        ]

    def _in_the_run(self) -> Iterator[str]:
        if self.run.holdout != "used" and self.settings.require_holdout:
            yield "no holdout was used"
        if self.run.holdout == "used" and not any(each.role == "holdout" for each in self.run.inputs):
            yield "the run had no holdout"
        # Some doubts, such as values that could hide copies, are stored only as words.
        steps = list(map(str, self.candidate.next_steps))
        if not ("".join(self.reasons).startswith(PASSED) and steps and all(SIGN_OFF in step for step in steps)):
            yield "its reasons or next steps are not those of a pass"

    def _losses(self) -> Iterator[str]:
        most = self.settings.usable_limits
        if any(reason.startswith(NOT_USABLE) for reason in self.reasons):
            yield "its reasons say that it is not"
        if not is_use_measured(self.scores, self.settings):
            yield "that was not measured"
        for metric in USABLE_MEANS:
            allowed = {each.detail: each for each in self.scores.overall(f"{metric}_allowed")}
            for mean in deciding_means(self.scores, metric):
                limit = allowed.get(mean.detail) or Score(metric=metric, value=getattr(most, metric))
                if (mean.value or 0) > (limit.value or 0) + _rounding(mean, limit):
                    yield f"its {mean.metric} is past the limit"
        if most.reversed_effect < 1 and any(each.value == 1 for each in self.scores.overall("reversed_effect")):
            yield "it has a reversed effect"
        for each in self.scores.overall("order_violations"):
            surely = wilson(each.value, each.rows)[0] if each.value and each.rows and not each.baseline else 0
            if surely > most.order_violations + _SLIPS + _rounding(each):
                yield "its dates are out of order"


def _rounding(*scores: Score) -> float:
    """How far these may be from the truth together. One that was rounded has a note that says so."""
    return sum(_ROUNDED_BY for each in scores if each.note)


def _of_preference(saved: list[_Saved]) -> Iterator[str]:
    eligible = [each for each in saved if each.candidate.verdict == "pass" and each.candidate.usable]
    chosen = [each for each in saved if each.candidate.preferred]
    for each in chosen:
        if each.candidate.verdict != "pass" or not each.candidate.usable:
            yield f"candidate {each.name!r} is marked preferred, but does not both pass and count as usable"
    if len(chosen) != min(len(eligible), 1):
        yield f"{len(chosen)} candidates are marked preferred, of {len(eligible)} that pass and are usable"
    for each in chosen:
        better = (rival.name for rival in eligible if rival is not each and _is_surely_ahead(rival, each))
        yield from (f"candidate {each.name!r} is marked preferred, but {name!r} ranks above it" for name in better)


def _is_surely_ahead(rival: _Saved, chosen: _Saved) -> bool:
    """Not every sign of copying is a score, but each is a reason. So a rival with a single reason has none."""
    ours, theirs = (Standing.of(each.scores, [], [], 1) for each in (chosen, rival))
    if len(rival.reasons) > 1 or theirs.sure_copying:
        return False
    means = (
        mean for each in (chosen, rival) for metric in USABLE_MEANS for mean in deciding_means(each.scores, metric)
    )
    return ours.sure_copying > 0 or ours.loss - _COARSER * ours.leeway > theirs.loss + _rounding(*means)
