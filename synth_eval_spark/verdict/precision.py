"""Whether a check that did not fail was precise enough to have seen a leak, and what would make it so."""

from dataclasses import dataclass
from math import ceil, floor, log10

from synth_eval_spark.model.record import Check
from synth_eval_spark.verdict.reasons import Reason, percent

# The most that a passing check may leave open. A tenth is what a holdout of a thousand people can rule out.
_OF_PEOPLE = 0.1
# Intervals for other risks are wider by nature, since chance alone gives them a rate of 80% or more.
_OTHERWISE = 0.5
_ABOUT_PEOPLE = {
    "copy_risk": "exact copies of up to {} of real people",
    "membership_risk": "an attack that picks out up to {} of real people",
    "near_copy_risk": "near copies of up to {} of real people",
}
_OF_THE_CANDIDATE = ("source_risk", "near_source_risk", "unique_copy_risk")


@dataclass(frozen=True)
class Sizes:
    real: int
    candidate: int
    holdout: int | None  # None unless one is used.
    queries: int | None  # None for all rows.


def is_about_people(check: Check) -> bool:
    return check.metric in _ABOUT_PEOPLE


def imprecision(check: Check, sizes: Sizes) -> Reason | None:
    if check.outcome != "pass" or check.value is None or check.low is None or check.high is None:
        return None
    allowed = max(_OF_PEOPLE if is_about_people(check) else _OTHERWISE, 2 * check.limit)
    below = check.value - check.low
    if check.high <= allowed and below <= allowed:
        return None
    if check.high <= allowed:
        lack = "it is unclear how much chance alone would give"
    elif is_about_people(check):
        lack = f"{_ABOUT_PEOPLE[check.metric].format(percent(check.high))} can't be ruled out"
    else:
        whose = "its rows may come from real people" if check.metric in _OF_THE_CANDIDATE else "people may be at risk"
        lack = f"up to {percent(check.high)} of {whose}"
    figures = f"({check.metric} is {check.low:.2g} to {check.high:.2g}; the limit is {check.limit:g})"
    # An interval narrows with the root of the rows. At half of what is allowed, an honest candidate has room to vary.
    times = max((max(below, check.high - check.value) / (allowed / 2)) ** 2, 2)
    return Reason(f"There are too few rows to tell: {lack} {figures}.", _more_rows(check.metric, sizes, times))


def _more_rows(metric: str, sizes: Sizes, times: float) -> str:
    of_candidate = metric in _OF_THE_CANDIDATE or (metric == "copy_risk" and sizes.holdout is None)
    asked = sizes.candidate if of_candidate else sizes.holdout or sizes.real
    steps = []
    if sizes.queries and metric not in ("copy_risk", "unique_copy_risk"):
        wanted = times * min(asked, sizes.queries)
        if wanted > sizes.queries and sizes.queries < max(asked, 0 if of_candidate else sizes.real):
            steps.append(f"raise `queries` to {_about(wanted)}" if wanted < asked else "set `queries` to all")
    else:
        wanted = times * asked
    if wanted >= asked:
        steps.append(_larger_table(of_candidate, sizes, wanted, times))
    advice = ", and ".join(steps)
    return f"{advice[0].upper()}{advice[1:]}."


def _larger_table(of_candidate: bool, sizes: Sizes, wanted: float, times: float) -> str:
    if of_candidate and sizes.holdout and sizes.holdout < sizes.real / 10 <= sizes.candidate:
        return f"hold out about {_about(sizes.real / 5)} rows, not {sizes.holdout:,}, then train again"
    if of_candidate:
        return f"generate about {_about(wanted)} rows, not {sizes.candidate:,}"
    if sizes.holdout and wanted <= (sizes.real + sizes.holdout) / 2:
        return f"hold out about {_about(wanted)} rows, not {sizes.holdout:,}, then train again"
    return f"evaluate a real table of about {_about(times * sizes.real)} rows, with a fifth held out"


def _about(count: float) -> str:
    """Rounded up to two digits."""
    step = 10 ** max(floor(log10(count)) - 1, 0)
    return f"{ceil(count / step) * step:,}"
