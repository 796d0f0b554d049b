"""Every score of a run, from what the families' scans found."""

from dataclasses import dataclass
from typing import Any, Generic

from synth_eval_spark.families.base import Case, Family, Found, Review, Scoring
from synth_eval_spark.model.roles import HOLDOUT, TableId
from synth_eval_spark.model.scores import Score


@dataclass(frozen=True)
class Scanned(Generic[Found]):
    """A family, with what its scan found."""

    family: Family[Found]
    found: Found

    def score(self, table: TableId, run: Scoring) -> list[Score]:
        scores = list(self.family.score(self.found, table, run))
        undeclared = {score.metric for score in scores} - {metric.name for metric in self.family.metrics}
        assert not undeclared, f"Add {undeclared} to the metrics of the family {self.family.name}."
        return scores

    def review(self, case: Case) -> Review:
        return self.family.review(self.found, case)


def score_holdout(scanned: list[Scanned[Any]], run: Scoring) -> list[Score]:
    """The holdout's scores as if it were a candidate, which are the baselines."""
    return [score for each in scanned for score in each.score(HOLDOUT, run)] if HOLDOUT in run.common.rows else []


def score_candidates(scanned: list[Scanned[Any]], run: Scoring, of_holdout: list[Score]) -> list[Score]:
    """A score that brings no baseline of its own gets the holdout's value."""
    baselines = {score.place: score.value for score in of_holdout}
    candidates = [table for table in run.common.rows if table.role == "synthetic"]
    scores = {table: [score for each in scanned for score in each.score(table, run)] for table in candidates}
    for table, own in scores.items():
        for score in own:
            score.candidate = table.name
            if score.baseline is None:
                score.baseline = baselines.get(score.place)
    compared = [score for each in scanned for score in each.family.compare(scores, run)]
    return [score for own in scores.values() for score in own] + compared
