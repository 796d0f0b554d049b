"""The fix list for whoever made a candidate, most pressing first. Nothing that sampling alone would give is on it."""

from collections.abc import Callable, Iterator
from math import sqrt

import numpy as np

from synth_eval_spark.counting.counts import Common
from synth_eval_spark.families.fidelity.gaps import Gap
from synth_eval_spark.model.chance import wilson
from synth_eval_spark.model.reasons import percent
from synth_eval_spark.model.roles import HOLDOUT, REAL, TableId
from synth_eval_spark.model.scores import APPROXIMATE, Score, Scores
from synth_eval_spark.values.cells import PAIR_VALUES
from synth_eval_spark.values.generalise import EVERYONE

_NAMED = 3
_NOTICEABLE_SHARE = 0.001
_NOTICEABLE_DISTANCE = 0.01
_DEVIATIONS = 4  # Standard errors. It is high because, of many columns and pairs, some stray far by chance.


class _Noise:
    """For each metric, the most that a new sample of real people, of the candidate's size, would plausibly score."""

    def __init__(self, common: Common, table: TableId) -> None:
        self.clustering = common.profile.clustering  # A person's rows are alike, so they count for fewer.
        self.real, self.rows, self.holdout = (
            common.rows.get(each, 0) / self.clustering for each in (REAL, table, HOLDOUT)
        )
        names = (column.name for column in common.profile.columns)
        self.cells = dict(zip(names, common.cells[table, EVERYONE], strict=True))

    def share(self, score: Score) -> float:
        """For a share of rows in cells that are empty in real.

        The holdout shows what chance gives. Without one, each cell is allowed 1 / (eN): the largest expected share of a
        cell that N real rows all missed.
        """
        if self.holdout:
            chance = wilson(score.baseline or 0, self.holdout)[1]
        else:
            sizes = [self.cells[name or ""] for name in (score.column, score.other_column) if name]
            cells = np.prod([min(int(each.count @ (each.real > 0)), PAIR_VALUES) for each in sizes]) if sizes[1:] else 2
            chance = wilson(min(float(cells) / np.e / self.real, 1), self.real)[1]
        return max(wilson(chance, self.rows)[1], chance + _NOTICEABLE_SHARE)

    def categories_lost(self, score: Score) -> float:
        cells = self.cells[score.column or ""]
        expected = float(
            ((1 + self.rows / self.real) ** (-cells.real / self.clustering) * (cells.real > 0)) @ cells.count
        )
        return expected + _DEVIATIONS * sqrt(expected)


def _above_baseline(score: Score) -> float:
    return (score.value or 0) - (score.baseline or 0)


def _beyond(scores: list[Score], noise: Callable[[Score], float]) -> list[Score]:
    """The furthest above its baseline first."""
    return sorted((score for score in scores if (score.value or 0) > noise(score)), key=_above_baseline, reverse=True)


def _name(score: Score) -> str:
    return repr(score.column) if score.other_column is None else f"{score.column!r} with {score.other_column!r}"


def _shares(worst: list[Score], scores: Scores) -> str:
    shown = map(scores.shown, worst[:_NAMED])
    return ", ".join(f"{_name(score)} ({percent(score.value or 0)} of rows)" for score in shown)


def _off_by(gap: Gap, scores: Scores) -> str:
    """Without the figure where the gap's own score may not be exact."""
    own = Score(metric="dpc" if gap.names[1:] else "hellinger", column=gap.names[0], other_column=(*gap.names, None)[1])
    is_exact = APPROXIMATE not in (scores.shown(own).note or "")
    return " with ".join(map(repr, gap.names)) + (f" (off by {gap.value:.2f})" if is_exact else "")


def fix_list(scores: Scores, strays: list[Gap], common: Common, table: TableId) -> Iterator[str]:
    noise = _Noise(common, table)

    def like_real(score: Score) -> float:
        return wilson(wilson(score.baseline, noise.real)[1], noise.rows)[1] if score.baseline else 0.0

    for score in map(scores.shown, _beyond(scores.overall("rule_violations"), like_real)):
        real = percent(score.baseline or 0)
        yield (
            f"Enforce the rule {score.detail!r}: {percent(score.value or 0)} of rows break it, against {real} in real."
        )
    if furthest := sorted((gap for gap in strays if gap.value > _NOTICEABLE_DISTANCE), key=lambda gap: -gap.value):
        parts = (_off_by(gap, scores) for gap in furthest[:_NAMED])
        yield f"Improve the columns and pairs that stray furthest: {', '.join(parts)}."
    if outside := _beyond(scores.overall("out_of_range"), noise.share):
        yield f"Keep values inside the real range in {_shares(outside, scores)}."
    if lost := _beyond(scores.overall("categories_lost"), noise.categories_lost):
        named = ", ".join(f"{_name(each)} ({each.value:.0f})" for each in map(scores.shown, lost[:_NAMED]))
        yield f"Restore the categories lost from {named}, except any too rare to release safely."
    if unseen := _beyond(scores.overall("unseen_combinations"), noise.share):
        yield f"Avoid combinations that real never has in {_shares(unseen, scores)}."
