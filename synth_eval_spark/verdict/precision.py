"""Whether a check that did not fail was precise enough to have seen a leak, and what would make it so."""

from math import ceil
from typing import Any

from synth_eval_spark.families.registry import METRICS
from synth_eval_spark.model.facts import Sizes
from synth_eval_spark.model.policy import Policy
from synth_eval_spark.model.reasons import Reason
from synth_eval_spark.model.record import Check
from synth_eval_spark.model.rounding import UP, to_digits


def _allowed(check: Check, policy: Policy) -> float:
    """How much of its metric's scale an interval may leave open."""
    origin = METRICS[check.metric].origin
    # Twice an area's limit would take in a table in which everyone is copied with some noise.
    return max(policy.precision(check.metric) - origin, (1.5 if origin else 2) * (check.limit - origin))


def is_precise(check: Check, policy: Policy, times: float = 1) -> bool:
    """`times` widens what is allowed. That is a share, so it says nothing of a count."""
    if check.value is None or check.low is None or check.high is None or METRICS[check.metric].is_count:
        return True
    return max(check.high - METRICS[check.metric].origin, check.value - check.low) <= times * _allowed(check, policy)


def imprecision(check: Check, sizes: Sizes, policy: Policy) -> Reason:
    """For a check that passed, but is not precise."""
    value, low, high, allowed = check.value or 0, check.low or 0, check.high or 0, _allowed(check, policy)
    # An interval narrows with the root of the rows. At half of what is allowed, an honest candidate has room to vary.
    times = max((max(value - low, high - value) / (allowed / 2)) ** 2, 2)
    highest = METRICS[check.metric].origin + allowed
    figures = {"low": low, "high": high, "limit": check.limit, "allowed": highest, "unit": sizes.unit}
    return Reason("imprecise", check.metric, figures=figures | _more_rows(check.metric, sizes, times))


def _more_rows(metric: str, sizes: Sizes, times: float) -> dict[str, Any]:
    """The `queries` that would do, or the `table` that should be larger, or both."""
    risk = METRICS[metric].risk
    is_sampled = risk is None or risk.sampled
    # Without a holdout, a count over every row can only be a share of the candidate's.
    of_candidate = bool(risk and risk.share_of == "the candidate's rows") or (not is_sampled and sizes.holdout is None)
    asked = sizes.candidate if of_candidate else sizes.holdout or sizes.real
    needs: dict[str, Any] = {}
    if sizes.queries and is_sampled:
        wanted = times * min(asked, sizes.queries)
        if wanted > sizes.queries and sizes.queries < max(asked, 0 if of_candidate else sizes.real):
            needs["queries"] = _about(wanted) if wanted < asked else "all"
    else:
        wanted = times * asked
    if wanted >= asked:
        table, size, has = _larger_table(of_candidate, sizes, wanted, times)
        needs |= {"table": table, "needs": _about(size), "has": has}
    return needs


def _larger_table(of_candidate: bool, sizes: Sizes, wanted: float, times: float) -> tuple[str, float, int]:
    if of_candidate and sizes.holdout and sizes.holdout < sizes.real / 10 <= sizes.candidate:
        return "holdout", sizes.real / 5, sizes.holdout
    if of_candidate:
        return "synthetic", wanted, sizes.candidate
    if sizes.holdout and wanted <= (sizes.real + sizes.holdout) / 2:
        return "holdout", wanted, sizes.holdout
    return "real", times * sizes.real, sizes.real


def _about(count: float) -> int:
    """Rounded up to two digits."""
    return ceil(to_digits(count, 2, UP))
