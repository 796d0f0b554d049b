"""What scans give to metrics. None of these holds a row of a table."""

from dataclasses import dataclass

import numpy as np

from synth_eval_spark.arrays import Ints
from synth_eval_spark.counting.moments import LevelSums, Moments
from synth_eval_spark.counting.pair_tables import Contingency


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
