"""The family `copies`."""

from collections.abc import Callable, Iterator

from synth_eval_spark.counting.counts import Common
from synth_eval_spark.display.figures import about
from synth_eval_spark.families.base import Case, Family, Prepared, Review, Scoring
from synth_eval_spark.families.copies import formulas, signs
from synth_eval_spark.model.metric import InGroups, Metric, Risk
from synth_eval_spark.model.record import Record
from synth_eval_spark.model.roles import HOLDOUT, TableId
from synth_eval_spark.model.scores import Score, Scores
from synth_eval_spark.values.generalise import EVERYONE


class Copies(Family[None]):
    name = "copies"
    subject = "exact copies"
    question = "privacy"
    needs_whole_rows = True
    metrics = (
        Metric("exact_match_rate", "Exact match rate"),
        Metric(
            "copy_risk",
            "Exact copies",
            risk=Risk(
                "It copies real people: {} are reproduced exactly, beyond chance",
                people="People copied exactly",
                sampled=False,
            ),
            not_ruled_out="exact copies of {} of real people",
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
    )

    def scan(self, run: Prepared, common: Callable[[], Common]) -> None:
        """The common counts have the exact copies."""

    def score(self, found: None, table: TableId, run: Scoring) -> Iterator[Score]:
        classes, use_holdout, blur = run.common.whole_rows, run.common.use_holdout, run.blur_of_matches
        yield formulas.exact_match_rate(classes[table, EVERYONE])
        yield formulas.unique_copy_risk(classes[table, EVERYONE])
        if table != HOLDOUT:
            yield formulas.copy_risk(classes[table, EVERYONE], use_holdout, blur)
            yield from run.by_subgroup(
                "copy_risk", lambda group: formulas.copy_risk(classes[table, group], use_holdout, blur)
            )

    def review(self, found: None, case: Case) -> Review:
        said = Review()
        signs.add_to(said, case.scores, case.run.common.use_holdout, case.run.unit)
        return said

    def in_people(self, record: Record, name: str, scores: Scores) -> Iterator[str]:
        matches, rows = scores.one("exact_match_rate"), record.people(name)
        is_said = any(reason.code == "exact_matches" for reason in record.candidates[name].reason_records)
        if matches.value is None or is_said:
            return
        count = round(matches.value * rows)
        one, several = ("person", "people") if record.real_people else ("row", "rows")
        found = f"1 synthetic {one} equals" if count == 1 else f"{count:,} synthetic {several} equal"
        if matches.baseline is not None and record.run.holdout == "used":
            usual = about(matches.baseline * rows, rows)
            yield f"{found} a real person; unrelated real people would give about {usual}."
        else:
            yield f"{found} a real person; without a holdout, what chance would give is only estimated."
