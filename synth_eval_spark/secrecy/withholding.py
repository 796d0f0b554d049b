"""Scores as they may be shown: without the figures from which a hidden count would follow."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from math import floor, log10
from typing import Any

from synth_eval_spark.model.chance import wilson
from synth_eval_spark.model.scores import Approximate, Score
from synth_eval_spark.secrecy.blurring import on_the_same_side
from synth_eval_spark.secrecy.suppression import hides_missing, is_small
from synth_eval_spark.values.columns import Profile, Subgroups

ROUNDED = "Rounded, so that the size of this group can't be worked out."
_ZERO = 1e-12  # Anything smaller is left over from floating-point arithmetic.


def withheld(scores: list[Score], profile: Profile, groups: Subgroups | None, total: int) -> list[Score]:
    """`total` is the real table's rows."""
    min_cell = profile.min_rows
    hidden = {groups.labels[group] for group in groups.hidden} if groups else set()
    fewest = _fewest_rows(groups, min_cell) if groups else min_cell
    pairs = _telling_pairs(scores, profile, total, min_cell)

    def shown(score: Score) -> Score:
        if score.group in hidden:
            return _coarse(score, fewest)
        is_few = score.subgroup is not None and is_small(score.rows or 0, min_cell)
        if is_few or (score.column, score.other_column) in pairs:
            return replace(score, rows=None)
        return score

    return list(map(shown, scores))


def beside_the_truth(blurred: list[Score], true: list[Score], limits: Mapping[str, Collection[float]]) -> list[Score]:
    """Mark each score that blurring changed, and keep it on the side of its metric's `limits` that the true one is."""
    exact = {(each.candidate, each.place): each for each in true}

    def shown(score: Score) -> Score:
        own = exact.get((score.candidate, score.place), score)
        if own == score:
            return own  # A wide table's scores are too many to hold twice.
        lines, figures = limits.get(score.metric, ()), dict[str, Any]()
        for name in ("value", "low", "high"):
            if (truth := getattr(own, name)) is not None:
                figures[name] = on_the_same_side(getattr(score, name), truth, lines)
        if figures.get("value") is not None:
            figures["value"] = Approximate(figures["value"])
        return replace(score, **figures)

    return list(map(shown, blurred))


def _telling_pairs(
    scores: list[Score], profile: Profile, total: int, min_cell: int
) -> set[tuple[str | None, str | None]]:
    """The pairs whose `rows` must be hidden.

    It leaves out rows where a number is missing, so it could give away a small count of those.
    """
    numerics = [column for column in profile.columns if column.kind == "numeric" and column.missing_rows]
    missing: dict[str | None, int] = {column.name: column.missing_rows for column in numerics}
    hidden = {column.name for column in numerics if hides_missing(column, min_cell)}

    def tells(pair: tuple[str | None, str | None], complete: int) -> bool:
        first, second = (missing.get(name, 0) for name in pair)
        either = total - complete
        counts = complete, either - first, either - second, first + second - either  # Missing in none, one or both.
        return not hidden.isdisjoint(pair) or any(is_small(count, min_cell) for count in counts)

    real = {(each.column, each.other_column): each.rows or 0 for each in scores if each.metric == "association_real"}
    return {pair for pair, complete in real.items() if tells(pair, complete)}


def _fewest_rows(groups: Subgroups, min_cell: int) -> int:
    """The fewest rows that a reader can tell a hidden subgroup has.

    That is all the hidden rows, less up to `min_cell` each for the rare values and for the missing ones.
    """
    return max(int(groups.real_rows[list(groups.hidden)].sum()) - 2 * min_cell, min_cell)


def _coarse(score: Score, fewest: int) -> Score:
    """Round a hidden subgroup's score.

    Its size could be worked out from the exact value, whose denominator it is, or from the interval's width.
    """
    if score.value is None:
        return replace(score, rows=None, baseline=_nearest(score.baseline))
    low, high = score.low, score.high
    if low is not None and high is not None:
        # Where nothing matched, the interval depends on the size alone, so even its rounded ends could tell two sizes
        # apart. So it is widened to that of the smallest subgroup that this could be.
        low = _around(low if low > 0 else min(low, -wilson(0, fewest / 2)[1]))[0]
        high = _around(max(high, wilson(0, fewest)[1]))[1]
    value, baseline = _nearest(score.value), _nearest(score.baseline)
    note = f"{score.note} {ROUNDED}" if score.note else ROUNDED
    return replace(score, value=value, low=low, high=high, baseline=baseline, rows=None, note=note)


def _nearest(figure: float | None) -> float | None:
    return None if figure is None else min(_around(figure), key=lambda each: abs(each - figure))


def _around(figure: float) -> tuple[float, float]:
    """The round figures at or below and at or above this: 0.01, 0.02, 0.05, 0.1 and so on. A leak stays above 0."""
    if abs(figure) < _ZERO:
        return 0.0, 0.0
    power = floor(log10(abs(figure)))
    ladder = [float(f"{'-' * (figure < 0)}{digit}e{power}") for digit in (0.5, 1, 2, 5, 10)]
    return max(each for each in ladder if each <= figure), min(each for each in ladder if each >= figure)
