"""All that is said of each candidate."""

from collections.abc import Iterator
from dataclasses import dataclass

from synth_eval_spark.config.settings import Settings
from synth_eval_spark.counting.foreign import Foreign, foreign
from synth_eval_spark.families.fidelity.fixes import fix_list
from synth_eval_spark.families.proximity.distances import percentiles
from synth_eval_spark.metrics.summaries import Summaries
from synth_eval_spark.model.record import Candidate, Check, HoldoutUse
from synth_eval_spark.model.scores import Score, Scores
from synth_eval_spark.search.neighbours import Lookup
from synth_eval_spark.values.columns import Unmatched
from synth_eval_spark.verdict import blindness
from synth_eval_spark.verdict.checks import Limit, allowing_for, applies, check, deciding_score, limits
from synth_eval_spark.verdict.decision import Tested, decide, preferred
from synth_eval_spark.verdict.findings import drivers, exposed
from synth_eval_spark.verdict.precision import Sizes
from synth_eval_spark.verdict.reasons import Reason


@dataclass(frozen=True)
class Judge:
    summaries: Summaries
    unmatched: dict[int, Unmatched]
    holdout: HoldoutUse
    of_holdout: Scores  # The holdout's, in a candidate's place.
    settings: Settings
    hidden: dict[int, list[Reason]]  # By candidate: the filters and masks on it, and on what it is compared with.

    def verdicts(
        self, scores: list[Score], shown: list[Score], tables: dict[str, int]
    ) -> tuple[dict[str, Candidate], list[Check]]:
        applied = limits(self.settings, self.holdout == "used")
        known = [column.name for column in self.summaries.profile.named(self.settings.quasi_identifiers)]
        own = {name: Scores(scores, name, shown) for name in tables}
        candidates, checks = {}, []
        for name, table in tables.items():
            sizes = self._sizes(table)
            tested = [self._test(name, own[name], limit, sizes) for limit in applied if applies(limit, own[name])]
            strange = foreign(self.summaries, table)
            doubts = self._blindness(table, own[name], strange)
            candidate = decide(tested, own[name], doubts, sizes, self.holdout, self.settings, strange.twice)
            candidate.findings = [*drivers(own[name], known, applied), *exposed(own[name], self.settings.by, applied)]
            candidate.fixes = list(fix_list(own[name], self.summaries, table))
            candidate.distances = self._distances(table)
            candidates[name] = candidate
            checks += [each.check for each in tested]
        if best := preferred(candidates, own, applied):
            candidates[best].preferred = True
        return candidates, checks

    def _sizes(self, table: int) -> Sizes:
        rows, queries = self.summaries.rows, self.settings.queries
        return Sizes(
            rows[0], rows[table], rows[-1] if self.holdout == "used" else None, None if queries == "all" else queries
        )

    def _test(self, name: str, scores: Scores, limit: Limit, sizes: Sizes) -> Tested:
        if sizes.holdout:
            limit = allowing_for(self.of_holdout, limit, sizes.candidate / sizes.holdout)
        score = deciding_score(scores, limit, self.settings)
        return Tested(check(name, score, limit), limit, score)

    def _blindness(self, table: int, scores: Scores, strange: Foreign) -> Iterator[Reason]:
        yield from self.hidden[table]
        yield from blindness.unsettled_keys(self.summaries.profile)
        yield from blindness.foreign_values(strange)
        yield from blindness.unchecked_columns(self.unmatched[table])
        if self.holdout == "used":
            yield from blindness.shadowed_holdout(self.of_holdout)
        # The paper's rule, which drops the checks for copies, is to be applied alone.
        if self.settings.limits.get("copy_risk", 0) is not None and scores.one("exact_match_rate").value != 1:
            yield from blindness.same_associations(scores)

    def _distances(self, table: int) -> dict[str, list[float]]:
        found = self.summaries.neighbours
        searched = {"real": Lookup(table, 0), "holdout": Lookup(table, self.summaries.holdout or -1)}
        return {
            name: percentiles(found.queries[table], found.nearest[lookup])
            for name, lookup in searched.items()
            if found and lookup in found.nearest
        }
