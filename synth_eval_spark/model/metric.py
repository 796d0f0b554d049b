"""All that the verdict and the writers know of a metric. Each family declares its own."""

from dataclasses import KW_ONLY, dataclass
from typing import Literal


@dataclass(frozen=True)
class Risk:
    """The wording of a share beyond chance, which has an interval. In each text, {} stands for the share."""

    failure: str
    share_of: Literal["real people", "the candidate's rows"] = "real people"
    _: KW_ONLY
    people: str | None = None  # Its line among the risks in people, where its check backs no other.
    sampled: bool = True  # It is measured on the `queries`, not on every row.
    is_copying: bool = True  # A value above 0 counts against being preferred.


@dataclass(frozen=True)
class InGroups:
    """The wording for a metric that is also scored for each subgroup."""

    heading: str
    exposed: str | None = None  # For a risk: what people are in a group that is over the limit, such as "copied".
    highest: str | None = None  # Otherwise: what holds in the group with the highest value.


@dataclass(frozen=True)
class Metric:
    name: str  # It is stored in users' tables, so it never changes.
    title: str  # For people who do not know it.
    _: KW_ONLY
    higher_is_safer: bool = False  # A limit on it is then a floor.
    is_count: bool = False  # It is a number of people, not a share.
    origin: float = 0.0  # Where its scale starts, from which the precision of its interval is reckoned.
    risk: Risk | None = None
    not_ruled_out: str | None = None  # What too wide an interval leaves open, with {} for its upper end.
    in_groups: InGroups | None = None
    headline: str | None = None  # Its heading in `history`, if it is shown there.
    charted: bool = False  # It is drawn among the report's risks.
    listed: bool = True  # It is shown under "Further scores". Turn this off if its family's section shows it.
    cair: str | None = None  # The published assessment that is of this metric.
