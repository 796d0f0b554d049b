"""A check's outcome in plain words, with what to do about it."""

from dataclasses import dataclass

from synth_eval_spark.families import HIGHER_IS_SAFER
from synth_eval_spark.results import Check


@dataclass(frozen=True)
class Reason:
    why: str
    next_step: str | None = None


_RETRAIN = (
    "Retrain the generator so that it memorises less (fewer epochs, larger leaves, or differential privacy). "
    "Deleting the matching rows is not enough: near copies stay."
)
# What a failure means, with {} for the share of people.
_LEAKS = {
    "copy_risk": "It copies real people: {} are reproduced exactly, beyond chance",
    "near_copy_risk": "It holds near copies: {} of real people have a synthetic near-twin, beyond chance",
    "membership_risk": "It shows who was in the real table: an attacker can pick out {} of them, beyond chance",
    "source_risk": "Its rows come from real people: {} sit closer to the real table than chance allows",
}


def percent(share: float) -> str:
    return (
        f"{share:.1%}"
        if abs(share) >= 0.001 or share == 0
        else f"{share:.2%}"
        if abs(share) >= 0.0001
        else "under 0.01%"
    )


def failure(check: Check) -> Reason:
    assert check.value is not None
    if check.metric in _LEAKS:
        leak = _LEAKS[check.metric].format(percent(check.value))
        return Reason(f"{leak} ({check.metric} is at least {check.low:.3g}; the limit is {check.limit:g}).", _RETRAIN)
    if check.metric == "idr":
        return _idr_failure(check)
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
    return Reason(f"{why}.", "Coarsen or drop the quasi-identifier that matters most, and generate the table again.")


def not_computed(check: Check) -> Reason:
    step = f"Give the run what {check.metric} needs, or drop that check in `limits` if your policy does without it."
    if "quasi-identifiers" in (check.note or ""):
        step = "Name the columns that an attacker could know in `quasi_identifiers`."
    return Reason(f"The {check.metric} check could not be computed. {check.note}", step)


def passed(check: Check) -> Reason:
    if check.high is None:
        return Reason(f"{check.metric} is {check.value:.3g}, within the limit of {check.limit:g}.")
    unexcluded = f"up to {percent(check.high)} of people" if check.high > 0 else "nothing above 0"
    return Reason(f"{check.metric} is not shown to be above {check.limit:g}; {unexcluded} could not be ruled out.")
