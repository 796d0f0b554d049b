"""The family `identity`."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from markupsafe import Markup

from synth_eval_spark.counting.counts import Classes, Common
from synth_eval_spark.families.base import (
    NO_QUASI_IDENTIFIERS,
    Case,
    Family,
    Prepared,
    Review,
    Scoring,
    lacking_quasi_identifiers,
)
from synth_eval_spark.families.identity import formulas
from synth_eval_spark.families.identity.findings import drivers
from synth_eval_spark.model.metric import InGroups, Metric
from synth_eval_spark.model.record import Record
from synth_eval_spark.model.roles import TableId
from synth_eval_spark.model.scores import Score, Scores
from synth_eval_spark.values.generalise import EVERYONE

if TYPE_CHECKING:
    from synth_eval_spark.engine.shuffle.joins import Join

Found = dict[tuple[TableId, int, tuple[str, ...]], Classes]  # By table, subgroup and set of quasi-identifiers.


class Identity(Family[Found]):
    name = "identity"
    subject = "singling people out"
    question = "privacy"
    metrics = (
        Metric("idr_synthetic_to_real", "Singling out, from synthetic to real"),
        Metric("idr_real_to_synthetic", "Singling out, from real to synthetic"),
        Metric(
            "idr",
            "Singling people out",
            in_groups=InGroups("IDR", highest="IDR is highest"),
            headline="IDR",
            charted=True,
            cair="Identity disclosure risk",
        ),
        Metric("real_uniques", "Real uniques"),
        Metric("matched_uniques", "Matched uniques"),
        Metric("replicated_uniques", "Replicated uniques"),
    )

    def extra_join(self, run: Prepared) -> "Join[Found] | None":
        from synth_eval_spark.families.identity.scan import identity_join

        known = run.profile.named(run.settings.quasi_identifiers)
        return identity_join(run.tables, known, run.by, run.settings) if known else None

    def scan(self, run: Prepared, common: Callable[[], Common]) -> Found:
        return dict(common().joined.get(self.name, {}))

    def score(self, found: Found, table: TableId, run: Scoring) -> list[Score]:
        known = tuple(column.name for column in run.known)
        if not known:
            return [Score(metric=metric.name, note=NO_QUASI_IDENTIFIERS) for metric in self.metrics]
        scores = formulas.identity_scores(found[table, EVERYONE, known], run.blur, len(known) == 1)
        for (own, group, subset), classes in found.items():
            if (own, group) == (table, EVERYONE) and subset != known:
                scores.append(replace(formulas.idr(classes, run.blur, len(subset) == 1), detail=", ".join(subset)))
        scores += run.by_subgroup("idr", lambda group: formulas.idr(found[table, group, known], run.blur))
        return run.noting_generalisation(scores)

    def review(self, found: Found, case: Case) -> Review:
        if not case.run.known:
            return lacking_quasi_identifiers(self.metrics)
        limit = case.checks["idr"].limit if "idr" in case.checks else None
        known = [column.name for column in case.run.known]
        details = {"columns": known, "is_generalised": bool(case.run.settings.generalise)}
        return Review(findings=list(drivers(case.scores, known, limit)), details={"idr": details})

    def section(self, record: Record, scores: dict[str, Scores]) -> Markup:
        from synth_eval_spark.families.identity.charts import section

        return section(record, scores)
