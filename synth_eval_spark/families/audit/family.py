"""The audit, which runs with either of the families `copies` and `proximity`."""

from collections.abc import Callable, Iterator

from markupsafe import Markup

from synth_eval_spark.config.settings import Settings
from synth_eval_spark.counting.counts import Common
from synth_eval_spark.families.audit.few import reporting
from synth_eval_spark.families.audit.linkage.findings import Exposure
from synth_eval_spark.families.base import Case, Family, Prepared, Review, Scoring, Suspects
from synth_eval_spark.model.metric import Metric
from synth_eval_spark.model.record import Record
from synth_eval_spark.model.roles import HOLDOUT, REAL, TableId
from synth_eval_spark.model.scores import Score, Scores
from synth_eval_spark.values.columns import Profile

Exposures = dict[TableId, Exposure]  # By candidate. It is empty for a real table that is too small.


def _looks_for_a_few(people: int, profile: Profile, settings: Settings) -> bool:
    """Free text, an earlier release or a whole history can pick someone out of however small a table."""
    return people >= reporting.FEWEST_PEOPLE or bool(profile.texts or settings.released or profile.whole_row)


def _is_scored(run: Scoring) -> bool:
    """Asking for `matches` runs the scan on any table, but must not change the verdict."""
    return _looks_for_a_few(run.common.rows[REAL], run.common.profile, run.settings)


class Audit(Family[Exposures]):
    name = "audit"
    subject = "the attack on who was in the table"
    question = "privacy"
    runs_with = ("copies", "proximity")
    options = ("released", "matches")
    needs_whole_rows = True
    scans_last = True
    metrics = (
        Metric(reporting.EXPOSED, "People picked out", is_count=True, listed=False),
        Metric(reporting.SMALLEST, "Smallest leak seen", is_count=True, listed=False),
    )

    def scan(self, run: Prepared, common: Callable[[], Common]) -> Exposures:
        from synth_eval_spark.families.audit.linkage.scan import scan_exposure

        if not (run.settings.matches or _looks_for_a_few(run.tables.real.rows, run.profile, run.settings)):
            return {}
        return scan_exposure(run, common(), run.settings.limits.get(reporting.EXPOSED) or 0)

    def score(self, found: Exposures, table: TableId, run: Scoring) -> Iterator[Score]:
        if table != HOLDOUT:
            yield from reporting.scores(found[table]) if _is_scored(run) else reporting.unmeasured()

    def review(self, found: Exposures, case: Case) -> Review:
        return reporting.review(found[case.table], case) if found and _is_scored(case.run) else Review()

    def suspects(self, found: Exposures, table: TableId, has_failed: bool) -> Iterator[Suspects]:
        return reporting.suspects(found[table], table, has_failed)

    def section(self, record: Record, scores: dict[str, Scores]) -> Markup:
        from synth_eval_spark.families.audit.few.charts import section

        return section(record, scores)

    def in_people(self, record: Record, name: str, scores: Scores) -> Iterator[str]:
        return reporting.in_people(scores, record.people())
