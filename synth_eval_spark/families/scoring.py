"""Every score of a run, from what the families' scans found."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Generic

from synth_eval_spark.families.base import Case, Family, Found, Review, Scoring
from synth_eval_spark.model.roles import HOLDOUT, TableId
from synth_eval_spark.model.scores import Score
from synth_eval_spark.secrecy.blurring import Blur
from synth_eval_spark.values.columns import Unmatched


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


@dataclass(frozen=True)
class Scored:
    """The families that scanned one table of each role. A run without `person` has just one of these."""

    run: Scoring
    scanned: list[Scanned[Any]]
    link: str | None = None
    unmatched: dict[TableId, Unmatched] = field(default_factory=dict)  # By candidate, for a table as it was given.

    def _of(self, table: TableId) -> list[Score]:
        scores = [score for each in self.scanned for score in each.score(table, self.run)]
        # A linked table's name tells its table-wide scores from the main table's.
        return [replace(each, detail=self.link) if self.link and not any(each.place[1:]) else each for each in scores]

    @cached_property
    def of_holdout(self) -> list[Score]:
        """The holdout's scores as if it were a candidate, which are the baselines."""
        return self._of(HOLDOUT) if HOLDOUT in self.run.common.rows else []

    @cached_property
    def scores(self) -> list[Score]:
        """The candidates'. One that brings no baseline of its own gets the holdout's value."""
        baselines = {score.place: score.value for score in self.of_holdout}
        scores = {table: self._of(table) for table in self.run.common.rows if table.role == "synthetic"}
        for table, own in scores.items():
            for score in own:
                score.candidate = table.name
                if score.baseline is None:
                    score.baseline = baselines.get(score.place)
        comparing = [] if self.link else self.scanned
        compared = [score for each in comparing for score in each.family.compare(scores, self.run)]
        return [score for own in scores.values() for score in own] + compared

    def blurred(self, blur: Blur) -> list[Score]:
        """The same scores, but for those that would give a small count away."""
        return self.scores if blur == self.run.blur else replace(self, run=replace(self.run, blur=blur)).scores
