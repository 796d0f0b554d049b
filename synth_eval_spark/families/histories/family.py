"""The family `histories`."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from markupsafe import Markup

from synth_eval_spark.counting.counts import Common
from synth_eval_spark.families.base import Case, Family, Prepared, Review, Scoring
from synth_eval_spark.families.histories.formulas import Found, Measured
from synth_eval_spark.model.metric import Metric
from synth_eval_spark.model.reasons import Loss, percent, rounded
from synth_eval_spark.model.record import Record
from synth_eval_spark.model.roles import HOLDOUT, TableId
from synth_eval_spark.model.scores import Score, Scores

_in_its_section = partial(Metric, listed=False)
_FIXES = {
    "orphan_rate": "Give every row a person: {share} of the rows of {where} have none.",
    "constancy_violations": "Keep {where} the same in all a person's rows: it varies in {share} of people.",
    "length_hellinger": "Give people as many rows as real people have in {where} (off by {value:.2f}).",
    "gap_hellinger": "Space a person's rows as real people's are in {where} (off by {value:.2f}).",
    "transition_distance": "Make {where} follow from a person's row before, as it does in real (off by {value:.2f}).",
    "variety_hellinger": "Give a person as many different values of {where} as real people have (off by {value:.2f}).",
}


class Histories(Family[Found]):
    name = "histories"
    subject = "how each person's rows hang together"
    question = "fidelity"
    needs_person = True
    metrics = (
        _in_its_section("length_hellinger", "Rows for each person"),
        _in_its_section("gap_hellinger", "Gaps between rows"),
        _in_its_section("transition_distance", "From one row to the next"),
        _in_its_section("variety_hellinger", "Different values for each person"),
        _in_its_section("constancy_violations", "Changes in what should not change"),
        _in_its_section("orphan_rate", "Rows without a person"),
    )

    def scan(self, run: Prepared, common: Callable[[], Common]) -> Found:
        from synth_eval_spark.families.histories.scan import scan_histories

        return scan_histories(run.related.histories)

    def score(self, found: Found, table: TableId, run: Scoring) -> Iterator[Score]:
        for score, chance, _ in replace(found, blur=run.blur).measure(table):
            yield score if HOLDOUT in run.common.rows or score.value is None else replace(score, baseline=chance)

    def review(self, found: Found, case: Case) -> Review:
        limits, measured = dict(case.run.settings.usable_limits), list(found.measure(case.table))
        over = [each for each in measured if each.is_lost or _beyond_chance(each) > limits[each.score.metric]]
        worst = {each.score.metric: each for each in sorted(over, key=_beyond_chance)}
        shown = {metric: each._replace(score=case.scores.shown(each.score)) for metric, each in worst.items()}
        fixes = (_fix(shown[metric]) for metric in _FIXES if metric in worst)
        losses = [_loss(shown[metric], _beyond_chance(each), limits[metric]) for metric, each in worst.items()]
        return Review(losses=losses, fixes=list(dict.fromkeys(fixes)))

    def section(self, record: Record, scores: dict[str, Scores]) -> Markup:
        from synth_eval_spark.families.histories.charts import section

        return section(record, scores, self.metrics)


def _beyond_chance(measured: Measured) -> float:
    return (measured.score.value or 0) - measured.chance


def _fix(measured: Measured) -> str:
    if measured.is_lost:
        return "Give people several rows, each with its `order`, as real people have."
    score = measured.score
    where = repr(name) if (name := score.column or score.detail) else "the table"
    return _FIXES[score.metric].format(where=where, value=score.value, share=percent(score.value or 0))


def _loss(shown: Measured, beyond_chance: float, limit: float) -> Loss:
    score = shown.score
    figures = {"where": score.column or score.detail, "share": rounded(score.value or 0)}
    return Loss.over(beyond_chance, limit, score.metric, score.column, has_no_histories=bool(shown.is_lost), **figures)
