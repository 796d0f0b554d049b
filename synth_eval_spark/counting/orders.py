"""Which of two columns is the greater, row by row."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from synth_eval_spark.arrays import Floats, Ints
from synth_eval_spark.model.summary import Key

_ENOUGH_ROWS = 20


@dataclass(frozen=True)
class Orders:
    """Entry [i, j] is a number of rows."""

    greater: Ints  # In which i is greater than j.
    compared: Ints  # In which both are present.

    @classmethod
    def of(cls, columns: list[Floats]) -> "Orders":
        numbers = np.stack(columns)
        present = (~np.isnan(numbers)).astype(np.float64)
        greater = [np.count_nonzero(column > numbers, axis=1) for column in numbers]
        return cls(np.array(greater), (present @ present.T).astype(np.int64))

    def __add__(self, other: "Orders") -> "Orders":
        return Orders(self.greater + other.greater, self.compared + other.compared)

    def kept(self, but_for: float = 0) -> Iterator[tuple[int, int]]:
        """Each (lesser, greater) that holds in all but a share of the rows. Equal columns come both ways round."""
        for pair in combinations(range(len(self.greater)), 2):
            for order in (pair, pair[::-1]) if self.compared[pair] >= _ENOUGH_ROWS else ():
                if self.greater[order] <= but_for * self.compared[order]:
                    yield order


ORDERS: Key[Orders] = Key("orders")
