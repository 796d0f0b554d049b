"""The real table's columns, as profiling found them."""

from dataclasses import dataclass, field
from typing import Literal

from synth_eval_spark.arrays import Floats, Ints
from synth_eval_spark.model.roles import TableId
from synth_eval_spark.values.canonical import Kind, ValueType
from synth_eval_spark.values.cells import Cells
from synth_eval_spark.values.histogram import Clusters, Landmarks
from synth_eval_spark.values.parsing import column_key

# What marks a column out as one that may name people.
NEARLY_UNIQUE = 0.8  # The share of its values that are distinct.
LEAST_VALUES = 100
MOST_PLACEHOLDERS = 10  # Values such as "unknown", which many people share.


@dataclass(frozen=True)
class Column:
    """A column of the real table."""

    name: str
    kind: Kind
    holds: ValueType
    cells: Cells
    real_rows: Ints  # In each cell.
    labels: tuple[str, ...] = field(default=(), repr=False)  # Of a categorical's commonest values.
    whole: bool = False
    clusters: Clusters | None = None
    quintiles: Floats | None = field(default=None, repr=False)  # A numeric's edges, were `bins` 5.
    landmarks: Landmarks | None = None  # A numeric's, without which no edge of its bands is shown.
    words: tuple[str, ...] = ()  # Words among a numeric column's values, if they are common enough to be shown.
    distinct: int | None = None  # None where there are too many numbers to have been counted.
    seen_as_text: bool = False  # It holds dates known in part, and the user's conditions treat it as text.
    long: bool = False  # It holds whole numbers that are as long as identifiers.
    unnamed: bool = False  # Its labels are "(value 1)" and so on, since a value could name a person.
    kind_given: bool = False  # By the user, in `kinds`.
    unsettled_key: bool = False  # Its values repeat, but look like people's numbers, and the user has not said.
    identifies: bool = False  # A whole value is one person's: it is an identifier, or free text that never repeats.
    words_per_row: float = 0  # Above 0 if it is to be searched for phrases.
    made_from: str | None = None  # In a table of people: the key of the given column that this one describes.
    rows_for_a_person: float = 1  # On average, if it describes the person and so repeats in all their rows.
    min_rows: int | None = None  # In place of the profile's, where the people in each cell were counted.

    @property
    def key(self) -> str:
        return column_key(self.name)

    @property
    def missing_rows(self) -> int:
        """In a numeric column, those with a word count too."""
        return int(self.real_rows[self.cells.missing :].sum())


@dataclass(frozen=True)
class Subgroups:
    """The subgroups of the `by` column. The last pools the small ones, and values that real never has."""

    labels: tuple[str, ...]
    real_rows: Ints
    hidden: frozenset[int]  # Groups whose size is too small to show, or would give away one that is.


@dataclass(frozen=True)
class Unit:
    """What the subgroups, the analyses and the privacy scores count."""

    name: Literal["rows", "people"] = "rows"
    fewest: int = 1  # So many are sure to be `min_cell` people.

    def in_people(self, count: int) -> int | None:
        """For the record, which has no number of people where only rows were counted."""
        return count if self.name == "people" else None


@dataclass(frozen=True)
class Profile:
    """The real table's columns, and what reading the other tables showed."""

    columns: list[Column]  # Those that are evaluated, in the real table's order.
    identifiers: list[Column]  # And free text. These are searched for, and not compared.
    unreadable: dict[tuple[TableId, str], int]  # Rows that count as missing, by table and column name.
    min_rows: int = 1  # The fewest rows that are sure to be `min_cell` people.
    unit: Unit = field(default_factory=Unit)
    clustering: float = 1.0  # How many rows are worth one independent row.
    # In a table of people: a digest of each one's whole history, and the places of the columns that attacks also
    # compare by themselves, by a few words for them.
    whole_row: Column | None = None
    views: dict[str, tuple[int, ...]] = field(default_factory=dict)
    likely_key: tuple[str, ...] = ()  # Without `person`: the names of the columns that seem to say whose each row is.
    # By table and column name: the rule for `coarsened`, where it has labels such as 20-24 and real has numbers.
    band_rules: dict[tuple[TableId, str], str] = field(default_factory=dict)

    @property
    def texts(self) -> list[Column]:
        return [column for column in self.identifiers + self.columns if column.words_per_row]

    def named(self, names: tuple[str, ...]) -> list[Column]:
        by_key = {column.key: column for column in self.columns}
        return [by_key[key] for key in dict.fromkeys(map(column_key, names))]


@dataclass(frozen=True)
class Unmatched:
    """The names of a candidate's columns that were not compared."""

    unchecked: list[str]  # Real columns that it holds, but that another table lacks.
    own: list[str]  # Columns that real lacks, and that are not constant.
    lacking: list[str]  # Real columns that it lacks, identifiers aside. One in `own` may be such a column renamed.
