"""Which searches each proximity score is made from."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import inf

from synth_eval_spark.families.base import NO_SENSITIVE, Scoring
from synth_eval_spark.families.proximity import attacks, distances
from synth_eval_spark.families.proximity.declarations import ATTRIBUTE
from synth_eval_spark.model.chance import unmeasured_risk
from synth_eval_spark.model.roles import HOLDOUT, REAL, TableId
from synth_eval_spark.model.scores import Score
from synth_eval_spark.search.neighbours import Lookup, Neighbours
from synth_eval_spark.secrecy.blurring import EXACT


@dataclass(frozen=True)
class Scorer:
    found: Neighbours
    table: TableId
    run: Scoring

    def scores(self) -> Iterator[Score]:
        table, queries, nearest = self.table, self.found.queries, self.found.nearest
        to_real, within_real = nearest[Lookup(table, REAL)], nearest[Lookup(REAL, REAL)]
        yield from distances.distance_scores(queries[table], to_real)
        weighted = (nearest.get(Lookup(REAL, searched, weighted=True)) for searched in (table, REAL))
        yield distances.epsilon_identifiability(queries[REAL], *weighted)
        yield from self._attributes()
        yield distances.near_source_risk(queries[table], to_real, queries[REAL], within_real)
        if Lookup(REAL, table) in nearest:
            yield self._near_copies()
        if table != HOLDOUT:
            yield from self._source()
            yield from self._disguised()
            *scores, risk = attacks.membership_scores(*self._targets(), self.run.settings.membership_thresholds)
            yield from (*scores, self._strongest(risk))
            yield from self.run.by_subgroup("membership_risk", self._membership)

    @property
    def _use_holdout(self) -> bool:
        return self.run.common.use_holdout

    def _source(self) -> list[Score]:
        if not self._use_holdout:
            why = attacks.NO_HOLDOUT
            return [Score(metric="dcr_share", note=why), unmeasured_risk("source_risk", why)]
        rows, nearest = self.run.common.rows, self.found.nearest
        searches = nearest[Lookup(self.table, REAL)], nearest[Lookup(self.table, HOLDOUT)]
        chance = rows[REAL] / (rows[REAL] + rows[HOLDOUT])
        return distances.source_scores(self.found.queries[self.table], *searches, chance)

    def _near_copies(self, aligned: bool = False) -> Score:
        rows, nearest = self.run.common.rows, self.found.nearest
        searches = nearest[Lookup(REAL, self.table, aligned=aligned)], nearest[Lookup(REAL, REAL)]
        return distances.near_copy_risk(self.found.queries[REAL], *searches, rows[self.table] / rows[REAL])

    def _membership(self, group: int | None = None, aligned: bool = False) -> Score:
        risk, _ = attacks.membership_risk(*self._targets(group, aligned))
        return risk if aligned else self._strongest(risk, group)

    def _strongest(self, on_all_columns: Score, group: int | None = None) -> Score:
        """Of people with several rows, the attacker also tries the parts of a history that a disguise leaves alone."""
        risks = [on_all_columns]
        for view in self.run.common.profile.views if self._use_holdout else ():
            risk, _ = attacks.membership_risk(*self._targets(group, view=view))
            risks.append(replace(risk, note=f"{risk.note} The attacker compares {view}."))
        return max(risks, key=lambda each: -inf if each.low is None else each.low)

    def _disguised(self) -> Iterator[Score]:
        """The near-copy and membership attacks again, with the candidate's units and codes mapped onto real's.

        There is no score for a candidate that needed no mapping.
        """
        if Lookup(REAL, self.table, aligned=True) in self.found.nearest:
            yield replace(self._near_copies(aligned=True), metric="disguised_copy_risk", detail="near copies")
            if self._use_holdout:
                yield replace(self._membership(aligned=True), metric="disguised_copy_risk", detail="membership")

    def _targets(
        self, group: int | None = None, aligned: bool = False, view: str | None = None
    ) -> tuple[attacks.Targets, attacks.Targets | None]:
        def of(asked: TableId) -> attacks.Targets:
            nearest = self.found.nearest[Lookup(asked, self.table, aligned=aligned, view=view)]
            return attacks.Targets.of(self.found.queries[asked], nearest, group, self.run.blur_of_matches)

        return of(REAL), of(HOLDOUT) if self._use_holdout else None

    def _attributes(self) -> Iterator[Score]:
        secrets, guesses = self.run.common.profile.named(self.run.settings.sensitive), self.found.guesses
        if not secrets:
            yield from (Score(metric=metric.name, note=NO_SENSITIVE) for metric in ATTRIBUTE)
        for secret in secrets:
            blur = self.run.blur if self.run.blur.has_small_count(secret) else EXACT
            for knowledge in attacks.KNOWLEDGE:
                lookup = Lookup(REAL, self.table, secret=secret.name, knowledge=knowledge)
                real, holdout = guesses.get(lookup), guesses.get(replace(lookup, asked=HOLDOUT))
                for score in (*attacks.attribute_scores(real, blur), attacks.attribute_risk(real, holdout, blur)):
                    yield replace(score, column=secret.name, detail=knowledge)
