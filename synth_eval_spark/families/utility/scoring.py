"""One table's scores, and its losses, from what the family counted during the cells scan."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from synth_eval_spark.config.settings import UsableLimits
from synth_eval_spark.counting.counts import Counts
from synth_eval_spark.counting.orders import ORDERS
from synth_eval_spark.counting.pair_tables import Pair
from synth_eval_spark.families.utility import formulas
from synth_eval_spark.families.utility.counts import CELL_SIZES, COMPARED, KS, Compared, Counting
from synth_eval_spark.families.utility.kernel import TOTALS, TRIPLES
from synth_eval_spark.families.utility.learning import LEARNT, Trial
from synth_eval_spark.model.chance import wilson
from synth_eval_spark.model.reasons import Loss, percent, rounded
from synth_eval_spark.model.roles import HOLDOUT, REAL, TableId
from synth_eval_spark.model.scores import Approximate, Score
from synth_eval_spark.secrecy.blurring import EXACT, Blur, to_step
from synth_eval_spark.secrecy.guessing import guessable_cell

_SLIPS = 0.005  # The share of real's rows that may break an order which it is taken to keep.
_STRONG = 0.15  # The least strength of a link whose loss makes a candidate not usable.
_TOO_FEW_COLUMNS = "There are too few columns."
_WOULD_TELL = "It is withheld, since a small count of real people could be worked out from it."
_TOO_FEW_ROWS = "There are too few rows, or too few different values, to train and test a model."


class _Disorder(NamedTuple):
    beyond_real: float  # The least that the share can be, among the rows that have both dates.
    broken: int  # Rows.
    compared: int
    in_real: int
    later: str
    how: str
    earlier: str


@dataclass(frozen=True)
class Counted:
    counting: Counting
    counts: dict[TableId, Counts]
    blur: Blur = EXACT

    def _rows(self, table: TableId) -> int:
        return int(self.counts[table].cells[0].sum())

    def _names(self, pair: Pair) -> tuple[str, str]:
        return self.counting.columns[pair[0]].name, self.counting.columns[pair[1]].name

    def _of_pair(self, table: TableId, pair: Pair) -> "partial[Score]":
        first, second = self._names(pair)
        return partial(Score, column=first, other_column=second, rows=self._rows(table))

    def scores(self, table: TableId) -> Iterator[Score]:
        yield from self._pairs(table)
        for pair, each in self._disorder(table).items():
            blur = self.blur if 0 < each.in_real < self.blur.least else EXACT
            share, usual = blur.share(each.broken, self._rows(table)), blur.share(each.in_real, self._rows(REAL))
            yield self._of_pair(table, pair)(metric="order_violations", value=share, baseline=usual)
        if not self.counting.across:
            yield from self._means(table)
            yield from self._columns(table)
            yield from self._models(table)

    @cached_property
    def _with_small_counts(self) -> set[int]:
        return {place for place in self.counting.places if self.blur.has_small_count(self.counting.columns[place])}

    def _shown(self, table: TableId, distance: float, places: Iterable[int], cells: tuple[int, int]) -> float:
        """A distance between two tables of counts, given each one's `guessable_cell`.

        One of a few rows may be the size of a rare category that a candidate has left out.
        """
        real, own = (0 < each < self.blur.least for each in cells)
        is_few = distance * self._rows(REAL) < self.blur.least and not self._with_small_counts.isdisjoint(places)
        is_telling = real or (own and table == HOLDOUT) or is_few
        return self.blur.rough_share(distance, min(self._rows(REAL), self._rows(table))) if is_telling else distance

    def _distances(self, table: TableId) -> Iterator[tuple[Compared, float]]:
        for each in self.counts[table].extra.get(COMPARED) or ():
            yield each, self._shown(table, each.distance, each.pair, each.guessable_cells)

    def _pairs(self, table: TableId) -> Iterator[Score]:
        for (pair, _, ratio, link, _), distance in self._distances(table):
            score, is_rough = self._of_pair(table, pair), isinstance(distance, Approximate)
            yield score(metric="pair_distance", value=distance)
            why = "Every row is in one cell." if ratio is None else _WOULD_TELL if is_rough else None
            yield score(metric="pmse_ratio", value=None if why else ratio, note=why)
            yield score(metric="reversed_effect", value=float(bool(link and link.is_reversed)))
            if link:
                yield score(metric="association_kept", value=to_step(link.kept, 0.1) if is_rough else link.kept)

    def _triples(self, table: TableId) -> Iterator[float]:
        real, own = (chain.from_iterable(self.counts[each].extra.under(TRIPLES).values()) for each in (REAL, table))
        for places, first, second in zip(self.counting.triples.tolist(), real, own, strict=True):
            cells = guessable_cell(first), guessable_cell(second)
            yield self._shown(table, formulas.total_variation(first, second), places, cells)

    def _means(self, table: TableId) -> Iterator[Score]:
        real, score = self.counts[REAL].extra, partial(Score, rows=self._rows(table))
        pairs, triples = [distance for _, distance in self._distances(table)], list(self._triples(table))
        for metric, values in (("pair_distance", pairs), ("triple_distance", triples)):
            note = None if values else _TOO_FEW_COLUMNS
            yield score(metric=f"{metric}_mean", value=float(np.mean(values)) if values else None, note=note)
            yield score(metric=f"{metric}_max", value=max(values, default=None), note=note)
        share = formulas.equivalent_sample(real[CELL_SIZES], float(np.mean(pairs))) if pairs else None
        if share and any(isinstance(each, Approximate) for each in pairs):
            share = Approximate(f"{share:.2g}")  # It rests on the size of every one of real's cells.
        yield score(metric="equivalent_sample", value=share, note=None if pairs else _TOO_FEW_COLUMNS)

    def _columns(self, table: TableId) -> Iterator[Score]:
        real, own, score = self.counts[REAL], self.counts[table], partial(Score, rows=self._rows(table))
        numerics = [self.counting.columns[place] for place in self.counting.numerics]
        for column, value in zip(numerics, own.extra.under(KS).values(), strict=True):
            if value is not None and self.blur.has_small_count(column):
                # It moves in steps of one real number, so a few of those must all give the same figure.
                is_few = column.real_rows[column.cells.inside].sum() < self.blur.least
                value = self.blur.rough_share(value, 1 if is_few else self._rows(REAL))
            yield score(
                metric="ks", column=column.name, value=value, note="It has no numbers." if value is None else None
            )
        if real.weights:
            usual, totals = real.extra[TOTALS], own.extra[TOTALS]
            # A candidate without weights stands for the same population, in equal parts.
            with np.errstate(divide="ignore", invalid="ignore"):
                whole, *ratios = (totals / usual * (1 if own.weights else usual[0] / totals[0])).tolist()
            score = partial(score, metric="total_ratio", baseline=1.0)
            yield score(value=whole) if own.weights else score(note="It has no weights.")
            for column, ratio in zip(numerics, ratios, strict=True):
                yield from [score(column=column.name, value=ratio)] if column.holds != "date" else ()

    def _models(self, table: TableId) -> Iterator[Score]:
        real, own = (self.counts[each].extra[LEARNT.at(0)] for each in (REAL, table))
        yield _tried("discriminator_auc", own.told_apart, None if HOLDOUT in self.counts else 0.5)
        for place in self.counting.targets if table != HOLDOUT else ():
            column, target = self.counting.columns[place], self.counting.places.index(place)
            usual = real.predictions.get(target)
            for metric, trial in (("prediction_real", usual), ("prediction_synthetic", own.predictions.get(target))):
                score = _tried(metric, trial, usual.value if usual else None)
                score.column, score.note = column.name, score.note or ("R²" if column.kind == "numeric" else "AUC")
                yield score

    def _disorder(self, table: TableId) -> dict[Pair, _Disorder]:
        """For each order that real keeps."""
        real, own = (self.counts[each].extra.get(ORDERS) for each in (REAL, table))
        orders, dates = defaultdict(list), self.counting.dates
        for order in real.kept(_SLIPS) if real else ():
            orders[dates[min(order)], dates[max(order)]].append(order)
        found = {}
        for pair in filter(self.counting.is_wanted, orders):
            assert real and own
            earlier, later = self._names((dates[orders[pair][0][0]], dates[orders[pair][0][1]]))
            how = "differs from" if orders[pair][1:] else "comes before"
            broken, usual = (sum(each.broken(order, real) for order in orders[pair]) for each in (own, real))
            compared, real_compared = (int(each.compared[orders[pair][0]]) for each in (own, real))
            beyond = wilson(broken / compared, compared)[0] - usual / real_compared if compared else 0.0
            found[pair] = _Disorder(beyond, broken, compared, usual, later, how, earlier)
        return found

    def losses(self, table: TableId, limits: UsableLimits) -> Iterator[tuple[Loss, str]]:
        """The worst of each kind, with its fix."""
        worst = max(self._disorder(table).values(), default=None)
        if worst and worst.beyond_real > limits.order_violations:
            share = rounded(worst.broken / worst.compared)
            figures = {"other_column": worst.earlier, "how": worst.how, "share": share}
            yield (
                Loss.over(worst.beyond_real, limits.order_violations, "order_violations", worst.later, **figures),
                f"Keep dates in order: {worst.later!r} {worst.how} {worst.earlier!r} in {percent(share)} of its rows "
                "that have both.",
            )
        links = [
            (each.link, self._names(each.pair)) for each in self.counts[table].extra.get(COMPARED) or () if each.link
        ]
        links.sort(key=lambda each: each[0].strength * (each[0].kept - 1))
        for link, (first, second) in links:
            if link.is_reversed and limits.reversed_effect < 1:
                metric, how = "reversed_effect", "reversed"
            elif link.strength >= _STRONG and 0 < limits.association_kept > link.kept and link.is_surely_weaker:
                metric, how = "association_kept", "mostly lost" if link.kept < 0.5 else "too weak"
            else:
                continue
            loss = Loss.over(1 - link.kept, 1 - limits.association_kept, metric, first, other_column=second, how=how)
            yield loss, f"Restore the link between {first!r} and {second!r}."
            break


def _tried(metric: str, trial: Trial | None, baseline: float | None) -> Score:
    if trial is None:
        return Score(metric=metric, note="There is no holdout to test on.")
    if trial.value is None:
        return Score(metric=metric, note=_TOO_FEW_ROWS)
    # The exact size could count the few rows that lack the target.
    return Score(metric=metric, value=trial.value, baseline=baseline, rows=int(float(f"{trial.rows:.2g}")))
