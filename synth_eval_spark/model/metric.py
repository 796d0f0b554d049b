"""All that the verdict and the writers know of a metric. Each family declares its own."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Literal

from synth_eval_spark.model.reasons import Reason
from synth_eval_spark.model.record import Check
from synth_eval_spark.model.scores import Score

DEFAULT = "this tool's default"


@dataclass(frozen=True)
class Required:
    """A default check that a pass rests on: it must be measured, precise enough, and within its limit."""

    limit: float
    whose: str = DEFAULT
    carries_backups: bool = False  # Dropping it in `limits` drops every backup check, which leaves the paper's rule.


@dataclass(frozen=True)
class Backup:
    """A default check that sees what may blind a required one. It can fail a candidate, but no pass rests on it."""

    of: str  # The required check. The backup shares its limit, and is dropped with it.
    least_limit: float | None = None
    # The limit is raised if the holdout, scored as a candidate, is over it: on this metric, or the one named here.
    holdout_metric: str | None = None
    grows_with_rows: bool = False  # What chance gives is in proportion to the candidate's rows.


@dataclass(frozen=True)
class WhereFound:
    """A default check that applies wherever there is a score. One that has no value stops a pass."""

    limit: float


DefaultCheck = Required | Backup | WhereFound


@dataclass(frozen=True)
class Risk:
    """The wording of a share beyond chance, which has an interval. In each text, {} stands for the share."""

    failure: str
    share_of: Literal["real people", "the candidate's rows"] = "real people"
    _: KW_ONLY
    not_ruled_out: str | None = None  # Only for a risk that is precise enough to count people by.
    people: str | None = None  # Its line on the first page, where it is a required check.
    sampled: bool = True  # It is measured on the `queries`, not on every row.
    is_copying: bool = True  # A value above 0 counts against being preferred.


@dataclass(frozen=True)
class InGroups:
    """How a metric that is also scored for each group of `by` is told."""

    heading: str
    exposed: str | None = None  # For a risk: what people are in a group that is over the limit, such as "copied".
    highest: str | None = None  # Otherwise: what holds in the group with the highest value.


@dataclass(frozen=True)
class Metric:
    name: str  # It is stored in users' tables, so it never changes.
    title: str  # For people who do not know it.
    _: KW_ONLY
    higher_is_safer: bool = False  # A limit on it is then a floor.
    with_holdout: DefaultCheck | None = None
    without_holdout: DefaultCheck | None = None
    risk: Risk | None = None
    explain: Callable[[Check, Score], Reason | None] | None = None  # In place of the usual words for a check.
    in_groups: InGroups | None = None
    headline: str | None = None  # Its heading in `history`, if it is shown there.
    charted: bool = False  # It is drawn among the report's risks.
    listed: bool = True  # It is in the report's last table, for want of a place in its family's section.
    cair: str | None = None  # The published assessment that is of this metric.

    def default_check(self, use_holdout: bool) -> DefaultCheck | None:
        return self.with_holdout if use_holdout else self.without_holdout
