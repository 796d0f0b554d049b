"""The audit, which runs with either of the families `copies` and `proximity`."""

from collections.abc import Callable, Iterator, Mapping

from markupsafe import Markup

from synth_eval_spark.counting.counts import Common
from synth_eval_spark.families.audit import reviewing, scoring
from synth_eval_spark.families.audit.cause.reporting import COLUMN_EXPOSURE, leak
from synth_eval_spark.families.audit.curve import AUC, TPR
from synth_eval_spark.families.audit.epsilon import EPSILON
from synth_eval_spark.families.audit.few import filtering, listing, reporting
from synth_eval_spark.families.audit.found import Audited
from synth_eval_spark.families.base import Case, Family, Prepared, Review, Scoring, Suspects
from synth_eval_spark.model.metric import InGroups, Metric
from synth_eval_spark.model.record import Record
from synth_eval_spark.model.roles import HOLDOUT, REAL, TableId
from synth_eval_spark.model.scores import Score, Scores


def _is_scored(run: Scoring) -> bool:
    """Asking for `matches` runs the scan on any table, but must not change the verdict."""
    return reporting.looks_for_a_few(run.common.rows[REAL], run.common.profile, run.settings)


class Audit(Family[Audited]):
    name = "audit"
    subject = "the attack on who was in the table"
    question = "privacy"
    runs_with = ("copies", "proximity")
    options = ("released", "matches", "epsilon", "delta_dp")
    needs_whole_rows = True
    scans_last = True
    metrics = (
        Metric(
            TPR,
            "People named at 1% false alarms",
            not_ruled_out="an attack that names {} of real people at 1% false alarms",
            in_groups=InGroups("Named at 1% false alarms", exposed="named by the attack"),
            headline="Named",
            charted=True,
            listed=False,
        ),
        Metric(
            AUC,
            "Telling real people from outsiders",
            origin=0.5,
            not_ruled_out="an attack that ranks a real person above an outsider {} of the time",
            charted=True,
            listed=False,
        ),
        Metric(scoring.SINGLE, "People named by one kind of sign", listed=False),
        Metric(COLUMN_EXPOSURE, "What the attack rests on", listed=False),
        Metric(EPSILON, "Least ε of differential privacy", listed=False),
        Metric(reporting.EXPOSED, "People picked out", is_count=True, listed=False),
        Metric(reporting.SMALLEST, "Smallest leak seen", is_count=True, listed=False),
    )

    def scan(self, run: Prepared, common: Callable[[], Common]) -> Audited:
        from synth_eval_spark.families.audit.scan import scan_audit

        return scan_audit(run, common())

    def score(self, found: Audited, table: TableId, run: Scoring) -> Iterator[Score]:
        if table == HOLDOUT:
            return
        attack, people = found.attacks.get(table), run.common.rows[REAL]
        yield from scoring.scores(attack, table.name, run)
        exposed, *others = reporting.scores(found.exposures[table]) if _is_scored(run) else reporting.unmeasured()
        yield scoring.stronger(exposed, scoring.surest(attack, people), people) if attack else exposed
        yield from others

    def review(self, found: Audited, case: Case) -> Review:
        exposure = found.exposures[case.table] if _is_scored(case.run) else None
        said = reporting.review(exposure, case) if exposure else Review()
        if attack := found.attacks.get(case.table):
            reviewing.add_attack(said, attack, case)
            reviewing.add_surest(said, attack, exposure, case)
            said.remarks += filtering.looks_filtered(attack)
        reviewing.add_claim(said, case)
        said.causes += leak(attack, exposure)
        return said

    def suspects(self, found: Audited, table: TableId, failed: Mapping[str, float]) -> Iterator[Suspects]:
        return listing.suspects(found.exposures[table], table, failed)

    def section(self, record: Record, scores: dict[str, Scores]) -> Markup:
        from synth_eval_spark.families.audit import charts
        from synth_eval_spark.families.audit.few import charts as of_the_few

        return charts.section(record, scores) + of_the_few.section(record, scores)

    def in_people(self, record: Record, name: str, scores: Scores) -> Iterator[str]:
        yield from reviewing.in_people(record, name, scores)
        if scoring.is_by_the_attacker(exposed := scores.one(reporting.EXPOSED)):
            yield reviewing.surest_in_people(exposed)
        else:
            yield from reporting.in_people(scores, record.people())
