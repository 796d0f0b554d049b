"""The records of a finished run. The JSON file is a `Record`, field for field.

A new field needs a default, which is what older results then show. Older releases skip a field that they don't know,
so FORMAT_VERSION rises only for a change that would make them misread a result.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from synth_eval_spark.errors import InputError

FORMAT_VERSION = 1
HEADLINE = ("idr", "copy_risk", "membership_risk", "hellinger_mean", "dpc_mean")

Verdict = Literal["pass", "fail", "inconclusive"]
HoldoutUse = Literal["used", "set aside", "none"]


def require_format(version: object, source: str) -> None:
    if version in range(1, FORMAT_VERSION + 1):
        return
    if not isinstance(version, int) or version < 1:
        raise InputError(f"{source} has no format version that any release wrote. Name results of `synth-eval run`.")
    raise InputError(
        f"{source} is in format version {version}, and this release reads up to version {FORMAT_VERSION}. "
        "Upgrade synth-eval-spark."
    )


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
        if self.value is not None and not math.isfinite(self.value):
            self.value, self.note = None, self.note or "The values are too large or too few to compute this."

    @property
    def place(self) -> tuple[str | None, ...]:
        """What tells this score from the candidate's others."""
        return self.metric, self.column, self.other_column, self.detail, self.subgroup


@dataclass(slots=True, kw_only=True)
class Check:
    candidate: str
    metric: str
    value: float | None
    low: float | None
    high: float | None
    baseline: float | None
    limit: float
    whose: str
    outcome: Literal["pass", "fail", "not computed"]
    note: str | None = None


@dataclass(slots=True, kw_only=True)
class Cell:
    """One bar of a column's distribution. The counts and shares of a suppressed cell are None."""

    candidate: str
    column: str
    position: int
    label: str
    real_rows: int | None
    synthetic_rows: int | None
    real_share: float | None
    synthetic_share: float | None
    suppressed: bool


@dataclass(kw_only=True)
class Candidate:
    verdict: Verdict
    usable: bool | None
    preferred: bool = False
    reasons: list[str]
    next_steps: list[str] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)  # What drives the risk, and who is exposed.
    fixes: list[str] = field(default_factory=list)  # For whoever made the candidate, most pressing first.
    # Distances from synthetic rows to the closest row of real and of the holdout, at percentiles 1 to 99.
    distances: dict[str, list[float]] = field(default_factory=dict)


@dataclass(kw_only=True)
class Input:
    role: Literal["real", "synthetic", "holdout", "population"]
    name: str
    source: str
    version: int | None
    pinned: bool
    rows: int


@dataclass(kw_only=True)
class Run:
    run_id: str
    dataset: str | None
    started_at: datetime
    finished_at: datetime
    seed: int
    package_version: str
    holdout: HoldoutUse
    inputs: list[Input]
    configuration: dict[str, Any]


@dataclass(kw_only=True)
class Record:
    format_version: int = FORMAT_VERSION
    run: Run
    columns: dict[str, str]
    left_out: dict[str, str]  # Why each column of real that was not evaluated was not.
    warnings: list[str]
    candidates: dict[str, Candidate]
    checks: list[Check]
    cair: dict[str, str]  # By metric: how Hyrup and colleagues rated it as published.
    scores: list[Score]
    distributions: list[Cell]

    def rows(self, role: str, name: str | None = None) -> int:
        return next(each.rows for each in self.run.inputs if each.role == role and name in (None, each.name))


@dataclass
class PastRun:
    """What `history` shows of a run."""

    run_id: str
    dataset: str | None
    finished_at: datetime
    inputs: list[Input]
    configuration: dict[str, Any]
    verdicts: dict[str, str] = field(default_factory=dict)
    scores: dict[tuple[str, str], float | None] = field(default_factory=dict)  # By candidate and metric.


@dataclass
class Plan:
    """What a dry run shows."""

    inputs: list[Input]
    columns: dict[str, str]
    limits: list[tuple[str, float, str]]  # Metric, limit and whose it is.
    searches: list[str]


class Scores:
    """One candidate's scores, by metric."""

    def __init__(self, scores: list[Score], candidate: str, shown: Iterable[Score] = ()) -> None:
        """`shown` are the same scores as they will be stored, with those of hidden groups rounded."""
        self._shown = {each.place: each for each in shown if each.candidate == candidate and each.subgroup is not None}
        self._by_metric: dict[str, list[Score]] = {}
        for score in scores:
            if score.candidate == candidate:
                self._by_metric.setdefault(score.metric, []).append(score)

    def shown(self, score: Score) -> Score:
        return self._shown.get(score.place, score)

    def every(self, metric: str) -> list[Score]:
        return self._by_metric.get(metric, [])

    def national(self, metric: str) -> list[Score]:
        """Without subgroups, and without the IDRs of other choices of quasi-identifiers."""
        return [s for s in self.every(metric) if s.subgroup is None and not (metric == "idr" and s.detail is not None)]

    def one(self, metric: str) -> Score:
        """The score of a metric that has one row for the table; without a value if it was not measured."""
        return next(iter(self.national(metric)), Score(metric=metric))
