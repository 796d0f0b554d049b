"""The family `copies`."""

from collections.abc import Callable, Iterator

from markupsafe import Markup

from synth_eval_spark.config.settings import Settings
from synth_eval_spark.counting.counts import Common
from synth_eval_spark.display.figures import about
from synth_eval_spark.families.base import Case, Family, Prepared, Review, Scoring, Suspects
from synth_eval_spark.families.copies import formulas, signs
from synth_eval_spark.families.copies.exposure import reporting
from synth_eval_spark.families.copies.exposure.findings import Exposure
from synth_eval_spark.model.metric import InGroups, Metric, Risk
from synth_eval_spark.model.record import Record
from synth_eval_spark.model.roles import HOLDOUT, REAL, TableId
from synth_eval_spark.model.scores import Score, Scores
from synth_eval_spark.values.columns import Profile
from synth_eval_spark.values.generalise import EVERYONE

Exposures = dict[TableId, Exposure]  # By candidate. It is empty for a real table that is too small.


def _looks_for_a_few(people: int, profile: Profile, settings: Settings) -> bool:
    """Free text, an earlier release or a whole history can pick someone out of however small a table."""
    return people >= reporting.FEWEST_PEOPLE or bool(profile.texts or settings.released or profile.whole_row)


def _is_scored(run: Scoring) -> bool:
    """Asking for `matches` runs the scan on any table, but must not change the verdict."""
    return _looks_for_a_few(run.common.rows[REAL], run.common.profile, run.settings)


class Copies(Family[Exposures]):
    name = "copies"
    subject = "exact copies and the few people who stand out"
    question = "privacy"
    options = ("released", "matches")
    needs_whole_rows = True
    scans_last = True
    metrics = (
        Metric("exact_match_rate", "Exact match rate"),
        Metric(
            "copy_risk",
            "Exact copies",
            risk=Risk(
                "It copies real people: {} are reproduced exactly, beyond chance",
                not_ruled_out="exact copies of up to {} of real people",
                people="People copied exactly",
                sampled=False,
            ),
            in_groups=InGroups("Exact copies", exposed="copied"),
            headline="Copies",
            charted=True,
        ),
        Metric(
            "unique_copy_risk",
            "Copies of one-of-a-kind people",
            risk=Risk(
                "It copies real people: {} of its rows equal someone who is one of a kind, beyond chance",
                "the candidate's rows",
                sampled=False,
            ),
            charted=True,
        ),
        Metric(
            reporting.EXPOSED,
            "People picked out",
            is_count=True,
            listed=False,
        ),
        Metric(reporting.SMALLEST, "Smallest leak seen", is_count=True, listed=False),
    )

    def scan(self, run: Prepared, common: Callable[[], Common]) -> Exposures:
        """Exact copies need no scan of their own, since the common counts have them."""
        from synth_eval_spark.families.copies.exposure.scan import scan_exposure

        if not (run.settings.matches or _looks_for_a_few(run.tables.real.rows, run.profile, run.settings)):
            return {}
        return scan_exposure(run, common(), run.settings.limits.get(reporting.EXPOSED) or 0)

    def score(self, found: Exposures, table: TableId, run: Scoring) -> Iterator[Score]:
        classes, use_holdout, blur = run.common.whole_rows, run.common.use_holdout, run.blur_of_matches
        yield formulas.exact_match_rate(classes[table, EVERYONE])
        yield formulas.unique_copy_risk(classes[table, EVERYONE])
        if table != HOLDOUT:
            yield formulas.copy_risk(classes[table, EVERYONE], use_holdout, blur)
            yield from run.by_subgroup(
                "copy_risk", lambda group: formulas.copy_risk(classes[table, group], use_holdout, blur)
            )
            yield from reporting.scores(found[table]) if _is_scored(run) else reporting.unmeasured()

    def review(self, found: Exposures, case: Case) -> Review:
        said = reporting.review(found[case.table], case) if found and _is_scored(case.run) else Review()
        signs.add_to(said, case.scores, case.run.common.use_holdout, case.run.unit)
        return said

    def suspects(self, found: Exposures, table: TableId, has_failed: bool) -> Iterator[Suspects]:
        return reporting.suspects(found[table], table, has_failed)

    def section(self, record: Record, scores: dict[str, Scores]) -> Markup:
        from synth_eval_spark.families.copies.exposure.charts import section

        return section(record, scores)

    def in_people(self, record: Record, name: str, scores: Scores) -> Iterator[str]:
        matches, rows = scores.one("exact_match_rate"), record.people(name)
        if matches.value is None:
            return
        count = round(matches.value * rows)
        one, several = ("person", "people") if record.real_people else ("row", "rows")
        found = f"1 synthetic {one} equals" if count == 1 else f"{count:,} synthetic {several} equal"
        if matches.baseline is not None and record.run.holdout == "used":
            usual = about(matches.baseline * rows, rows)
            yield f"{found} a real person; unrelated real people would give about {usual}."
        else:
            yield f"{found} a real person; without a holdout, what chance would give is only estimated."
        yield from reporting.in_people(scores, record.people())
