"""How closely the association between each pair of columns is kept."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, product
from typing import Any

import numpy as np

from synth_eval_spark.arrays import Flags, Floats, Ints
from synth_eval_spark.counting.counts import Counts
from synth_eval_spark.counting.moments import LevelSums, Moments
from synth_eval_spark.counting.pair_tables import Contingency, Pair
from synth_eval_spark.families.fidelity.blurred import telling_pairs
from synth_eval_spark.families.fidelity.distances import overall
from synth_eval_spark.families.fidelity.gaps import Gaps, Links, link_gaps
from synth_eval_spark.model.roles import HOLDOUT, REAL, TableId
from synth_eval_spark.model.scores import Approximate, Score
from synth_eval_spark.secrecy.blurring import EXACT, Blur
from synth_eval_spark.values.columns import Column

_ROUNDING = 1e-12  # A spread this small beside its sum of squares is only rounding.


@dataclass(frozen=True)
class Associations:
    """Matrices over the evaluated columns."""

    value: Floats
    rows: Floats
    constant: Flags
    fewer: Floats  # As in `Links`.
    more: Floats
    sparseness: Floats

    def links(self, first: Ints, second: Ints) -> Links:
        # A link that is missing since its column is empty is not thereby unsure.
        rows = np.where(self.constant, self.rows.max(), self.rows)
        return Links(*(each[first, second] for each in (self.value, rows, self.fewer, self.more, self.sparseness)))

    def rough(self, pairs: Flags, blur: Blur) -> "Associations":
        value, pairs = self.value.copy(), pairs & np.isfinite(self.value)
        value[pairs] = [blur.rough_root(each, self.rows.max()) for each in value[pairs]]
        return replace(self, value=value)

    def chi_square(self, i: int, j: int) -> float:
        """From Cramér's V."""
        return float(self.value[i, j] ** 2 * self.rows[i, j] * self.fewer[i, j])


ByTable = dict[TableId, Associations]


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
    found = Associations(np.zeros(shape), np.zeros(shape), np.zeros(shape, bool), *np.zeros((3, *shape)))
    numerics = [place for place, column in enumerate(columns) if column.kind == "numeric"]

    matrices = found.value, found.constant, found.rows, found.fewer, found.more, found.sparseness

    def put(first: Any, second: Any, *parts: Any) -> None:
        for matrix, part in zip(matrices, parts, strict=True):
            matrix[first, second] = matrix[second, first] = part

    for (i, j), table in counts.pairs.items():
        put(
            i,
            j,
            cramers_v(table),
            table.levels < 2,
            table.rows,
            table.levels - 1,
            table.most_levels - 1,
            table.sparseness,
        )
    if counts.moments:
        put(*np.ix_(numerics, numerics), *pearson(counts.moments), counts.moments.rows, 1, 0, 0)
        for place, levels in counts.levels.items():
            free = np.maximum((levels.rows > 0).sum(axis=0) - 1, 0)
            put(place, numerics, *correlation_ratio(levels, counts.moments), levels.rows.sum(axis=0), 1, free, 0)
    return found


def pair_gaps(
    columns: list[Column], pairs: Iterable[Pair], real: Associations, own: Associations, clustering: float
) -> Gaps:
    first, second = np.array(list(pairs), np.int64).reshape(-1, 2).T
    names: list[tuple[str, ...]] = [(columns[i].name, columns[j].name) for i, j in zip(first, second, strict=True)]
    repeats = np.array([column.rows_for_a_person for column in columns], np.float64)
    both = np.minimum(repeats[first], repeats[second])
    return link_gaps(names, real.links(first, second), own.links(first, second), both, clustering)


@dataclass(frozen=True)
class Compared:
    """The associations of real and of another table, as they may be shown."""

    columns: list[Column]
    real: Associations
    own: Associations
    is_rough: Flags  # The pairs in which either is rounded.

    @classmethod
    def of(
        cls, columns: list[Column], counts: dict[TableId, Counts], links: ByTable, table: TableId, blur: Blur
    ) -> "Compared":
        """A candidate's is rounded with real's, since a copy's is the same."""
        in_real = telling_pairs(columns, counts[REAL], blur)
        in_own = in_real | telling_pairs(columns, counts[table], blur) if table == HOLDOUT else in_real
        return cls(columns, links[REAL].rough(in_real, blur), links[table].rough(in_own, blur), in_own)

    @property
    def gaps(self) -> Floats:
        return np.abs(self.real.value - self.own.value)

    def scores(self, i: int, j: int, real_rows: int, rows: int) -> Iterator[Score]:
        real, own, figure = self.real, self.own, Approximate if self.is_rough[i, j] else float
        score = partial(Score, column=self.columns[i].name, other_column=self.columns[j].name, rows=rows)
        real_note, own_note = _note(real.constant[i, j], "real"), _note(own.constant[i, j], "the candidate")
        yield score(metric="association_real", value=figure(real.value[i, j]), rows=real_rows, note=real_note)
        yield score(metric="association_synthetic", value=figure(own.value[i, j]), note=own_note)
        yield score(metric="dpc", value=figure(abs(real.value[i, j] - own.value[i, j])), note=own_note or real_note)


def pair_scores(compared: Compared, real_counts: Counts, counts: Counts, rows: int, blur: Blur) -> list[Score]:
    columns, real, own, scores = compared.columns, compared.real, compared.own, list[Score]()
    has_small_count = list(map(blur.has_small_count, columns))
    for i, j in combinations(range(len(columns)), 2):
        scores += compared.scores(i, j, int(real.rows[i, j]), int(own.rows[i, j]))
        if table := counts.pairs.get((i, j)):
            score = partial(Score, column=columns[i].name, other_column=columns[j].name, rows=table.rows)
            gap = abs(real_counts.pairs[i, j].chi_square - table.chi_square)
            if compared.is_rough[i, j]:
                gap = Approximate(abs(real.chi_square(i, j) - own.chi_square(i, j)))
            is_telling = compared.is_rough[i, j] or has_small_count[i] or has_small_count[j]
            unseen = (blur if is_telling else EXACT).share(table.unseen_rows, table.rows)
            scores += [
                score(metric="chi_square_difference", value=gap),
                score(metric="unseen_combinations", value=unseen),
            ]
    return scores + overall("dpc", ("mean", "sd", "max"), compared.gaps[np.triu_indices(len(columns), 1)], rows)


def _note(constant: bool, table: str) -> str | None:
    return f"One of the two is constant in {table}, so the association there is taken as 0." if constant else None


@dataclass(frozen=True)
class Across:
    """The pairs of a person's column and a linked table's, over that table's rows."""

    link: str
    columns: list[Column]  # The person's come first.
    own: int  # How many those are.
    counts: dict[TableId, Counts]

    @property
    def detail(self) -> str:
        return f"{self.link} with the person"

    @property
    def pairs(self) -> Iterable[Pair]:
        return product(range(self.own), range(self.own, len(self.columns)))

    def gaps(self, table: TableId, clustering: float) -> Gaps:
        real, own = (associations(self.columns, self.counts[each]) for each in (REAL, table))
        return pair_gaps(self.columns, self.pairs, real, own, clustering)

    def compared(self, table: TableId, blur: Blur) -> Compared:
        links = {each: associations(self.columns, self.counts[each]) for each in (REAL, table)}
        return Compared.of(self.columns, self.counts, links, table, blur)

    def scores(self, table: TableId, rows: dict[TableId, int], blur: Blur = EXACT) -> Iterator[Score]:
        compared = self.compared(table, blur)
        for i, j in self.pairs:
            yield from compared.scores(i, j, rows[REAL], rows[table])
        for each in overall("dpc", ("mean", "sd", "max"), compared.gaps[: self.own, self.own :].ravel(), rows[table]):
            yield replace(each, detail=self.detail)
