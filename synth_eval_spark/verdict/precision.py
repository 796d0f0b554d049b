"""Whether a check that did not fail was precise enough to have seen a leak, and what would make it so."""

from dataclasses import dataclass
from math import ceil

from synth_eval_spark.families.registry import METRICS
from synth_eval_spark.model.policy import POLICY
from synth_eval_spark.model.reasons import Figures, Reason, most_percent, sentence
from synth_eval_spark.model.record import Check
from synth_eval_spark.model.rounding import DOWN, UP, to_digits


@dataclass(frozen=True)
class Sizes:
    real: int
    candidate: int
    holdout: int | None  # None unless one is used.
    queries: int | None  # None for all rows.
    unit: str = "rows"  # Or people, if they have several rows.


def is_about_people(check: Check) -> bool:
    return _not_ruled_out(check) is not None


def _not_ruled_out(check: Check) -> str | None:
    risk = METRICS[check.metric].risk
    return risk.not_ruled_out if risk else None


def _is_of_the_candidate(metric: str) -> bool:
    risk = METRICS[metric].risk
    return risk is not None and risk.share_of == "the candidate's rows"


def _allowed(check: Check) -> float:
    return max(POLICY.precision(check.metric), 2 * check.limit)


def is_precise(check: Check, times: float = 1) -> bool:
    """`times` widens what is allowed. That is a share, so it says nothing of a count."""
    if check.value is None or check.low is None or check.high is None or METRICS[check.metric].is_count:
        return True
    return max(check.high, check.value - check.low) <= times * _allowed(check)


def imprecision(check: Check, sizes: Sizes) -> Reason:
    """For a check that passed, but is not precise."""
    assert check.value is not None and check.low is not None and check.high is not None
    allowed, below = _allowed(check), check.value - check.low
    if check.high <= allowed:
        lack = "it is unclear how much chance alone would give"
    elif leak := _not_ruled_out(check):
        lack = f"{leak.format(most_percent(check.high))} can't be ruled out"
    else:
        whose = "its rows may come from real people" if _is_of_the_candidate(check.metric) else "people may be at risk"
        lack = f"up to {most_percent(check.high)} of {whose}"
    figures = Figures(
        check.metric, f"{to_digits(check.low, 2, DOWN):g} to {to_digits(check.high, 2, UP):g}", check.limit
    )
    # An interval narrows with the root of the rows. At half of what is allowed, an honest candidate has room to vary.
    times = max((max(below, check.high - check.value) / (allowed / 2)) ** 2, 2)
    return Reason(
        sentence(f"There are too few {sizes.unit} to tell: {lack}", figures, "."),
        _more_rows(check.metric, sizes, times),
    )


def _more_rows(metric: str, sizes: Sizes, times: float) -> str:
    risk = METRICS[metric].risk
    is_sampled = risk is None or risk.sampled
    # Without a holdout, a count over every row can only be a share of the candidate's.
    of_candidate = _is_of_the_candidate(metric) or (not is_sampled and sizes.holdout is None)
    asked = sizes.candidate if of_candidate else sizes.holdout or sizes.real
    steps = []
    if sizes.queries and is_sampled:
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
        return f"hold out about {_about(sizes.real / 5)} {sizes.unit}, not {sizes.holdout:,}, then train again"
    if of_candidate:
        return f"generate about {_about(wanted)} {sizes.unit}, not {sizes.candidate:,}"
    if sizes.holdout and wanted <= (sizes.real + sizes.holdout) / 2:
        return f"hold out about {_about(wanted)} {sizes.unit}, not {sizes.holdout:,}, then train again"
    return f"evaluate a real table of about {_about(times * sizes.real)} {sizes.unit}, with a fifth held out"


def _about(count: float) -> str:
    """Rounded up to two digits."""
    return f"{ceil(to_digits(count, 2, UP)):,}"
