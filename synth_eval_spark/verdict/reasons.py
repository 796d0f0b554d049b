"""A check's outcome in plain words, with what to do about it. Its figures come last, in brackets, under its name."""

from dataclasses import dataclass

from synth_eval_spark.metric_names import HIGHER_IS_SAFER
from synth_eval_spark.model.record import Check
from synth_eval_spark.model.scores import Score


@dataclass(frozen=True)
class Reason:
    why: str
    next_step: str | None = None


RETRAIN = (
    "Retrain the generator so that it memorises less (fewer epochs, larger leaves, or differential privacy). "
    "Deleting the matching rows is not enough: near copies stay."
)
SPLIT = "Split a holdout off the real table with `synth-eval split` before training, and give it to the run."
# What a failure means, with {} for the share.
_LEAKS = {
    "copy_risk": "It copies real people: {} are reproduced exactly, beyond chance",
    "unique_copy_risk": "It copies real people: {} of its rows equal someone who is one of a kind, beyond chance",
    "near_copy_risk": "It holds near copies: {} of real people have a synthetic near-twin, beyond chance",
    "near_source_risk": "It holds near copies: {} of its rows are a near-twin of one real person, beyond chance",
    "membership_risk": "It shows who was in the real table: an attacker can pick out {} of them, beyond chance",
    "source_risk": "Its rows come from real people: {} sit closer to the real table than chance allows",
    "disguised_copy_risk": "It holds copies in other units or codes: with those undone, {} of real people are found",
}


def percent(share: float) -> str:
    return (
        f"{share:.1%}"
        if abs(share) >= 0.001 or share == 0
        else f"{share:.2%}"
        if abs(share) >= 0.0001
        else "under 0.01%"
    )


def failure(check: Check, score: Score) -> Reason:
    assert check.value is not None
    if check.metric == "idr":
        return _idr_failure(check)
    if check.low is not None and check.metric in (*_LEAKS, "identifier_risk"):
        figures = f"({check.metric} is at least {check.low:.3g}; the limit is {check.limit:g})"
        if check.metric in _LEAKS:
            return Reason(f"{_LEAKS[check.metric].format(percent(check.value))} {figures}.", RETRAIN)
        return Reason(
            f"It holds real identifiers: {percent(check.high or 0)} of those in {score.column!r} appear in its column "
            f"{score.detail!r} {figures}.",
            f"Remove {score.detail!r} from the candidate, or fill it with values that no real person has.",
        )
    side = "below" if check.metric in HIGHER_IS_SAFER else "above"
    why = f"{check.metric} is {check.value:.3g}, {side} the limit of {check.limit:g}. {check.note or ''}".strip()
    return Reason(why, f"Change the generator until {check.metric} is within its limit.")


def _idr_failure(check: Check) -> Reason:
    why = (
        f"People can be singled out by their quasi-identifiers (idr is {check.value:.3g}; the limit is {check.limit:g})"
    )
    if check.baseline is not None and check.baseline > check.limit:
        return Reason(
            f"{why}, but unrelated real people fail too, at {check.baseline:.3g}: the quasi-identifiers are too fine.",
            "Coarsen the quasi-identifiers in the release, or use `generalise` if an attacker would "
            "know them only roughly.",
        )
    return Reason(f"{why}.", "Coarsen or drop a quasi-identifier, and generate the table again.")


def not_computed(check: Check, score: Score) -> Reason:
    if check.metric == "identifier_risk" and score.detail:
        return Reason(
            score.note or "",
            f"Remove {score.detail!r} from the candidate, or fill it with values that no real person has. Only if "
            f"{score.column!r} is a row number that means nothing outside the table, put it in `ignore`.",
        )
    step = f"Give the run what the check on {check.metric} needs."
    if "quasi-identifiers" in (check.note or ""):
        step = "Name the columns that an attacker could know in `quasi_identifiers`."
    return Reason(f"The check on {check.metric} could not be computed. {check.note}", step)
