"""How closely each column's distribution is kept."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from synth_eval_spark.arrays import Floats
from synth_eval_spark.counting.counts import Classes, Common
from synth_eval_spark.families.fidelity import blurred
from synth_eval_spark.families.fidelity.gaps import Gaps, column_gaps, hellinger_by_chance
from synth_eval_spark.model.roles import HOLDOUT, REAL, TableId
from synth_eval_spark.model.scores import Approximate, Score
from synth_eval_spark.secrecy.blurring import EXACT, Blur
from synth_eval_spark.secrecy.guessing import is_guessable
from synth_eval_spark.values.columns import Column
from synth_eval_spark.values.generalise import EVERYONE
from synth_eval_spark.values.parsing import column_key


def _shares(cells: Classes) -> tuple[Floats, Floats]:
    return cells.real / (cells.real @ cells.count), cells.synthetic / (cells.synthetic @ cells.count)


def hellinger(cells: Classes) -> float:
    """0 for equal shares, 1 for no overlap."""
    real, synthetic = _shares(cells)
    return min(float(np.sqrt((np.sqrt(real) - np.sqrt(synthetic)) ** 2 @ cells.count / 2)), 1.0)


def total_variation(cells: Classes) -> float:
    real, synthetic = _shares(cells)
    return min(float(np.abs(real - synthetic) @ cells.count / 2), 1.0)


_STATISTICS = {
    "mean": np.mean,
    "sd": lambda values: np.std(values, ddof=1),
    "median": np.median,
    "iqr": lambda values: np.subtract(*np.percentile(values, [75, 25])),
    "max": np.max,
}


def overall(metric: str, statistics: tuple[str, ...], values: Floats, rows: int) -> list[Score]:
    """One score for each statistic of a metric's values over the columns or pairs."""
    scores = []
    for name in statistics:
        enough = len(values) > (name == "sd")
        value = float(_STATISTICS[name](values)) if enough else None  # type: ignore[operator]
        note = None if enough else "There are too few columns."
        scores.append(Score(metric=f"{metric}_{name}", value=value, rows=rows, note=note))
    return scores


def compared_cells(common: Common, table: TableId, group: int) -> list[Classes]:
    """By column. With `weight` they hold sums of weights, and values past the commonest thousand share one."""
    real, own = common.counts[REAL], common.counts[table]
    if not real.weights:
        return common.cells[table, group]
    return [
        Classes.of_cells(*(each.sum(axis=0) if group == EVERYONE else each[group] for each in pair))
        for pair in zip(real.weighted, own.weighted or own.cells, strict=True)
    ]


def _counted_cells(common: Common, table: TableId) -> list[Classes]:
    """The cells of `compared_cells`, without weights."""
    real, own = common.counts[REAL], common.counts[table]
    if not real.weights:
        return common.cells[table, EVERYONE]
    return [Classes.of_cells(*(each.sum(axis=0) for each in both)) for both in zip(real.cells, own.cells, strict=True)]


@np.errstate(invalid="ignore", divide="ignore")  # Weights that are all 0 give NaN, and so a score without a value.
def column_scores(common: Common, table: TableId, weight: str | None, blur: Blur = EXACT) -> list[Score]:
    columns, counts, rows = common.profile.columns, common.counts[table].cells, common.rows[table]
    compared, counted, scores = list(compared_cells(common, table, EVERYONE)), _counted_cells(common, table), []
    for place, (column, each) in enumerate(zip(columns, common.cells[table, EVERYONE], strict=True)):
        stand_ins = blurred.cells(column, counted[place], compared[place], table == HOLDOUT, blur)
        compared[place] = stand_ins or compared[place]
        values = {"hellinger": hellinger(compared[place]), "total_variation": total_variation(compared[place])}
        if stand_ins:
            values = {metric: Approximate(f"{value:.12g}") for metric, value in values.items()}
        if column.kind == "numeric":
            outside = counts[place][:, column.cells.outside].sum()
            values["out_of_range"] = (blur if blur.has_small_count(column) else EXACT).share(outside, rows)
        else:
            values["categories_lost"] = _categories_lost(each, blur)
        scores += [Score(metric=metric, column=column.name, value=value, rows=rows) for metric, value in values.items()]
    return scores + overall("hellinger", tuple(_STATISTICS), _averaged(columns, compared, weight), rows)


def _categories_lost(cells: Classes, blur: Blur) -> float:
    """Where the rare values have a few people between them, their number would count those. So they are one."""
    lost, is_rare = cells.count * ((cells.real > 0) & (cells.synthetic == 0)), blur.few(cells.real)
    if lost @ is_rare and (cells.count * cells.real) @ is_rare < blur.least:
        return Approximate(lost @ ~is_rare + 1)
    return float(lost.sum())


def _in_the_mean(columns: list[Column], weight: str | None) -> list[int]:
    """The weight's own column is left out, since a candidate of another size needs other weights."""
    key = weight and column_key(weight)
    return [place for place, column in enumerate(columns) if column.key != key]


def _averaged(columns: list[Column], cells: list[Classes], weight: str | None) -> Floats:
    return np.array([hellinger(cells[place]) for place in _in_the_mean(columns, weight)])


@np.errstate(invalid="ignore")
def hellinger_gaps(common: Common, table: TableId, weight: str | None) -> Gaps:
    columns, cells = common.profile.columns, _counted_cells(common, table)
    real, own, effects = common.counts[REAL], common.counts[table], np.ones(2)
    if real.weights:
        effects[0] = real.weights.design_effect(common.rows[REAL])
        effects[1] = own.weights.design_effect(common.rows[table]) if own.weights else 1
    places, chance, at_most = _in_the_mean(columns, weight), [], []
    for place in places:
        repeats = columns[place].rows_for_a_person
        chance.append(hellinger_by_chance(cells[place], *effects * repeats))
        at_most.append(hellinger_by_chance(cells[place], *effects * max(repeats, common.profile.clustering)))
    distances = _averaged(columns, compared_cells(common, table, EVERYONE), weight)
    return column_gaps([columns[place].name for place in places], distances, chance, at_most)


@np.errstate(invalid="ignore")
def subgroup_hellinger(common: Common, table: TableId, group: int, weight: str | None, blur: Blur = EXACT) -> Score:
    rows = common.cells[table, group][0].synthetic_rows
    if not rows:
        return Score(metric="hellinger_mean", rows=0, note="The candidate has no rows in this group.")
    distances = _averaged(common.profile.columns, compared_cells(common, table, group), weight)
    (score,) = overall("hellinger", ("mean",), distances, rows)
    # The group's cells are shown nowhere. If the columns have few between them, they could be guessed all the same.
    free = np.concatenate([np.sort(each[group])[:-1] for each in common.counts[REAL].cells])
    if score.value and blur.few(free).any() and is_guessable(np.r_[free, np.inf]):
        return replace(score, value=blur.rough_root(score.value, common.cells[table, group][0].real_rows))
    return score


@dataclass(frozen=True)
class Rule:
    name: str
    columns: list[Column]  # Those that it names.
    broken: dict[TableId, int]  # Rows.


def rule_scores(rules: list[Rule], table: TableId, rows: dict[TableId, int], blur: Blur = EXACT) -> Iterator[Score]:
    for rule in rules:
        value, usual = (rule.broken[each] / rows[each] for each in (table, REAL))
        others = [each.broken[REAL] for each in rules]
        if blurred.is_telling_rule(rule.broken[REAL], others, rule.columns, rows[REAL], blur):
            is_like_real = abs(value - usual) * min(rows[table], rows[REAL]) < blur.least  # As a copy's count is.
            value = blur.rough_share(value, rows[table]) if is_like_real else value
            usual = blur.rough_share(usual, rows[REAL])
        yield Score(metric="rule_violations", detail=rule.name, value=value, baseline=usual, rows=rows[table])
