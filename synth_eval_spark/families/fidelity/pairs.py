"""How closely the association between each pair of columns is kept."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, product
from typing import Any

import numpy as np

from synth_eval_spark.arrays import Flags, Floats
from synth_eval_spark.counting.counts import Counts
from synth_eval_spark.counting.moments import LevelSums, Moments
from synth_eval_spark.counting.pair_tables import Contingency
from synth_eval_spark.families.fidelity.distances import overall
from synth_eval_spark.model.roles import REAL, TableId
from synth_eval_spark.model.scores import Score
from synth_eval_spark.values.columns import Column

_ROUNDING = 1e-12  # A spread this small beside its sum of squares is only rounding.


@dataclass(frozen=True)
class Associations:
    """Matrices over the evaluated columns."""

    value: Floats
    rows: Floats
    constant: Flags


def cramers_v(table: Contingency) -> float:
    return float(np.sqrt(table.chi_square / (table.rows * (table.levels - 1)))) if table.levels > 1 else 0.0


def _spread(moments: Moments) -> Floats:
    """Sums of squares about the mean."""
    spread = moments.squares - moments.sums**2 / np.maximum(moments.rows, 1)
    return np.where(spread <= _ROUNDING * moments.squares, 0.0, spread)


def pearson(moments: Moments) -> tuple[Floats, Flags]:
    """Pearson's r for every pair of numerics, and whether one of the two is constant."""
    spread = np.sqrt(_spread(moments))
    scale = spread * spread.T
    together = moments.products - moments.sums * moments.sums.T / np.maximum(moments.rows, 1)
    return np.clip(np.divide(together, scale, out=np.zeros_like(scale), where=scale != 0), -1, 1), scale == 0


def correlation_ratio(levels: LevelSums, moments: Moments) -> tuple[Floats, Flags]:
    """η of one categorical with every numeric, and whether one of the two is constant."""
    mean = levels.sums.sum(axis=0) / np.maximum(levels.rows.sum(axis=0), 1)
    between = (levels.rows * (levels.sums / np.maximum(levels.rows, 1) - mean) ** 2).sum(axis=0)
    total = _spread(moments).diagonal()
    constant = (total == 0) | ((levels.rows > 0).sum(axis=0) < 2)
    return np.sqrt(np.minimum(np.divide(between, total, out=np.zeros_like(between), where=~constant), 1)), constant


@np.errstate(all="ignore")  # An overflow gives NaN, which becomes a score without a value.
def associations(columns: list[Column], counts: Counts) -> Associations:
    shape = len(columns), len(columns)
    found = Associations(np.zeros(shape), np.zeros(shape), np.zeros(shape, bool))
    numerics = [place for place, column in enumerate(columns) if column.kind == "numeric"]

    def put(first: Any, second: Any, *parts: Any) -> None:
        for matrix, part in zip((found.value, found.constant, found.rows), parts, strict=True):
            matrix[first, second] = matrix[second, first] = part

    for (i, j), table in counts.pairs.items():
        put(i, j, cramers_v(table), table.levels < 2, table.rows)
    if counts.moments:
        put(*np.ix_(numerics, numerics), *pearson(counts.moments), counts.moments.rows)
        for place, levels in counts.levels.items():
            put(place, numerics, *correlation_ratio(levels, counts.moments), levels.rows.sum(axis=0))
    return found


def pair_scores(
    columns: list[Column], real: Associations, real_counts: Counts, counts: Counts, rows: int
) -> list[Score]:
    own, scores = associations(columns, counts), []
    gaps = np.abs(real.value - own.value)
    for i, j in combinations(range(len(columns)), 2):
        score = partial(Score, column=columns[i].name, other_column=columns[j].name, rows=int(own.rows[i, j]))
        real_note, own_note = _note(real.constant[i, j], "real"), _note(own.constant[i, j], "the candidate")
        scores += [
            score(metric="association_real", value=float(real.value[i, j]), rows=int(real.rows[i, j]), note=real_note),
            score(metric="association_synthetic", value=float(own.value[i, j]), note=own_note),
            score(metric="dpc", value=float(gaps[i, j]), note=own_note or real_note),
        ]
        if table := counts.pairs.get((i, j)):
            scores += [
                score(metric="chi_square_difference", value=abs(real_counts.pairs[i, j].chi_square - table.chi_square)),
                score(metric="unseen_combinations", value=table.unseen_rows / table.rows),
            ]
    return scores + overall("dpc", ("mean", "sd", "max"), gaps[np.triu_indices(len(columns), 1)], rows)


def _note(constant: bool, table: str) -> str | None:
    return f"One of the two is constant in {table}, so the association there is taken as 0." if constant else None


@dataclass(frozen=True)
class Across:
    """The pairs of a person's column and a linked table's, over that table's rows."""

    link: str
    columns: list[Column]  # The person's come first.
    own: int  # How many those are.
    counts: dict[TableId, Counts]

    def scores(self, table: TableId, rows: dict[TableId, int]) -> Iterator[Score]:
        real, own = (associations(self.columns, self.counts[each]) for each in (REAL, table))
        gaps = np.abs(real.value - own.value)
        for i, j in product(range(self.own), range(self.own, len(self.columns))):
            score = partial(Score, column=self.columns[i].name, other_column=self.columns[j].name, rows=rows[table])
            real_note, own_note = _note(real.constant[i, j], "real"), _note(own.constant[i, j], "the candidate")
            yield score(metric="association_real", value=float(real.value[i, j]), rows=rows[REAL], note=real_note)
            yield score(metric="association_synthetic", value=float(own.value[i, j]), note=own_note)
            yield score(metric="dpc", value=float(gaps[i, j]), note=own_note or real_note)
        for each in overall("dpc", ("mean", "sd", "max"), gaps[: self.own, self.own :].ravel(), rows[table]):
            yield replace(each, detail=f"{self.link} with the person")
