"""All that is said of each candidate."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from synth_eval_spark.counting.foreign import Foreign, foreign
from synth_eval_spark.families.base import Case, Review, Scoring
from synth_eval_spark.families.registry import PRIVACY_FIRST
from synth_eval_spark.families.scoring import Scanned
from synth_eval_spark.model.reasons import Reason
from synth_eval_spark.model.record import Candidate, Check
from synth_eval_spark.model.roles import HOLDOUT, REAL, TableId
from synth_eval_spark.model.scores import Score, Scores
from synth_eval_spark.values.columns import Unmatched
from synth_eval_spark.verdict import blindness, groups
from synth_eval_spark.verdict.advice import Standing, preferred
from synth_eval_spark.verdict.checks import Limit, allowing_for, applies, check, deciding_score, has_backups, limits
from synth_eval_spark.verdict.decision import Tested, decide
from synth_eval_spark.verdict.precision import Sizes


@dataclass(frozen=True)
class Judge:
    run: Scoring
    scanned: list[Scanned[Any]]
    of_holdout: Scores  # The holdout's, in a candidate's place.
    unmatched: dict[TableId, Unmatched]  # By candidate.
    hidden: dict[TableId, list[Reason]]  # By candidate: the filters and masks on it, and on what it is compared with.

    def verdicts(self, scores: list[Score], shown: list[Score]) -> tuple[dict[str, Candidate], list[Check]]:
        """`shown` are the same scores as they may be quoted."""
        common, settings = self.run.common, self.run.settings
        applied = limits(settings, common.use_holdout)
        candidates, standings, checks = {}, {}, []
        for table in self.unmatched:
            own, sizes, strange = Scores(scores, table.name, shown), self._sizes(table), foreign(common, table)
            tested = [self._test(table.name, own, limit, sizes) for limit in applied if applies(limit, own)]
            reviews = [Review(doubts=list(self._blindness(table, strange))), *self._reviews(table, own, tested)]
            candidate = decide(tested, own, reviews, sizes, common.holdout, settings, strange.twice)
            for review in reviews:
                candidate.findings += review.findings
                candidate.fixes += review.fixes
                candidate.distances |= review.distances
                candidate.ranking |= review.ranking
            candidate.findings += groups.findings(own, settings.by, applied)
            if candidate.verdict == "pass" and candidate.usable:
                standings[table.name] = Standing.of(own, reviews, applied, sizes.real, settings)
            candidates[table.name] = candidate
            checks += [each.check for each in tested]
        if best := preferred(standings):
            candidates[best].preferred = True
        return candidates, checks

    def _sizes(self, table: TableId) -> Sizes:
        rows, queries = self.run.common.rows, self.run.settings.queries
        holdout = rows[HOLDOUT] if self.run.common.use_holdout else None
        return Sizes(rows[REAL], rows[table], holdout, None if queries == "all" else queries)

    def _test(self, name: str, scores: Scores, limit: Limit, sizes: Sizes) -> Tested:
        if sizes.holdout:
            limit = allowing_for(self.of_holdout, limit, sizes.candidate / sizes.holdout)
        score = deciding_score(scores, limit, self.run.settings)
        return Tested(check(name, score, limit), limit, score)

    def _blindness(self, table: TableId, strange: Foreign) -> Iterator[Reason]:
        yield from self.hidden[table]
        yield from blindness.unsettled_keys(self.run.common.profile)
        yield from blindness.foreign_values(strange)
        yield from blindness.unchecked_columns(self.unmatched[table])

    def _reviews(self, table: TableId, scores: Scores, tested: list[Tested]) -> list[Review]:
        checks = {each.check.metric: each.check for each in tested}
        case = Case(table, scores, self.of_holdout, checks, has_backups(self.run.settings), self.run)
        return [each.review(case) for each in sorted(self.scanned, key=lambda each: PRIVACY_FIRST.index(each.family))]
