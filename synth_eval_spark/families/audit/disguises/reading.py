"""A way to read a candidate's columns in real's units and codes."""

from collections.abc import Callable
from dataclasses import dataclass, field

from synth_eval_spark.values.canonical import Values


@dataclass(frozen=True)
class Reading:
    """Columns are given by their places. It is learned from real and the holdout pooled, so it favours neither."""

    name: str  # Words that can follow "with", such as "its scales reversed".
    maps: dict[int, Callable[[Values], Values]] = field(repr=False)
    sources: dict[int, int] = field(default_factory=dict)  # Where a column is found, if not in its own place.

    def __call__(self, columns: list[Values]) -> list[Values]:
        moved = (columns[self.sources.get(place, place)] for place in range(len(columns)))
        return [self.maps[place](values) if place in self.maps else values for place, values in enumerate(moved)]
