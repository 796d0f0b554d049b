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
from synth_eval_spark.model.record import Check, Record
from synth_eval_spark.model.roles import HOLDOUT, REAL, TableId
from synth_eval_spark.model.scores import Score, Scores
from synth_eval_spark.search.neighbours import Lookup, Neighbours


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
        if _has_seen_the_holdout(case.checks):
            said.causes.append(Reason("holdout_seen", "near_copy_risk"))
        copying = (each.name for each in METRICS if each.risk and each.risk.is_copying)
        if near := [score for metric in copying for score in case.scores.overall(metric) if (score.low or 0) > 0]:
            most = max(map(case.scores.shown, near), key=lambda score: score.low or 0)
            figures = {"share": rounded_down(max(most.low or 0, 0))}
            said.signs["copying"] = Reason("nearer_than_chance", most.metric, figures=figures)
        for searched in (REAL, HOLDOUT):
            if nearest := found.nearest.get(Lookup(case.table, searched)):
                said.distances[searched.name] = distances.percentiles(found.queries[case.table], nearest)
        return said

    def section(self, record: Record, scores: dict[str, Scores]) -> Markup:
        from synth_eval_spark.families.proximity.charts import section

        return section(record, scores)


def _has_seen_the_holdout(checks: dict[str, Check]) -> bool:
    """Whether near copies were found that the membership attack missed.

    Both are shares of real people, but only the attack is measured against the holdout. So it misses them if the
    holdout's people were copied too.
    """
    near, membership = checks.get("near_copy_risk"), checks.get("membership_risk")
    if not (near and membership and (near.outcome, membership.outcome) == ("fail", "pass")):
        return False
    return (near.low or 0) > (membership.high or 0)
