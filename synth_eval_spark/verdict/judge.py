"""All that is said of each candidate."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from synth_eval_spark.counting.out_of_domain import OutOfDomain, out_of_domain
from synth_eval_spark.families.base import Case, Review, Scoring
from synth_eval_spark.families.registry import PRIVACY_FIRST
from synth_eval_spark.families.scoring import Scored
from synth_eval_spark.model.reasons import Reason
from synth_eval_spark.model.record import Candidate, Check
from synth_eval_spark.model.roles import HOLDOUT, REAL, TableId
from synth_eval_spark.model.scores import Score, Scores
from synth_eval_spark.verdict import blindness, groups
from synth_eval_spark.verdict.advice import Standing, preferred
from synth_eval_spark.verdict.checks import Limit, allowing_for, applies, check, deciding_score, has_backups, limits
from synth_eval_spark.verdict.decision import Tested, decide
from synth_eval_spark.verdict.precision import Sizes


@dataclass(frozen=True)
class Judge:
    parts: list[Scored]  # The last has a row for each person.
    hidden: dict[TableId, list[Reason]]  # By candidate: what keeps the run from seeing it, or real, whole.

    @property
    def run(self) -> Scoring:
        return self.parts[-1].run

    @cached_property
    def of_holdout(self) -> Scores:
        """The holdout's, in a candidate's place."""
        return Scores([score for part in self.parts for score in part.of_holdout], "")

    def verdicts(self, shown: list[Score]) -> tuple[dict[str, Candidate], list[Check]]:
        """`shown` are the scores as they may be quoted."""
        scores = [score for part in self.parts for score in part.scores]
        common, settings = self.run.common, self.run.settings
        applied = limits(settings, common.use_holdout)
        candidates, standings, checks = {}, {}, []
        for table in self.hidden:
            own, sizes = Scores(scores, table.name, shown), self._sizes(table)
            strange = [(part, out_of_domain(part.run.common, table)) for part in self.parts if part.unmatched]
            tested = [self._test(table.name, own, limit, sizes) for limit in applied if applies(limit, own)]
            reviews = [Review(doubts=list(self._blindness(table, strange))), *self._reviews(table, own, tested, shown)]
            unmatchable = max(found.twice for _, found in strange)
            candidate = decide(tested, own, reviews, sizes, common.holdout, settings, unmatchable)
            candidate.people = sizes.candidate if settings.person else None
            for review in reviews:
                candidate.findings += review.findings
                candidate.fixes += review.fixes
                candidate.distances |= review.distances
                candidate.ranking |= review.ranking
            candidate.findings += groups.findings(own, settings.by, applied)
            if candidate.verdict == "pass" and candidate.usable:
                standings[table.name] = Standing.of(own, reviews, applied, sizes.real)
            candidates[table.name] = candidate
            checks += [each.shown for each in tested]
        if best := preferred(standings):
            candidates[best].preferred = True
        return candidates, checks

    def _sizes(self, table: TableId) -> Sizes:
        rows, queries = self.run.common.rows, self.run.settings.queries
        holdout = rows[HOLDOUT] if self.run.common.use_holdout else None
        return Sizes(rows[REAL], rows[table], holdout, None if queries == "all" else queries, self.run.unit)

    def _test(self, name: str, scores: Scores, limit: Limit, sizes: Sizes) -> Tested:
        if sizes.holdout:
            limit = allowing_for(self.of_holdout, limit, sizes.candidate / sizes.holdout)
        score = deciding_score(scores, limit, self.run.settings)
        return Tested(check(name, score, limit), limit, scores.shown(score))

    def _blindness(self, table: TableId, strange: list[tuple[Scored, OutOfDomain]]) -> Iterator[Reason]:
        yield from self.hidden[table]
        for part, found in strange:
            yield from blindness.unsettled_keys(part.run.common.profile)
            yield from blindness.out_of_domain_values(found)
            yield from blindness.unchecked_columns(part.unmatched[table])

    def _reviews(self, table: TableId, scores: Scores, tested: list[Tested], shown: list[Score]) -> list[Review]:
        checks = {each.check.metric: each.check for each in tested}
        reviews = []
        for part in self.parts:
            own = scores if part is self.parts[-1] else Scores(part.scores, table.name, shown)
            case = Case(table, own, self.of_holdout, checks, has_backups(self.run.settings), part.run)
            reviews += [(PRIVACY_FIRST.index(each.family), each.review(case)) for each in part.scanned]
        return [review for _, review in sorted(reviews, key=lambda each: each[0])]
