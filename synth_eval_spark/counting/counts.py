"""The counts that every run has. None of them holds a row of a table."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from synth_eval_spark.arrays import Floats, Ints
from synth_eval_spark.counting.moments import LevelSums, Moments
from synth_eval_spark.counting.pair_tables import Contingency
from synth_eval_spark.counting.weights import Weights
from synth_eval_spark.model.chance import excess
from synth_eval_spark.model.record import HoldoutUse
from synth_eval_spark.model.roles import REAL, TableId
from synth_eval_spark.model.scores import Score
from synth_eval_spark.model.summary import Summary
from synth_eval_spark.values.canonical import EXACT_WHOLE
from synth_eval_spark.values.cells import NumberCells
from synth_eval_spark.values.columns import Profile, Subgroups
from synth_eval_spark.values.generalise import EVERYONE


@dataclass(frozen=True)
class Classes:
    """A histogram of class sizes: `count[i]` classes have `real[i]` real rows and `synthetic[i]` synthetic ones.

    A class is the rows that agree on some columns, so a column's cells are classes too.
    """

    real: Ints
    synthetic: Ints
    count: Ints
    holdout: Ints  # The holdout's rows in those `count[i]` classes together.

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
    """One table's cells and pairs. Columns are given by their places."""

    cells: list[Ints]  # By column: a matrix of subgroups by cells.
    pairs: dict[tuple[int, int], Contingency]
    moments: Moments | None
    levels: dict[int, LevelSums]
    out_of_domain_rows: int = 0  # Rows with a value that no real row could have.
    twice_out_of_domain_rows: int = 0  # Rows with two or more.
    weights: Weights | None = None  # If it has any.
    weighted: list[Floats] = field(default_factory=list)  # `cells` again, as sums of them.
    extra: Summary = field(default_factory=Summary)  # What a family's extra counts found.


@dataclass(frozen=True)
class Common:
    """What is counted whichever families run. The subgroup EVERYONE is the whole table."""

    profile: Profile
    rows: dict[TableId, int]
    subgroups: Subgroups | None
    counts: dict[TableId, Counts]
    cells: dict[tuple[TableId, int], list[Classes]]  # By table and subgroup, then by column.
    # By table and subgroup: for the holdout, and for the candidates if a family has asked.
    whole_rows: dict[tuple[TableId, int], Classes]
    holdout: HoldoutUse
    joined: dict[str, Any] = field(default_factory=dict)  # What each family's `extra_join` found, by its name.

    @property
    def use_holdout(self) -> bool:
        """Whether there is a holdout that can stand for chance."""
        return self.holdout == "used"

    def most_repeats(self) -> dict[TableId, int]:
        """How often the commonest row occurs, in each table whose whole rows were counted."""
        edges = [column.cells.edges for column in self.profile.columns if isinstance(column.cells, NumberCells)]
        if any(np.abs(each).max(initial=0) >= EXACT_WHOLE for each in edges):
            return {}  # A search rounds such numbers, so rows that were counted apart may be repeats to it.
        if self.profile.whole_row:
            return {}  # People with different histories can have one summary.
        repeats: dict[TableId, int] = {}
        for (table, subgroup), classes in self.whole_rows.items():
            if subgroup == EVERYONE:
                repeats |= {REAL: int(classes.real.max()), table: int(classes.synthetic.max())}
        return repeats


def matches_on_uniques(metric: str, classes: Classes) -> Score:
    """The share of a table's rows that equal a unique real row, beyond chance.

    Chance is estimated from real alone: how often a real row, if it were left out, would equal a unique one of the
    rest.
    """
    synthetic = classes.synthetic * classes.count
    eligible, on_unique = int(synthetic @ (classes.real <= 1)), int(synthetic @ (classes.real == 1))
    once, twice = (int(classes.count @ (classes.real == size)) for size in (1, 2))
    chance = 2 * twice / (once + 2 * twice) if once else 1.0
    return excess(metric, on_unique / max(eligible, 1), eligible, chance, (once + 2 * twice) / 2)
