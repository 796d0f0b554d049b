"""What a family of metrics is, and what a run gives it at each step."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, TypeVar

from markupsafe import Markup

from synth_eval_spark.arrays import Ints
from synth_eval_spark.config.settings import Settings
from synth_eval_spark.counting.counts import Common
from synth_eval_spark.counting.extra_counts import ExtraCounts
from synth_eval_spark.model.metric import Metric
from synth_eval_spark.model.reasons import Loss, Reason
from synth_eval_spark.model.record import Check, Record
from synth_eval_spark.model.roles import TableId
from synth_eval_spark.model.scores import Score, Scores
from synth_eval_spark.secrecy.blurring import EXACT, Blur
from synth_eval_spark.values.columns import Column, Profile
from synth_eval_spark.values.person_ids import Owners

if TYPE_CHECKING:  # These need PySpark, which a report does not.
    from synth_eval_spark.engine.run_tables import Tables
    from synth_eval_spark.engine.shuffle.joins import Join
    from synth_eval_spark.engine.spark.scratch import Scratch
    from synth_eval_spark.people.related import Related
    from synth_eval_spark.profiling.subgroups import By

Found = TypeVar("Found")  # What a family's scan gives the driver. Its size must not grow with the rows.

NO_QUASI_IDENTIFIERS = "No quasi-identifiers were given."
NO_SENSITIVE = "No sensitive columns were given."


@dataclass(frozen=True)
class Prepared:
    """The opened tables, with every column settled."""

    tables: "Tables"
    profile: Profile
    by: "By | None"
    settings: Settings
    warn: Callable[[str], None]
    owners: Owners
    related: "Related"
    scratch: "Scratch | None" = None  # For the `Lifetime` of what a scan keeps for itself.


@dataclass(frozen=True)
class Scoring:
    """What a family scores with, beside what its own scan found."""

    common: Common
    settings: Settings
    blur: Blur = EXACT  # Set when the scores are to be shown. See `secrecy.blurring`.

    @property
    def unit(self) -> str:
        """What the privacy scores count."""
        return self.common.profile.unit.name

    @property
    def known(self) -> list[Column]:
        """The quasi-identifiers."""
        return self.common.profile.named(self.settings.quasi_identifiers)

    @property
    def blur_of_matches(self) -> Blur:
        """For a share of people who are matched. The few who are not may be those with a rare value."""
        return self.blur if any(map(self.blur.has_small_count, self.common.profile.columns)) else EXACT

    def by_subgroup(self, metric: str, score: Callable[[int], Score]) -> Iterator[Score]:
        """A score for each group of `by` that is large enough to have one."""
        groups, least = self.common.subgroups, self.common.profile.unit.fewest
        for group, label in enumerate(groups.labels if groups else ()):
            if groups and groups.real_rows[group]:
                too_few = Score(metric=metric, note=f"These groups have fewer than {least} real {self.unit} in all.")
                yield replace(score(group) if groups.real_rows[group] >= least else too_few, subgroup=label)

    def noting_generalisation(self, scores: list[Score]) -> list[Score]:
        rules = ((name, self.settings.generalisation(name)) for name in self.settings.quasi_identifiers)
        known = "; ".join(f"{name} {rule}" for name, rule in rules if rule)
        return [replace(each, note=each.note or f"The attacker knows {known}.") for each in scores] if known else scores


@dataclass(frozen=True)
class Case:
    """One candidate, scored and checked."""

    table: TableId
    scores: Scores
    of_holdout: Scores  # The holdout's, in a candidate's place.
    checks: dict[str, Check]  # By metric.
    has_backups: bool  # False if `limits` dropped the check that carries the backups.
    run: Scoring


@dataclass
class Review:
    """What a family has to say of a candidate, beyond its checks."""

    doubts: list[Reason] = field(default_factory=list)  # Any one of these stops a pass.
    causes: list[Reason] = field(default_factory=list)  # They explain a check that failed.
    # Signs of a leak that is within the limits, by topic. Only the first family's sign on a topic is shown.
    signs: dict[str, Reason] = field(default_factory=dict)
    remarks: list[Reason] = field(default_factory=list)  # Said whatever the verdict.
    reach: dict[str, Any] = field(default_factory=dict)  # Figures for a pass: what the attacks found and could see.
    details: dict[str, dict[str, Any]] = field(default_factory=dict)  # By metric: figures for its check's reason.
    copying: float = 0.0  # The share that the signs show to be copied, which counts against being preferred.
    tilt: float = 0.0  # A sure edge of real's people over the holdout's, which only settles a close contest.
    findings: list[str] = field(default_factory=list)  # What drives a risk.
    fixes: list[str] = field(default_factory=list)  # For whoever made the candidate, most pressing first.
    losses: list[Loss] = field(default_factory=list)  # Any one of these makes it not usable.
    distances: dict[str, list[float]] = field(default_factory=dict)  # As `Candidate` stores them.
    ranking: dict[str, list[float]] = field(default_factory=dict)
    curves: dict[str, tuple[list[float], list[float]]] = field(default_factory=dict)


def lacking_quasi_identifiers(metrics: Iterable[Metric]) -> Review:
    return Review(details={metric.name: {"lacks": "quasi_identifiers"} for metric in metrics})


@dataclass(frozen=True)
class Suspects:
    """Rows of a candidate for `matches`, the most suspect first."""

    keys: tuple[str, ...]  # The columns that the digests are of. If that is just PERSON, they are people's ids.
    digests: Ints
    agreeing: list[tuple[str, ...]]  # For each row, the columns in which it is like a real person.
    are_kept_back: bool = False  # The verdict rests on these, so they are not listed, whoever else suspects them.


class Family(ABC, Generic[Found]):
    """Metrics that share a scan.

    Every command imports every family. So `scan` imports what needs PySpark, and `section` what needs matplotlib,
    inside the method.
    """

    name: ClassVar[str]  # As `only` takes it.
    subject: ClassVar[str]  # What it measures, in a few plain words.
    question: ClassVar[Literal["privacy", "fidelity"]]  # The part of the report that it belongs in.
    metrics: ClassVar[tuple[Metric, ...]]
    optional: ClassVar[bool] = True  # If not, it runs whatever `only` says.
    runs_with: ClassVar[tuple[str, ...]] = ()  # If it has any, `only` does not name it, and it runs with any of these.
    # With `person`, it scans either each table of rows as given, or one table that has a row for each person.
    counts: ClassVar[Literal["rows", "people"]] = "people"
    needs_person: ClassVar[bool] = False
    options: ClassVar[tuple[str, ...]] = ()  # Those that mean nothing without it.
    needs_pairs: ClassVar[bool] = False  # In `Common.counts`.
    needs_whole_rows: ClassVar[bool] = False  # The candidates', in `Common.whole_rows`.
    scans_last: ClassVar[bool] = False  # It is slow, so it waits for the scans that could still refuse the run.

    def is_among(self, only: Collection[str]) -> bool:
        return any(name in only for name in self.chosen_by) or not self.optional

    @property
    def chosen_by(self) -> tuple[str, ...]:
        """The names in `only` that make it run."""
        return self.runs_with or (self.name,)

    def has_work(self, profile: Profile) -> bool:
        return True

    def check(self, run: Prepared) -> None:
        """Refuse options that don't suit the tables, before anything is scanned."""
        return

    def extra_counts(self, run: Prepared) -> ExtraCounts | None:
        return None

    def extra_join(self, run: Prepared) -> "Join[Any] | None":
        """One that is to share the passes and the shuffle of the common counts. `Common.joined` has what it finds."""
        return None

    @abstractmethod
    def scan(self, run: Prepared, common: Callable[[], Common]) -> Found:
        """Read the tables. Families scan side by side with the common counts, for which `common()` waits."""

    @abstractmethod
    def score(self, found: Found, table: TableId, run: Scoring) -> Iterable[Score]:
        """One table against real, without Spark. The holdout is scored too, which gives the baselines."""

    def compare(self, scores: dict[TableId, list[Score]], run: Scoring) -> list[Score]:
        """Scores that are about several candidates."""
        return []

    def review(self, found: Found, case: Case) -> Review:
        return Review()

    def suspects(self, found: Found, table: TableId, failed: Mapping[str, float]) -> Iterable[Suspects]:
        """`failed` has the limit of each check that the candidate failed."""
        return ()

    def plan(self, run: Prepared) -> list[str]:
        """For a dry run: the size of any search."""
        return []

    def in_people(self, record: Record, name: str, scores: Scores) -> Iterable[str]:
        """Lines about one candidate, for the report's risks in people."""
        return ()

    def on_use(self, scores: Scores) -> Iterable[str]:
        """Lines about one candidate, to go beside whether it is usable."""
        return ()

    def section(self, record: Record, scores: dict[str, Scores]) -> Markup:
        """Its part of the report, from a saved result alone."""
        return Markup()
