"""An estimate as it may be shown, where the exact one would give a few people away.

An estimate is withheld where:

- its level or group has under `min_cell` people, in real or the candidate;
- under `min_cell` of a level's real people have a yes-or-no outcome, or lack it. A rate keeps an interval that any such
  count would fit;
- all but a few rows have one amount as the outcome, or one value of a numeric predictor.

It is rounded, to half of its standard error or more, where its rows are within a few of a sum or difference of earlier
analyses' rows with the same outcome. So is a mean or rate whose rows are within a few of what the distributions count,
or whose outcome is an amount with a few rare values.
"""

from dataclasses import dataclass
from math import ceil, floor, sqrt

from synth_eval_spark.families.utility.analyses.estimates import Estimate, Fitted, Term
from synth_eval_spark.families.utility.analyses.overlaps import Guard
from synth_eval_spark.model.chance import wilson
from synth_eval_spark.model.rounding import DOWN, UP, to_digits
from synth_eval_spark.secrecy.blurring import round_step, to_step

_Z = 1.96
_ALIKE = "All but a few real people here have the same outcome, or the same value of a predictor."


@dataclass(frozen=True)
class NoEstimate:
    """Why there is no estimate. A rate may still be known to lie between two figures."""

    note: str
    low: float | None = None
    high: float | None = None


def shown(fitted: Fitted, term: Term, guard: Guard, step: float | None) -> Estimate | NoEstimate:
    """Rounded to the `step`, if there is one."""
    estimate = fitted.estimate(term)
    if isinstance(estimate, str):
        return NoEstimate(estimate)
    if not guard.rare.isdisjoint(term.rests_on):
        return _rare(fitted, term, estimate)
    if not guard.alike.isdisjoint(term.rests_on):
        return NoEstimate(_ALIKE)
    return _rounded(estimate, step, _is_a_rate(fitted)) if step else estimate


def in_a_candidate(fitted: Fitted, real: Guard) -> Guard:
    """A copy's rate is real's. So one that is rare in both is withheld, as is any coefficient that real's is."""
    return Guard(rare=real.rare & fitted.rare if _is_a_rate(fitted) else real.rare, alike=real.alike)


def step_for(fitted: Fitted, term: Term, guard: Guard) -> float | None:
    """So coarse that one person, or a few, would seldom change the estimate. None if it may be exact.

    A model's coefficients all rest on each other.
    """
    is_near = term.rests_on[0] in guard.near if fitted.design.model == "mean" else bool(guard.near)
    if not is_near or isinstance(estimate := fitted.estimate(term), str):
        return None
    assert fitted.fit.sums
    people = min(int(fitted.fit.sums.people[place]) for place in term.rests_on)
    least = estimate.error * max(0.5, fitted.least / sqrt(people))
    if _is_a_rate(fitted):
        least = min(max(least, 2 * fitted.least / people), 0.5)
    return round_step(least) if least else None


def _is_a_rate(fitted: Fitted) -> bool:
    return fitted.design.model == "mean" and bool(fitted.fit.sums and not fitted.fit.sums.amounts)


def _rare(fitted: Fitted, term: Term, estimate: Estimate) -> NoEstimate:
    note = f"Too few people in {fitted.whose}, under {fitted.least}, have the outcome here, or too few lack it."
    if not _is_a_rate(fitted) or fitted.design.is_weighted or fitted.design.is_clustered:
        return NoEstimate(note)
    assert fitted.fit.sums
    rows = int(fitted.fit.sums.people[term.rests_on[0]])
    most = min(to_digits(wilson(min(fitted.least / rows, 1), rows, _Z)[1], 1, UP), 1)
    return NoEstimate(note, 0, most) if estimate.value < 0.5 else NoEstimate(note, to_digits(1 - most, 6, DOWN), 1)


def _rounded(estimate: Estimate, step: float, is_a_rate: bool) -> Estimate:
    value = to_step(estimate.value, step)
    if is_a_rate and 0 < estimate.value < 1:  # Some is not none, and most is not all.
        value = to_step(min(max(value, step / 2), 1 - step / 2), step / 2)
    low, high = (to_step(way(end / step) * step, step) for way, end in ((floor, estimate.low), (ceil, estimate.high)))
    return Estimate(value, estimate.error, min(low, value), max(high, value))
