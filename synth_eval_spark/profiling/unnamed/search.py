"""Which columns say whose each row is, on the evidence of a sample: other columns stay the same within a person.

A key needs columns that are constant within it, but not within fewer of its parts, and sex and date of birth must not
vary. Where nothing is constant, a name such as `patient_id` is enough, unless its numbers start again in each site or
household. A key that may be a household's counts for `min_cell`, but is not proposed.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from synth_eval_spark.arrays import Floats, Ints, digest, order_by
from synth_eval_spark.profiling.key_names import Meaning

EMPTY = 0  # The code of a missing value.
FEWEST_PEOPLE = 20
MOST_ROWS_EACH = 100  # On average, unless the key is named as a person's.
_MOST_PARTS = 4
_FEWEST_REPEATS = 0.01  # Of the rows.
_MOST_PAIRS = 1_000
_SPARE_BITS = 20  # Of a digest. The rest are enough to sort a sample by, and take half as long.
# A column is constant if a key's rows disagree a tenth as often as strangers do, where so many strangers would have.
_SLIPS, _LEAST_EXPECTED = 0.1, 15
_NEARLY_EVERY = 0.9
_MANY_CLUSTERS, _MANY_PEOPLE = 10, 100

Places = tuple[int, ...]


@dataclass(frozen=True)
class SampledColumn:
    """What is known of it before its values are looked at."""

    meaning: Meaning | None
    may_be_a_part: bool
    is_quasi_identifier: bool = False


@dataclass(frozen=True)
class Found:
    places: Places
    is_sure: bool  # Otherwise its rows belong together, but may be a household's, or only some of a person's.


@dataclass(frozen=True)
class _Groups:
    """The rows that share a value of some columns."""

    count: int
    rows: int
    constant: frozenset[int]
    varying: frozenset[int]  # A column with too little variety is neither.


def find_key(codes: Ints, columns: list[SampledColumn]) -> Found | None:
    """`codes` has a row for each of the table's, with a number for each value. Nothing depends on their order."""
    search = _Search(codes, columns)
    found = [Found(key, search.is_sure(key)) for key in search.groups if search.has_evidence(key)]
    return max([*found, *filter(None, map(search.by_names, search.parts))], key=search.merit, default=None)


class _Search:
    def __init__(self, codes: Ints, columns: list[SampledColumn]) -> None:
        # A row that is there twice would agree with itself under any key. The digests also shuffle the rows.
        self.codes = codes[np.unique(digest(list(codes.T.copy()), 0), return_index=True)[1]]
        self.columns, self._by_column = columns, self.codes.T.copy()
        self.parts = [place for place, each in enumerate(columns) if each.may_be_a_part]
        self.traits, self.steps = self._named("trait"), self._named("step")

    def _named(self, *meanings: Meaning) -> set[int]:
        return {place for place, each in enumerate(self.columns) if each.meaning in meanings}

    @cached_property
    def _chance(self) -> Floats:
        """For each column, how often two strangers differ."""
        counts = (np.unique(column[column != EMPTY], return_counts=True)[1] for column in self.codes.T)
        return np.array([1 - each @ each / max(each.sum(), 1) ** 2 for each in counts])

    @cached_property
    def groups(self) -> dict[Places, _Groups]:
        """For each choice of parts whose values repeat."""
        groups: dict[Places, _Groups] = {}
        for size in range(1, _MOST_PARTS + 1):
            for key in combinations(self.parts, size):
                if all(each in groups for each in _shorter(key)) and (own := self._grouped(key)):
                    groups[key] = own
        return groups

    def _grouped(self, key: Places) -> _Groups | None:
        parts = [self._by_column[place] for place in key]
        rows = np.flatnonzero(np.all([part != EMPTY for part in parts], axis=0))
        ids = digest(parts, 0).take(rows)
        order = order_by(ids >> _SPARE_BITS)
        repeats = np.flatnonzero(np.diff(ids[order]) == 0)
        if len(repeats) <= _FEWEST_REPEATS * len(rows):
            return None
        tried = repeats[:: 1 + len(repeats) // _MOST_PAIRS]
        first, second = (self.codes.take(rows[order[each]], axis=0) for each in (tried, tried + 1))
        compared = (first != EMPTY) & (second != EMPTY)
        expected = compared.sum(axis=0) * self._chance
        slips = (compared & (first != second)).sum(axis=0) > _SLIPS * expected
        constant, varying = (
            frozenset(np.flatnonzero(each & (expected >= _LEAST_EXPECTED)).tolist()) for each in (~slips, slips)
        )
        return _Groups(len(rows) - len(repeats), len(rows), constant, varying)

    def _could_be_people(self, key: Places) -> bool:
        groups, is_named = self.groups[key], bool(self._named("person") & set(key))
        enough = groups.count >= max(FEWEST_PEOPLE, 0 if is_named else groups.rows / MOST_ROWS_EACH)
        return enough and not self.traits & groups.varying and not self._named("place").issuperset(key)

    def _own(self, key: Places) -> frozenset[int]:
        """The columns that are constant within it, and would not be without any one of its parts."""
        return self.groups[key].constant.difference(key, *(self.groups[each].constant for each in _shorter(key)))

    def _numbers_people(self, key: Places) -> bool:
        return bool(self._named("person", "line") & set(key))

    def has_evidence(self, key: Places) -> bool:
        """One constant column needs a name to back it, since a code fixes its own description too."""
        own = self._own(key)
        if not (own and self._could_be_people(key)):
            return False
        if self._numbers_people(key):
            return True
        if len(key) == 1:
            return len(own) > 1 and bool(own & self.traits)
        return len(own) > 1 or any(place in self.traits or self.columns[place].is_quasi_identifier for place in own)

    def is_sure(self, key: Places) -> bool:
        """A household has constant columns too. But its members differ in sex, and are not steps in time."""
        groups = self.groups[key]
        if self._numbers_people(key) or self.traits & groups.constant:
            return True
        is_shared = self._named("household", "place").issuperset(key) or self._named("person", "line") & groups.varying
        return not is_shared and bool(self.steps & groups.varying)

    def by_names(self, place: int) -> Found | None:
        """In a table of events, nothing may be constant. A person's number then goes with those it restarts in."""
        if not self._numbers_people((place,)) or (place,) not in self.groups:
            return None
        key = tuple(other for other in self.parts if other == place or self._restarts(place, other))
        is_named = self._named("household", "place").issuperset(set(key) - {place})
        if not (is_named and key in self.groups and self._could_be_people(key)):
            return None
        groups = self.groups[key]
        is_plausible = groups.count >= min(groups.rows / MOST_ROWS_EACH, _MANY_PEOPLE)
        return Found(key, is_plausible and len(key) == 1 and self.columns[place].meaning == "person")

    def _restarts(self, place: int, other: int) -> bool:
        """Whether one column numbers people within another: there is then a number 1 in every cluster."""
        pairs = np.unique(self.codes[:, [place, other]], axis=0)
        clusters, widest = len(np.unique(pairs[:, 1])), np.unique(pairs[:, 0], return_counts=True)[1].max()
        least = 2 if other in self._named("household", "place") else _MANY_CLUSTERS
        return bool(clusters >= least and widest >= _NEARLY_EVERY * clusters)

    def merit(self, found: Found) -> tuple[int, ...]:
        """A further part would split a person into their admissions. Where names don't show that, evidence decides."""
        key, constant = found.places, self.groups[found.places].constant
        is_settled = self._numbers_people(key) or bool(self.traits & constant)
        brevity = (-len(key), self._numbers_people(key), -self.groups[key].count) if is_settled else (0, 0, 0)
        return found.is_sure, bool(self._own(key)), is_settled, *brevity, len(constant), -len(key)


def _shorter(key: Places) -> Iterator[Places]:
    return filter(None, combinations(key, len(key) - 1))
