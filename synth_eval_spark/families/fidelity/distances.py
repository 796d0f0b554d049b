"""How closely each column's distribution is kept."""

import numpy as np

from synth_eval_spark.arrays import Floats, Ints
from synth_eval_spark.counting.counts import Classes
from synth_eval_spark.model.scores import Score
from synth_eval_spark.values.columns import Column


def _shares(cells: Classes) -> tuple[Floats, Floats]:
    return cells.real / cells.real_rows, cells.synthetic / cells.synthetic_rows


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


def column_scores(columns: list[Column], cells: list[Classes], counts: list[Ints]) -> list[Score]:
    rows, scores = cells[0].synthetic_rows, []
    for column, each, count in zip(columns, cells, counts, strict=True):
        values = {"hellinger": hellinger(each), "total_variation": total_variation(each)}
        if column.kind == "numeric":
            values["out_of_range"] = float(count[:, column.cells.outside].sum() / rows)
        else:
            values["categories_lost"] = float(each.count[(each.real > 0) & (each.synthetic == 0)].sum())
        scores += [Score(metric=metric, column=column.name, value=value, rows=rows) for metric, value in values.items()]
    return scores + overall("hellinger", tuple(_STATISTICS), np.array([hellinger(each) for each in cells]), rows)


def subgroup_hellinger(cells: list[Classes]) -> Score:
    rows = cells[0].synthetic_rows
    if not rows:
        return Score(metric="hellinger_mean", rows=0, note="The candidate has no rows in this group.")
    return Score(metric="hellinger_mean", value=float(np.mean([hellinger(each) for each in cells])), rows=rows)


def rule_scores(violations: dict[str, int], rows: int, real_violations: dict[str, int], real_rows: int) -> list[Score]:
    return [
        Score(
            metric="rule_violations",
            detail=rule,
            value=count / rows,
            baseline=real_violations[rule] / real_rows,
            rows=rows,
        )
        for rule, count in violations.items()
    ]
