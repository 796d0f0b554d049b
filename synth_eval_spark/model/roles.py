"""Which table of a run is meant."""

from typing import Literal, NamedTuple

Role = Literal["real", "synthetic", "holdout", "population"]


class TableId(NamedTuple):
    role: Role
    name: str  # A candidate's own, and otherwise the role.


REAL = TableId("real", "real")
HOLDOUT = TableId("holdout", "holdout")
POPULATION = TableId("population", "population")
