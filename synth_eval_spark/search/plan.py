"""What is to be searched for, and by what distance."""

from dataclasses import dataclass
from typing import NamedTuple

from synth_eval_spark.arrays import Ints
from synth_eval_spark.model.roles import TableId
from synth_eval_spark.search.features import Encoder
from synth_eval_spark.search.neighbours import Lookup


@dataclass(frozen=True)
class Axis:
    """One feature's part in a distance."""

    feature: int
    weight: float
    low: float = 0.0
    span: float = 0.0  # The real range; 0 means that values are simply equal or not.


@dataclass(frozen=True)
class Search:
    axes: tuple[Axis, ...]
    queries: Ints  # A row for each axis, a column for each query.
    depth: int
    label: int | None = None  # The feature that neighbours vote on.


@dataclass(frozen=True)
class Space:
    """A distance, and any feature to vote on. Lookups in one space share one index of the searched table."""

    axes: tuple[Axis, ...]
    label: int | None = None


class Wanted(NamedTuple):
    space: Space
    depth: int  # How many neighbours.


@dataclass(frozen=True)
class SearchPlan:
    keys: list[str]
    encoder: Encoder
    subgroup: int | None  # The feature that holds each row's subgroup.
    lookups: dict[Lookup, Wanted]
    aligned: dict[TableId, Encoder]  # By candidate: an encoder that first maps its units and codes onto real's.
