"""The family `proximity`."""

from collections.abc import Callable, Iterator

from markupsafe import Markup

from synth_eval_spark.counting.counts import Common
from synth_eval_spark.families.base import Case, Family, Prepared, Review, Scoring
from synth_eval_spark.families.proximity import distances
from synth_eval_spark.families.proximity.declarations import METRICS
from synth_eval_spark.families.proximity.scoring import Scorer
from synth_eval_spark.model.policy import POLICY
from synth_eval_spark.model.reasons import Reason, rounded_down
from synth_eval_spark.model.record import Record
from synth_eval_spark.model.roles import HOLDOUT, REAL, TableId
from synth_eval_spark.model.scores import Score, Scores
from synth_eval_spark.search.neighbours import Lookup, Neighbours

_SIGNS = ("membership_risk", "source_risk", "near_copy_risk", "disguised_copy_risk")


class Proximity(Family[Neighbours]):
    name = "proximity"
    subject = "near copies and the attacks that use them"
    question = "privacy"
    scans_last = True
    metrics = METRICS

    def scan(self, run: Prepared, common: Callable[[], Common]) -> Neighbours:
        from synth_eval_spark.families.proximity.scan import scan_proximity

        return scan_proximity(run, common())

    def plan(self, run: Prepared) -> list[str]:
        from synth_eval_spark.families.proximity.scan import describe

        return describe(run)

    def score(self, found: Neighbours, table: TableId, run: Scoring) -> Iterator[Score]:
        return Scorer(found, table, run).scores()

    def review(self, found: Neighbours, case: Case) -> Review:
        said = Review()
        is_too_near = case.of_holdout.surely("near_source_risk") > POLICY.thresholds.holdout_near_copies
        if case.run.common.use_holdout and is_too_near:
            said.doubts.append(Reason("holdout_too_near", "near_source_risk"))
        if _has_seen_the_holdout(case):
            said.causes.append(Reason("holdout_seen", "near_copy_risk"))
        said.signs |= _signs(case.scores)
        for searched in (REAL, HOLDOUT):
            if nearest := found.nearest.get(Lookup(case.table, searched)):
                said.distances[searched.name] = distances.percentiles(found.queries[case.table], nearest)
        return said

    def section(self, record: Record, scores: dict[str, Scores]) -> Markup:
        from synth_eval_spark.families.proximity.charts import section

        return section(record, scores)


def _signs(scores: Scores) -> dict[str, Reason]:
    """The attack by distance divides by a small number, so its score is not quoted as a share of people."""
    risks = [each for metric in _SIGNS for each in scores.overall(metric) if (each.low or 0) > 0]
    near_copies = [each for each in risks if each.metric == "near_copy_risk" or each.detail == "near copies"]
    quoted = map(scores.shown, near_copies or [each for each in risks if each.metric == "source_risk"])
    if not risks:
        return {}
    most = max(quoted, key=lambda score: score.low or 0, default=Score(metric=risks[0].metric))
    figures = {"share": rounded_down(max(most.low or 0, 0))}
    return {"copying" if near_copies else "tilt": Reason("nearer_than_chance", most.metric, figures=figures)}


def _has_seen_the_holdout(case: Case) -> bool:
    """Whether near copies were found that the attacks on membership missed.

    Only those attacks are measured against the holdout. So they miss them if the holdout's people were copied too.
    """
    near, by_distance = case.checks.get("near_copy_risk"), case.scores.one("membership_risk")
    if not near or near.outcome != "fail" or by_distance.low is None or by_distance.high is None:
        return False
    most = max(by_distance.high, case.scores.surely("membership_tpr"))
    return by_distance.low <= near.limit and (near.low or 0) > most
