"""The family `disclosure`."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from synth_eval_spark.counting.counts import Common
from synth_eval_spark.families.base import (
    NO_QUASI_IDENTIFIERS,
    NO_SENSITIVE,
    Case,
    Family,
    Prepared,
    Review,
    Scoring,
    lacking_quasi_identifiers,
)
from synth_eval_spark.families.disclosure import formulas
from synth_eval_spark.model.metric import Metric
from synth_eval_spark.model.roles import REAL, TableId
from synth_eval_spark.model.scores import Score

if TYPE_CHECKING:
    from synth_eval_spark.engine.shuffle.joins import Join

Found = dict[TableId, formulas.Sums]


class Disclosure(Family[Found]):
    name = "disclosure"
    subject = "what a match would teach"
    question = "privacy"
    metrics = (
        Metric("correct_attribution", "Correct attribution"),
        Metric("certain_attribution", "Certain attribution"),
        Metric("meaningful_idr", "Singling out and learning something", charted=True, cair="Identity disclosure risk"),
    )

    def extra_join(self, run: Prepared) -> "Join[Found] | None":
        from synth_eval_spark.families.disclosure.scan import disclosure_join

        is_possible = run.settings.quasi_identifiers and run.settings.sensitive
        return disclosure_join(run.tables, run.profile, run.settings, run.warn) if is_possible else None

    def scan(self, run: Prepared, common: Callable[[], Common]) -> Found:
        return dict(common().joined.get(self.name, {}))

    def score(self, found: Found, table: TableId, run: Scoring) -> list[Score]:
        if not found:
            why = NO_SENSITIVE if run.known else NO_QUASI_IDENTIFIERS
            return [Score(metric=metric.name, note=why) for metric in self.metrics]
        success = formulas.attacker_success(len(run.known)) if run.settings.attacker_errors else 1
        sensitive, rows = run.common.profile.named(run.settings.sensitive), run.common.rows[REAL]
        return run.noting_generalisation(formulas.disclosure_scores(found[table], sensitive, rows, success, run.blur))

    def review(self, found: Found, case: Case) -> Review:
        return Review() if case.run.known else lacking_quasi_identifiers(self.metrics)
