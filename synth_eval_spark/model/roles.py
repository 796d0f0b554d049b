"""Which table of a run is meant."""

from typing import Literal, NamedTuple

Role = Literal["real", "synthetic", "holdout", "population", "released"]


class TableId(NamedTuple):
    role: Role
    name: str  # A candidate's own, an earlier release's number, and otherwise the role.


REAL = TableId("real", "real")
HOLDOUT = TableId("holdout", "holdout")
POPULATION = TableId("population", "population")


def release(number: int) -> TableId:
    """An earlier release, counted from 1."""
    return TableId("released", f"released_{number}")
