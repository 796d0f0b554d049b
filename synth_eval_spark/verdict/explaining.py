"""A check's outcome in plain words, with what to do about it."""

from synth_eval_spark.families.base import NO_QUASI_IDENTIFIERS
from synth_eval_spark.families.registry import FAMILY_OF, METRICS
from synth_eval_spark.model.reasons import RETRAIN, Figures, MetricName, Reason, percent, sentence
from synth_eval_spark.model.record import Check
from synth_eval_spark.model.scores import Score
from synth_eval_spark.verdict.checks import left_out


def explained(check: Check, score: Score) -> Reason:
    """For a check that failed, or could not be computed."""
    metric = METRICS[check.metric]
    if own := metric.explain and metric.explain(check, score):
        return own
    name = MetricName(check.metric)
    if check.value is None:
        step = sentence("Give the run what the check on ", name, " needs.")
        if check.note == NO_QUASI_IDENTIFIERS:
            step = sentence("Name the columns that an attacker could know in `quasi_identifiers`.")
        elif check.note == left_out(check.metric):
            step = sentence(f"Add {FAMILY_OF[check.metric].name} to `only`.")
        return Reason(sentence("The check on ", name, f" could not be computed. {check.note}"), step)
    if metric.risk and check.low is not None:
        figures = Figures.at_least(check.metric, check.low, check.limit)
        return Reason(sentence(metric.risk.failure.format(percent(check.value)), figures, "."), RETRAIN)
    side = "below" if metric.higher_is_safer else "above"
    why = f" is {check.value:.3g}, {side} the limit of {check.limit:g}. {check.note or ''}".rstrip()
    return Reason(sentence(name, why), sentence("Change the generator until ", name, " is within its limit."))
