"""What the searches found. None of it is a row of a table."""

from dataclasses import dataclass

import numpy as np

from synth_eval_spark.arrays import Floats, Ints
from synth_eval_spark.model.roles import TableId


@dataclass(frozen=True)
class Nearest:
    """For each query, the distances to its closest rows of one table, and how many rows tie for closest."""

    distances: Floats
    ties: Ints

    @property
    def closest(self) -> Floats:
        return self.distances[:, 0]

    @property
    def second(self) -> Floats:
        return self.distances[:, 1]


@dataclass(frozen=True)
class Guesses:
    """An attribute attack's tallies by cell of the secret: people who are in it, are guessed to be, and both."""

    actual: Floats
    guessed: Floats
    right: Floats


@dataclass(frozen=True)
class Queries:
    """The rows asked about from one table: how often each was drawn, and its subgroup."""

    repeats: Ints
    subgroup: Ints

    @property
    def count(self) -> int:
        return int(self.repeats.sum())

    def share(self, values: np.ndarray) -> float:
        return float(values @ self.repeats / self.count)


@dataclass(frozen=True)
class Lookup:
    """Names one search: whose rows are asked about, which table is searched, and by what distance."""

    asked: TableId
    searched: TableId
    weighted: bool = False  # Each column counts by the inverse of its entropy.
    secret: str | None = None
    knowledge: str | None = None  # Which columns the attacker who guesses `secret` knows.
    aligned: bool = False  # The searched table's columns are first mapped onto real's distributions.
    view: str | None = None  # Only these columns of a table of people are compared.


@dataclass(frozen=True)
class Neighbours:
    queries: dict[TableId, Queries]
    nearest: dict[Lookup, Nearest]
    guesses: dict[Lookup, Guesses]
