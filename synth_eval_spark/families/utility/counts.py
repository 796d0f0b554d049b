"""What the family counts during the cells scan, and what it keeps of the pairs' tables."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from math import comb
from typing import Any, NamedTuple

import numpy as np

from synth_eval_spark.arrays import Ints
from synth_eval_spark.counting.pair_tables import Pair
from synth_eval_spark.families.utility import formulas
from synth_eval_spark.families.utility.effects import Coarse, Link, link
from synth_eval_spark.families.utility.kernel import UtilityCounter
from synth_eval_spark.families.utility.learning import LEARNT, Learning
from synth_eval_spark.families.utility.sample import SAMPLE, Sampler
from synth_eval_spark.model.summary import Joint, Key, Partial
from synth_eval_spark.secrecy.guessing import guessable_cell
from synth_eval_spark.values.cells import Cells, NumberCells
from synth_eval_spark.values.columns import Column
from synth_eval_spark.values.histogram import HISTOGRAM
from synth_eval_spark.values.person_ids import Owners

MOST_TRIPLES = 500
_SAMPLED_ROWS, _SAMPLED_CELLS = 20_000, 2_000_000


class Compared(NamedTuple):
    pair: Pair
    distance: float
    pmse_ratio: float | None
    link: Link | None
    guessable_cells: tuple[int, int]  # Real's and the other table's. See `secrecy.blurring`.


COMPARED: Key[list[Compared]] = Key("compared pairs")
CELL_SIZES: Key[Counter[int]] = Key("cell sizes")  # How many of the pairs' cells have each number of real rows.
KS: Key[float | None] = Key("ks")  # By column.


@dataclass(frozen=True)
class Counting:
    columns: list[Column]
    places: list[int]  # Of those to compare.
    clustering: float
    seed: int = 0
    owners: Owners = field(default_factory=Owners)
    targets: tuple[int, ...] = ()
    has_holdout: bool = False
    # If above 0, so many columns are a person's, and only their pairs with the rest are wanted.
    across: int = 0

    @property
    def keys(self) -> tuple[str, ...]:
        return self.owners.keys

    def is_wanted(self, pair: Pair) -> bool:
        return not self.across or min(pair) < self.across <= max(pair)

    @property
    def pairs(self) -> list[Pair]:
        return list(filter(self.is_wanted, combinations(self.places, 2)))

    @property
    def numerics(self) -> list[int]:
        return [place for place in self.places if self.columns[place].kind == "numeric"]

    @property
    def dates(self) -> list[int]:
        return [place for place in self.numerics if self.columns[place].holds == "date"]

    @cached_property
    def triples(self) -> Ints:
        if comb(len(self.places), 3) <= MOST_TRIPLES:
            return np.array(list(combinations(self.places, 3)), np.int64)
        rng, drawn = np.random.default_rng(self.seed), set[tuple[int, ...]]()
        while len(drawn) < MOST_TRIPLES:
            drawn.add(tuple(np.sort(rng.choice(self.places, 3, replace=False))))
        return np.array(sorted(drawn), np.int64)

    @property
    def _sampled(self) -> int:
        return min(_SAMPLED_ROWS, _SAMPLED_CELLS // len(self.places))

    @property
    def joints(self) -> list[Joint[Any, Any]]:
        if self.across:
            return []
        categorical = tuple(self.columns[place].kind != "numeric" for place in self.places)
        targets = tuple(map(self.places.index, self.targets))
        learning = Learning(categorical, targets, self.has_holdout, self.owners.is_clustered, self._sampled, self.seed)
        return [Joint(HISTOGRAM, KS, formulas.each_against_real), Joint(SAMPLE, LEARNT, learning)]

    def counter(self, cells: tuple[Cells, ...]) -> UtilityCounter:
        if self.across:
            return UtilityCounter(cells, {}, self.dates, np.empty(0, np.int64), None)
        quintiles = {
            place: replace(own, edges=edges)
            for place in self.places
            if isinstance(own := cells[place], NumberCells) and (edges := self.columns[place].quintiles) is not None
        }
        sampler = Sampler(self.places, self.owners, self._sampled, self.seed)
        return UtilityCounter(cells, quintiles, self.dates, self.triples, sampler)

    @cached_property
    def _coarse(self) -> list[Coarse]:
        return list(map(Coarse.of, self.columns))

    def compare(self, real: dict[Pair, Ints], own: dict[Pair, Ints]) -> Iterator[Partial]:
        if any(table is real[pair] for pair, table in own.items()):
            sizes, counts = np.unique(np.concatenate([each[each > 0] for each in own.values()]), return_counts=True)
            yield CELL_SIZES.holding(Counter(dict(zip(sizes.tolist(), counts.tolist(), strict=True))))
        else:
            yield COMPARED.holding([self._compared(pair, real[pair], table) for pair, table in own.items()])

    def _compared(self, pair: Pair, real: Ints, own: Ints) -> Compared:
        found = link(real, own, self._coarse[pair[0]], self._coarse[pair[1]], self.clustering)
        fewest = guessable_cell(real), guessable_cell(own)
        return Compared(pair, formulas.total_variation(real, own), formulas.pmse_ratio(real, own), found, fewest)
