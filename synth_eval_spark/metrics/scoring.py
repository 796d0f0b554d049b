"""Every score of a run. A new metric on an existing summary is a function, and a line in its family here."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from synth_eval_spark.config.settings import Settings
from synth_eval_spark.families.copies import formulas as copies
from synth_eval_spark.families.disclosure import formulas as disclosure
from synth_eval_spark.families.fidelity import distances as fidelity
from synth_eval_spark.families.fidelity import pairs
from synth_eval_spark.families.fidelity.comparison import comparison_scores
from synth_eval_spark.families.identifiers import formulas as identifiers
from synth_eval_spark.families.identity import formulas as identity
from synth_eval_spark.families.proximity import attacks
from synth_eval_spark.families.proximity import distances as proximity
from synth_eval_spark.families.proximity.attacks import KNOWLEDGE
from synth_eval_spark.metric_names import FAMILIES
from synth_eval_spark.metrics.summaries import Summaries
from synth_eval_spark.model.chance import unmeasured_risk
from synth_eval_spark.model.scores import Score
from synth_eval_spark.search.neighbours import Lookup, Neighbours
from synth_eval_spark.values.generalise import EVERYONE

_NO_QUASI_IDENTIFIERS = "No quasi-identifiers were given."
_NO_SENSITIVE = "No sensitive columns were given."


@dataclass(frozen=True)
class Scorer:
    """Each family's method scores one table against real. The holdout's scores are the candidates' baselines."""

    summaries: Summaries
    settings: Settings
    use_holdout: bool

    def scores(self, candidates: dict[str, int]) -> list[Score]:
        baselines = {score.place: score.value for score in self.of_holdout}
        scores = {name: self._table(table) for name, table in candidates.items()}
        for name, own in scores.items():
            for score in own:
                score.candidate = name
                if score.baseline is None:
                    score.baseline = baselines.get(score.place)
        rows = {name: self.summaries.rows[table] for name, table in candidates.items()}
        tests = comparison_scores(scores, rows) if "fidelity" in self.settings.only else []
        return [score for own in scores.values() for score in own] + tests

    @cached_property
    def of_holdout(self) -> list[Score]:
        """The holdout, scored as if it were a candidate."""
        return [] if self.summaries.holdout is None else self._table(self.summaries.holdout)

    def _table(self, table: int) -> list[Score]:
        scores = [
            score for family in FAMILIES if family in self.settings.only for score in getattr(self, family)(table)
        ]
        # The verdict needs these whichever families were asked for.
        overlap = self.summaries.overlap.items()
        scores += [identifiers.identifier_overlap(name, values) for (own, name), values in overlap if own == table]
        for column in identifiers.sought(self.summaries.profile):
            sightings = self.summaries.sightings.get((table, column.name), [])
            ratio = self.summaries.rows[table] / self.summaries.rows[0]
            scores += identifiers.identifier_risk(column, sightings, self.use_holdout, ratio)
        return scores

    def fidelity(self, table: int) -> Iterator[Score]:
        found, columns = self.summaries, self.summaries.profile.columns
        yield from fidelity.column_scores(columns, found.cells[table, EVERYONE], found.counts[table].cells)
        yield from pairs.pair_scores(columns, self._real_pairs, found.counts[0], found.counts[table], found.rows[table])
        if found.violations:
            yield from fidelity.rule_scores(
                found.violations[table], found.rows[table], found.violations[0], found.rows[0]
            )
        yield from self._by_subgroup(
            "hellinger_mean", lambda group: fidelity.subgroup_hellinger(found.cells[table, group])
        )

    def identity(self, table: int) -> Iterator[Score]:
        known = tuple(column.name for column in self.summaries.profile.named(self.settings.quasi_identifiers))
        if not known:
            yield from (Score(metric=metric, note=_NO_QUASI_IDENTIFIERS) for metric in FAMILIES["identity"])
            return
        classes = self.summaries.identity
        scores = identity.identity_scores(classes[table, EVERYONE, known])
        for (own, group, subset), each in classes.items():
            if (own, group) == (table, EVERYONE) and subset != known:
                scores.append(replace(identity.idr(each), detail=", ".join(subset)))
        scores += self._by_subgroup("idr", lambda group: identity.idr(classes[table, group, known]))
        yield from self._noting_generalisation(scores)

    def copies(self, table: int) -> Iterator[Score]:
        classes = self.summaries.copies
        yield copies.exact_match_rate(classes[table, EVERYONE])
        yield copies.unique_copy_risk(classes[table, EVERYONE])
        if table != self.summaries.holdout:
            yield copies.copy_risk(classes[table, EVERYONE], self.use_holdout)
            yield from self._by_subgroup(
                "copy_risk", lambda group: copies.copy_risk(classes[table, group], self.use_holdout)
            )

    def proximity(self, table: int) -> Iterator[Score]:
        queries, nearest = self._neighbours.queries, self._neighbours.nearest
        yield from proximity.distance_scores(queries[table], nearest[Lookup(table, 0)])
        weighted = (nearest.get(Lookup(0, searched, weighted=True)) for searched in (table, 0))
        yield proximity.epsilon_identifiability(queries[0], *weighted)
        yield from self._attributes(table)
        yield proximity.near_source_risk(queries[table], nearest[Lookup(table, 0)], queries[0], nearest[Lookup(0, 0)])
        if Lookup(0, table) in nearest:
            yield self._near_copies(table)
        if table != self.summaries.holdout:
            yield from self._source(table)
            yield from self._disguised(table)
            yield from attacks.membership_scores(*self._targets(table), self.settings.membership_thresholds)
            yield from self._by_subgroup(
                "membership_risk", lambda group: attacks.membership_risk(*self._targets(table, group))[0]
            )

    def disclosure(self, table: int) -> Iterator[Score]:
        settings, profile = self.settings, self.summaries.profile
        if table not in self.summaries.disclosure:
            why = _NO_SENSITIVE if settings.quasi_identifiers else _NO_QUASI_IDENTIFIERS
            yield from (Score(metric=metric, note=why) for metric in FAMILIES["disclosure"])
            return
        success = (
            disclosure.attacker_success(len(profile.named(settings.quasi_identifiers)))
            if settings.attacker_errors
            else 1
        )
        sums, sensitive = self.summaries.disclosure[table], profile.named(settings.sensitive)
        yield from self._noting_generalisation(
            disclosure.disclosure_scores(sums, sensitive, self.summaries.rows[0], success)
        )

    @cached_property
    def _real_pairs(self) -> pairs.Associations:
        return pairs.associations(self.summaries.profile.columns, self.summaries.counts[0])

    @property
    def _neighbours(self) -> Neighbours:
        assert self.summaries.neighbours is not None
        return self.summaries.neighbours

    @property
    def _control(self) -> int | None:
        """The holdout, if it can stand for chance."""
        return self.summaries.holdout if self.use_holdout else None

    def _source(self, table: int) -> list[Score]:
        if self._control is None:
            return [
                Score(metric="dcr_share", note=attacks.NO_HOLDOUT),
                unmeasured_risk("source_risk", attacks.NO_HOLDOUT),
            ]
        rows, nearest = self.summaries.rows, self._neighbours.nearest
        searches = nearest[Lookup(table, 0)], nearest[Lookup(table, self._control)]
        return proximity.source_scores(
            self._neighbours.queries[table], *searches, rows[0] / (rows[0] + rows[self._control])
        )

    def _near_copies(self, table: int, aligned: bool = False) -> Score:
        nearest, rows = self._neighbours.nearest, self.summaries.rows
        searches = nearest[Lookup(0, table, aligned=aligned)], nearest[Lookup(0, 0)]
        return proximity.near_copy_risk(self._neighbours.queries[0], *searches, rows[table] / rows[0])

    def _disguised(self, table: int) -> Iterator[Score]:
        """Two attacks again, on a candidate whose units and codes have been undone. Most need no such undoing."""
        if Lookup(0, table, aligned=True) in self._neighbours.nearest:
            yield replace(self._near_copies(table, aligned=True), metric="disguised_copy_risk", detail="near copies")
            if self._control is not None:
                risk, _ = attacks.membership_risk(*self._targets(table, aligned=True))
                yield replace(risk, metric="disguised_copy_risk", detail="membership")

    def _targets(
        self, table: int, group: int | None = None, aligned: bool = False
    ) -> tuple[attacks.Targets, attacks.Targets | None]:
        def of(asked: int) -> attacks.Targets:
            return attacks.Targets.of(
                self._neighbours.queries[asked], self._neighbours.nearest[Lookup(asked, table, aligned=aligned)], group
            )

        return of(0), None if self._control is None else of(self._control)

    def _attributes(self, table: int) -> Iterator[Score]:
        if not self.settings.sensitive:
            yield from (
                Score(metric=metric, note=_NO_SENSITIVE)
                for metric in FAMILIES["proximity"]
                if metric.startswith("attribute")
            )
        for secret in self.summaries.profile.named(self.settings.sensitive):
            for knowledge in KNOWLEDGE:
                lookup = Lookup(0, table, secret=secret.name, knowledge=knowledge)
                real = self._neighbours.guesses.get(lookup)
                control = (
                    None
                    if self._control is None
                    else self._neighbours.guesses.get(replace(lookup, asked=self._control))
                )
                for score in (*attacks.attribute_scores(real), attacks.attribute_risk(real, control)):
                    yield replace(score, column=secret.name, detail=knowledge)

    def _by_subgroup(self, metric: str, score: Callable[[int], Score]) -> Iterator[Score]:
        groups, least = self.summaries.subgroups, max(self.settings.min_cell, self.summaries.profile.min_rows)
        for group, label in enumerate(groups.labels if groups else ()):
            if groups and groups.real_rows[group]:
                too_few = Score(metric=metric, note=f"These groups have fewer than {least} real rows in all.")
                found = score(group) if groups.real_rows[group] >= least else too_few
                yield replace(found, subgroup=label)

    def _noting_generalisation(self, scores: list[Score]) -> list[Score]:
        rules = ((name, self.settings.generalisation(name)) for name in self.settings.quasi_identifiers)
        known = "; ".join(f"{name} {rule}" for name, rule in rules if rule)
        return (
            [replace(score, note=score.note or f"The attacker knows {known}.") for score in scores] if known else scores
        )
