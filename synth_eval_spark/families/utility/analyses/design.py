"""An analysis as a regression. A mean by group is one too, on the groups alone.

Its *parameters* are a constant, then each number centred and scaled, then every level of each factor. No level is left
out: a coefficient against the reference level is a contrast between two parameters, taken after the fit.
"""

from dataclasses import dataclass

import numpy as np

from synth_eval_spark.arrays import Ints


@dataclass(frozen=True)
class Number:
    name: str
    field: str  # In the frame of encoded rows.
    centre: float
    scale: float
    unit: float  # What its coefficient is for one of: a day for dates, and otherwise 1.


@dataclass(frozen=True)
class Factor:
    name: str
    field: str
    labels: tuple[str | None, ...]  # None for a pool of values, which is fitted but never shown.


@dataclass(frozen=True)
class Design:
    model: str
    numbers: tuple[Number, ...]
    factors: tuple[Factor, ...]
    is_weighted: bool
    is_clustered: bool

    @property
    def is_robust(self) -> bool:
        """Whether its standard errors come from the spread of the residuals, and not from the model."""
        return self.is_weighted or self.is_clustered or self.model == "mean"

    @property
    def starts(self) -> Ints:
        """Each factor's first parameter, and then the number of parameters."""
        return np.cumsum([1 + len(self.numbers), *(len(each.labels) for each in self.factors)])

    @property
    def size(self) -> int:
        return int(self.starts[-1])

    @property
    def record(self) -> np.dtype:
        """One row. A weight or a person that it does not need takes no room."""
        return np.dtype(
            [
                ("outcome", "f8"),
                ("weight", "f8", (int(self.is_weighted),)),
                ("person", "i8", (int(self.is_clustered),)),
                ("numbers", "f8", (len(self.numbers),)),
                ("levels", "i2", (len(self.factors),)),
            ]
        )
