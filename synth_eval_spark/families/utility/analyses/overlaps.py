"""Which estimates a reader could subtract from other figures, and be left with a few people.

An estimate gives away sums over *sets* of rows: those of its level, and for a rate those that have the outcome. The
columns' distributions give the sizes of further sets. Take a set as a vector with a 1 for each of its rows. If it
differs by k rows from any sum or difference of known sets, its squared distance from all such sums is at most k. That
distance needs only the numbers of rows that the sets have in common.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from synth_eval_spark.arrays import Floats
from synth_eval_spark.families.utility.analyses.design import Design
from synth_eval_spark.model.summary import Key, Partial
from synth_eval_spark.secrecy.suppression import is_small

MOST_SETS = 2100  # What they have in common takes 35 MB.
LEFT_OUT, WITHOUT_OUTCOME, WITH_OUTCOME = range(3)  # A row's state in an analysis.
IN_COMMON: Key[Floats] = Key("rows in common")
_NOTHING_NEW = 1e-3  # A smaller distance is left over from floating-point arithmetic.


@dataclass(frozen=True)
class Sets:
    """A set for each level of a field, or just one, among the rows that are in some states of an analysis."""

    levels: tuple[int, ...] = (0,)
    of: str | None = None
    state: str | None = None
    lowest_state: int = LEFT_OUT

    def places(self, batch: pa.RecordBatch) -> Floats:
        """Each row's set, by its place among these; or -1."""
        level = batch.column(self.of).to_numpy() if self.of else np.zeros(len(batch), np.int64)
        place = np.searchsorted(self.levels, level)
        is_in = np.isin(level, self.levels)
        if self.state:
            is_in &= batch.column(self.state).to_numpy() >= self.lowest_state
        return np.where(is_in, place, -1)


def sets_of(design: Design, state: str, lowest_state: int) -> list[Sets]:
    """In the order of the design's parameters, without its numbers."""
    levels = [Sets(tuple(range(len(each.labels))), each.field, state, lowest_state) for each in design.factors]
    return [Sets(state=state, lowest_state=lowest_state), *levels]


def count_in_common(sets: Sequence[Sets], batches: Iterable[pa.RecordBatch]) -> Iterator[Partial]:
    """The batches' rows are distinct, and each stands for `count` rows."""
    from scipy.sparse import csr_matrix

    starts = np.cumsum([0, *(len(each.levels) for each in sets)])
    for batch in batches:
        places = np.column_stack([each.places(batch) for each in sets])
        rows, which = np.nonzero(places >= 0)
        where, shape = (rows, starts[which] + places[rows, which]), (len(batch), starts[-1])
        members = csr_matrix((np.ones(len(rows)), where), shape)
        counted = csr_matrix((batch.column("count").to_numpy()[rows].astype(np.float64), where), shape)
        yield IN_COMMON.holding((members.T @ counted).toarray())


class _Known:
    """The sums and differences of some sets, as a Cholesky factor of what all sets have in common with them."""

    def __init__(self, in_common: Floats, least: int) -> None:
        self._in_common, self._least = in_common, least
        self._factor, self._rank = np.empty_like(in_common), 0

    def _distance(self, place: int) -> float:
        along = self._factor[: self._rank, place]
        return float(self._in_common[place, place] - along @ along)

    def is_near(self, place: int) -> bool:
        """Nearer than half of its own size, too: a small set is near to nothing at all."""
        return _NOTHING_NEW < self._distance(place) < min(self._least - 0.5, self._in_common[place, place] / 2)

    def add(self, place: int) -> None:
        if (distance := self._distance(place)) > _NOTHING_NEW:
            known = self._factor[: self._rank]
            self._factor[self._rank] = (self._in_common[place] - known[:, place] @ known) / np.sqrt(distance)
            self._rank += 1


@dataclass
class Guard:
    """By an analysis's parameter, what one table's estimates would give away."""

    near: set[int] = field(default_factory=set)  # Its rows are within a few of what is known already.
    rare: set[int] = field(default_factory=set)  # Only a few of its people have the outcome, or lack it.
    alike: set[int] = field(default_factory=set)  # All but a few of its rows have one amount, so it describes those.


@dataclass(frozen=True)
class Asked:
    """One analysis of one table."""

    design: Design
    outcome_columns: frozenset[str]
    is_yes_or_no: bool
    shown: frozenset[int]  # The parameters that have an estimate.
    rare: frozenset[int] = frozenset()  # As in `Guard`.

    @property
    def parameters(self) -> list[int]:
        """Those that have sets."""
        return [0, *range(1 + len(self.design.numbers), self.design.size)]

    @property
    def gives_each_level(self) -> bool:
        """A model of a yes-or-no outcome on one factor is its levels' rates in another form."""
        design = self.design
        return design.model == "mean" or (self.is_yes_or_no and not design.numbers and len(design.factors) < 2)

    @property
    def gives_counts(self) -> bool:
        """A mean without weights is a fraction, with its number of rows beneath."""
        return self.gives_each_level and not self.design.is_weighted


def guards(in_common: Floats, published: int, analyses: Sequence[Asked], least: int) -> Iterator[Guard]:
    """The sets come in order: so many of `published` size, then each analysis's rows and those with its outcome.

    Two sets are too near within `least` rows.
    """
    counts, start = _Known(in_common, least), published
    sums: dict[str, _Known] = defaultdict(lambda: _Known(in_common, least))
    for place in range(published):
        counts.add(place)
    for asked in analyses:
        known = [*(sums[key] for key in asked.outcome_columns), *([counts] if asked.gives_counts else [])]
        yield _guard(asked, start, in_common.diagonal(), known)
        start += 2 * len(asked.parameters)


def _guard(asked: Asked, start: int, sizes: Floats, known: list[_Known]) -> Guard:
    guard, width, sets = Guard(), len(asked.parameters), []
    places = {start + n: each for n, each in enumerate(asked.parameters) if each in asked.shown}
    for place in sorted(places, key=lambda each: -sizes[each]):
        if places[place] in asked.rare:
            guard.rare.add(places[place])
        elif not (asked.design.numbers and places[place]):  # Beside a number, a level's sums can't be read off.
            sets += [(places[place], each) for each in (place, place + width)[: 1 + asked.is_yes_or_no]]
    if not asked.gives_each_level:  # Its levels can't be subtracted from one another, but only from other analyses.
        guard.near = {parameter for parameter, place in sets if any(each.is_near(place) for each in known)}
    for parameter, place in sets:
        if not _add_unless_near(place, known) and asked.gives_each_level:
            guard.near.add(parameter)
    return guard


def is_nearly_within(in_common: Floats, place: int, other: int, least: int) -> bool:
    """Whether most of a set's rows, and all but a few, are in the other."""
    rows, shared = in_common[place, place], in_common[place, other]
    return is_small(round(rows - shared), least) and 2 * shared > rows


def _add_unless_near(place: int, known: list[_Known]) -> bool:
    if any(each.is_near(place) for each in known):
        return False
    for each in known:
        each.add(place)
    return True
