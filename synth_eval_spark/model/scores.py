"""One measurement, and a candidate's measurements by metric."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

APPROXIMATE = "Approximate, so that a small count of real people can't be worked out."


class Approximate(float):
    """A figure that stands in for the true one. A score that has one for its value says so in its note."""


@dataclass(slots=True, kw_only=True)
class Score:
    candidate: str = ""
    metric: str
    column: str | None = None
    other_column: str | None = None
    detail: str | None = None
    subgroup: str | None = None
    value: float | None = None
    low: float | None = None
    high: float | None = None
    baseline: float | None = None
    rows: int | None = None
    note: str | None = None

    def __post_init__(self) -> None:
        if isinstance(self.value, Approximate) and APPROXIMATE not in (self.note or ""):
            self.note = f"{self.note} {APPROXIMATE}" if self.note else APPROXIMATE
        # Spark refuses numpy's own numbers when the scores are written to Delta.
        self.value, self.low, self.high, self.baseline = (
            None if number is None else float(number) for number in (self.value, self.low, self.high, self.baseline)
        )
        self.rows = None if self.rows is None else int(self.rows)
        if self.value is not None and not math.isfinite(self.value):
            self.value, self.note = None, self.note or "The values are too large or too few to compute this."

    @property
    def group(self) -> str | None:
        """Of the run's `by`. With a `column`, `subgroup` is instead that column's level in an analysis."""
        return None if self.column else self.subgroup

    @property
    def place(self) -> tuple[str | None, ...]:
        """What tells this score from the candidate's others."""
        return self.metric, self.column, self.other_column, self.detail, self.subgroup


class Scores:
    """One candidate's scores, by metric."""

    def __init__(self, scores: list[Score], candidate: str, shown: Iterable[Score] = ()) -> None:
        """`shown` are the same scores as they will be stored, which are all that a sentence may quote."""
        self._shown = {each.place: each for each in shown if each.candidate == candidate}
        self._by_metric: dict[str, list[Score]] = {}
        for score in scores:
            if score.candidate == candidate:
                self._by_metric.setdefault(score.metric, []).append(score)

    def shown(self, score: Score) -> Score:
        return self._shown.get(score.place, score)

    def every(self, metric: str) -> list[Score]:
        return self._by_metric.get(metric, [])

    def overall(self, metric: str) -> list[Score]:
        """Without the groups of `by`, and without the IDRs of smaller sets of the quasi-identifiers."""
        return [s for s in self.every(metric) if s.group is None and not (metric == "idr" and s.detail is not None)]

    def surely(self, *metrics: str) -> float:
        """The highest lower bound among these risks, or 0."""
        return max([0.0, *(score.low or 0 for metric in metrics for score in self.overall(metric))])

    def one(self, metric: str) -> Score:
        """The score of a metric that has one row for the table; without a value if it was not measured."""
        return next(iter(self.overall(metric)), Score(metric=metric))
