"""Scores as they may be shown: without the figures from which a hidden count would follow."""

from dataclasses import replace

from synth_eval_spark.results import Score
from synth_eval_spark.summaries import Summaries


def withheld(scores: list[Score], summaries: Summaries, min_cell: int) -> list[Score]:
    groups = summaries.subgroups
    hidden = {groups.labels[group] for group in groups.hidden} if groups else set()
    return [
        replace(score, rows=None)
        if score.subgroup is not None and (score.subgroup in hidden or 0 < (score.rows or 0) < min_cell)
        else score
        for score in scores
    ]
