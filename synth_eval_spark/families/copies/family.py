"""The family `copies`."""

from collections.abc import Callable, Iterator

from synth_eval_spark.counting.counts import Common
from synth_eval_spark.display.figures import about
from synth_eval_spark.families.base import Case, Family, Prepared, Review, Scoring
from synth_eval_spark.families.copies import formulas, signs
from synth_eval_spark.model.metric import Backup, InGroups, Metric, Required, Risk
from synth_eval_spark.model.record import Record
from synth_eval_spark.model.roles import HOLDOUT, TableId
from synth_eval_spark.model.scores import Score, Scores
from synth_eval_spark.values.generalise import EVERYONE

_CHECK = Required(0.01, carries_backups=True)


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
            with_holdout=_CHECK,
            without_holdout=_CHECK,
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
            with_holdout=Backup("copy_risk"),  # Without a holdout, `copy_risk` is this same score.
            risk=Risk(
                "It copies real people: {} of its rows equal someone who is one of a kind, beyond chance",
                "the candidate's rows",
                sampled=False,
            ),
            charted=True,
        ),
    )

    def scan(self, run: Prepared, common: Callable[[], Common]) -> None:
        """The common counts have all that it needs."""

    def score(self, found: None, table: TableId, run: Scoring) -> Iterator[Score]:
        classes, use_holdout = run.common.whole_rows, run.common.use_holdout
        yield formulas.exact_match_rate(classes[table, EVERYONE])
        yield formulas.unique_copy_risk(classes[table, EVERYONE])
        if table != HOLDOUT:
            yield formulas.copy_risk(classes[table, EVERYONE], use_holdout)
            yield from run.by_subgroup(
                "copy_risk", lambda group: formulas.copy_risk(classes[table, group], use_holdout)
            )

    def review(self, found: None, case: Case) -> Review:
        return signs.review(case.scores, case.run.common.use_holdout)

    def in_people(self, record: Record, name: str, scores: Scores) -> Iterator[str]:
        matches, rows = scores.one("exact_match_rate"), record.rows("synthetic", name)
        if matches.value is None:
            return
        count = round(matches.value * rows)
        found = "1 synthetic row equals" if count == 1 else f"{count:,} synthetic rows equal"
        if matches.baseline is not None and record.run.holdout == "used":
            yield f"{found} a real person; unrelated real people would give about {about(matches.baseline * rows)}."
        else:
            yield f"{found} a real person; without a holdout, what chance would give is only estimated."
