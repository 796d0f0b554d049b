"""How far a table's histories are from real's, and how far chance alone would put them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from synth_eval_spark.arrays import Floats, Ints
from synth_eval_spark.families.histories.kernel import GAPS, LENGTHS, TRANSITIONS, VARIETIES
from synth_eval_spark.model.roles import HOLDOUT, REAL, TableId
from synth_eval_spark.model.scores import Score
from synth_eval_spark.model.summary import Key, Summary
from synth_eval_spark.people.census import Census
from synth_eval_spark.people.layout import Layout
from synth_eval_spark.secrecy.blurring import EXACT, Blur
from synth_eval_spark.secrecy.guessing import guessable_cell

NO_ORDER = "No `order` was given."
_NO_STEPS = "No real person has two rows in order."
_NO_STEPS_OF_ITS_OWN = "No one in it has two rows in order."
_FEWEST_PEOPLE = 30  # A smaller table gets no more allowance for chance, or any would do.
_DEALS = 10


def hellinger(first: Floats, second: Floats) -> float:
    return min(float(np.sqrt(((np.sqrt(first) - np.sqrt(second)) ** 2).sum() / 2)), 1.0)


def total_variation(first: Floats, second: Floats) -> float:
    return min(float(np.abs(first - second).sum() / 2), 1.0)


class Measured(NamedTuple):
    score: Score
    chance: float = 0.0  # What other real people, as many as the table has, would score. It needs no holdout.
    is_lost: bool = False  # Real has what is compared, and the table has none of it.


@dataclass(frozen=True)
class Found:
    layout: Layout
    census: dict[TableId, Census]
    counts: dict[TableId, Summary]
    blur: Blur = EXACT

    def measure(self, table: TableId) -> Iterator[Measured]:
        for part in self.layout.events:
            yield from self._of_table(table, part)
            yield from self._of_columns(table, part)

    def _of_table(self, table: TableId, part: int) -> Iterator[Measured]:
        link, score = self.layout.sources[part].link, partial(Score, detail=self.layout.sources[part].link)
        yield self._distance(score(metric="length_hellinger"), hellinger, LENGTHS.at(part), table)
        yield self._distance(score(metric="gap_hellinger"), hellinger, GAPS.at(part), table)
        if link:
            own, real = (self.census[each].tallies[part] for each in (table, REAL))
            share, usual = self._shares(table, (own.orphans, own.rows), (real.orphans, real.rows))
            yield Measured(score(metric="orphan_rate", value=share, rows=own.rows), usual)

    def _of_columns(self, table: TableId, part: int) -> Iterator[Measured]:
        own, real = (self.census[each].tallies[part] for each in (table, REAL))
        for place, column in enumerate(self.layout.sources[part].columns):
            score = partial(Score, column=column.name)
            yield self._distance(
                score(metric="transition_distance"), total_variation, TRANSITIONS.at(part).at(place), table
            )
            yield self._distance(score(metric="variety_hellinger"), hellinger, VARIETIES.at(part).at(place), table)
            if real.several and real.is_constant(place) and own.people:
                share, usual = self._shares(table, *((int(each.varying[place]), each.people) for each in (own, real)))
                yield Measured(score(metric="constancy_violations", value=share, rows=own.people), usual)

    def _shares(self, table: TableId, own: tuple[int, int], real: tuple[int, int]) -> tuple[float, float]:
        """Each is given as a count and its total. A candidate's few are no secret, unless they may be real's."""
        blur = self.blur if table == HOLDOUT or 0 < real[0] < self.blur.least else EXACT
        return blur.share(*own), blur.share(*real)

    def _distance(
        self, score: Score, between: Callable[[Floats, Floats], float], key: Key[Ints], table: TableId
    ) -> Measured:
        halves, own = self.counts[REAL].get(key), self.counts[table].get(key)
        if halves is None or own is None:
            return Measured(replace(score, note=NO_ORDER))
        if not (halves.any() and own.any()):
            return Measured(
                replace(score, note=_NO_STEPS_OF_ITS_OWN if halves.any() else _NO_STEPS), is_lost=bool(halves.any())
            )
        value = between(_shares(halves.sum(axis=0)), _shares(own.sum(axis=0)))
        times = max(round(_FEWEST_PEOPLE / max(self.census[table].people, 1)), 1)
        chance = by_chance(between, halves, own.sum(axis=0) * times)
        if 0 < guessable_cell(halves.sum(axis=0).ravel()) < self.blur.least:
            value, chance = (self.blur.rough_root(each, halves.sum()) for each in (value, chance))
        return Measured(replace(score, value=value, rows=self.census[table].people), chance)


def by_chance(between: Callable[[Floats, Floats], float], halves: Ints, own: Ints) -> float:
    """The distance that two tables of these sizes would have, were they one population.

    A person's steps are alike, which dealing them out one by one ignores. The halves of real's people show by how much.
    """
    chance = _when_dealt(between, halves.sum(axis=0), own)
    if halves.any(axis=1).all() and (usual := _when_dealt(between, *halves)):
        chance *= max(between(*map(_shares, halves)) / usual, 1)
    return min(chance, 1.0)


def _when_dealt(between: Callable[[Floats, Floats], float], first: Ints, second: Ints) -> float:
    both = (first + second)[first + second > 0]
    deals = np.random.default_rng(0).binomial(both, second.sum() / both.sum(), (_DEALS, len(both)))
    distances = [between(_shares(both - each), _shares(each)) for each in deals if 0 < each.sum() < both.sum()]
    return float(np.mean(distances or 0))


def _shares(counts: Ints) -> Floats:
    return counts / counts.sum()
