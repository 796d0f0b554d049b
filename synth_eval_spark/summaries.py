"""What scans give to metrics. None of these holds a row of a table."""

from dataclasses import dataclass, field

import numpy as np

from synth_eval_spark.arrays import Ints
from synth_eval_spark.kernels.counts import Contingency
from synth_eval_spark.kernels.moments import LevelSums, Moments
from synth_eval_spark.search.neighbours import Neighbours
from synth_eval_spark.values.canonical import EXACT_WHOLE
from synth_eval_spark.values.cells import NumberCells
from synth_eval_spark.values.columns import Profile, Subgroups
from synth_eval_spark.values.generalise import EVERYONE

# What the attacker who guesses a secret knows of a person.
KNOWLEDGE = ("quasi_identifiers", "all_other_columns")


@dataclass(frozen=True)
class Classes:
    """How many classes have each combination of real and synthetic rows. A column's cells are classes too."""

    real: Ints
    synthetic: Ints
    count: Ints
    holdout: Ints  # The holdout's rows in all those classes together.

    @classmethod
    def of_cells(cls, real: Ints, synthetic: Ints) -> "Classes":
        return cls(real, synthetic, np.ones_like(real), np.zeros_like(real))

    @property
    def real_rows(self) -> int:
        return int(self.real @ self.count)

    @property
    def synthetic_rows(self) -> int:
        return int(self.synthetic @ self.count)


@dataclass(frozen=True)
class Counts:
    """One table's cells and pairs; columns are numbered as among the evaluated ones."""

    cells: list[Ints]  # A row for each subgroup.
    pairs: dict[tuple[int, int], Contingency]
    moments: Moments | None
    levels: dict[int, LevelSums]
    foreign_rows: int = 0  # Rows with a value that no real row could have.
    twice_foreign_rows: int = 0  # Rows with two or more.


@dataclass(frozen=True)
class Tally:
    """How many of some distinct values were found."""

    found: int
    among: int


@dataclass(frozen=True)
class Sighting:
    """One real identifier's values, looked for in one column of a candidate."""

    where: str | None  # That column, or None if no column came close.
    digits_only: bool  # The letters were left out of the comparison.
    real: Tally
    holdout: Tally
    decoys: Tally  # Values that no one has, and that differ from a real one in the last digit.
    shared: Tally  # Values that are in both real and the holdout.
    with_digits: int  # Real values that have a digit.
    small: int  # Real values whose digits are no more than a row number's.


@dataclass(frozen=True)
class Disclosure:
    """Sums over real rows, for one candidate."""

    correct: list[float]  # By sensitive column.
    certain: list[float]
    learnt_by_sample: float  # Σ I·R / F
    learnt_by_population: float  # Σ I·R / P
    population: float


@dataclass(frozen=True)
class Summaries:
    """All that the scans found. Tables are numbered as in `Tables`; a subgroup of EVERYONE is the whole table."""

    profile: Profile
    rows: list[int]
    holdout: int | None
    subgroups: Subgroups | None
    counts: list[Counts]
    cells: dict[tuple[int, int], list[Classes]]  # By table and subgroup, then by column.
    identity: dict[tuple[int, int, tuple[str, ...]], Classes]  # By table, subgroup and quasi-identifiers.
    copies: dict[tuple[int, int], Classes]  # By table and subgroup.
    overlap: dict[tuple[int, str], Classes]  # By table and identifier.
    violations: list[dict[str, int]]  # By table, then by rule.
    disclosure: dict[int, Disclosure]
    neighbours: Neighbours | None = None
    sightings: dict[tuple[int, str], list[Sighting]] = field(default_factory=dict)  # By candidate and identifier.

    def most_repeats(self) -> dict[int, int]:
        """By table, where copies were counted: no row occurs more often, as the neighbour search tells rows apart."""
        edges = [column.cells.edges for column in self.profile.columns if isinstance(column.cells, NumberCells)]
        if any(np.abs(each).max(initial=0) >= EXACT_WHOLE for each in edges):
            return {}  # The search rounds such numbers, so it may take different rows for one.
        repeats: dict[int, int] = {}
        for (table, subgroup), classes in self.copies.items():
            if subgroup == EVERYONE:
                repeats |= {0: int(classes.real.max()), table: int(classes.synthetic.max())}
        return repeats
