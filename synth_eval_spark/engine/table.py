"""An opened input, as every scan sees it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from pyspark.sql import DataFrame
from pyspark.sql import types as T

from synth_eval_spark.config.reader import ReaderOptions
from synth_eval_spark.engine.snapshot.files import BlockFiles
from synth_eval_spark.engine.snapshot.kernel import Wanted
from synth_eval_spark.errors import InputError
from synth_eval_spark.model.record import Input
from synth_eval_spark.model.roles import TableId
from synth_eval_spark.values.canonical import Conventions
from synth_eval_spark.values.decoding import Decode, SmallWholes, Vocabulary
from synth_eval_spark.values.parsing import column_key

if TYPE_CHECKING:
    from synth_eval_spark.engine.memory import Memory
    from synth_eval_spark.inputs.storage import Storage

_WHOLE_DIGITS_IN_A_DOUBLE = 15
DURATION = "interval day to second"
MAY_HOLD_IDENTIFIERS = ("string", "bigint", "double")  # pandas stores whole numbers as doubles if one is missing.


def slot_names(count: int) -> list[str]:
    """Frames name their columns by position, so that no user's text has to be quoted in SQL."""
    return [f"_slot{position}" for position in range(count)]


@dataclass(frozen=True)
class Caveats:
    """What opening a table showed that bears on trusting its scores."""

    hiding: str | None = None  # What hides rows or values from this user, as in "has a row filter".
    warning: str | None = None
    has_other_text: bool = False  # Its file may have some that is in no cell: a title, notes or labels.


@dataclass(frozen=True)
class Content:
    """What a reader makes of a source."""

    frame: DataFrame
    names: list[str]
    rows: int | None = None  # If the reader has had to count them.
    version: int | None = None
    separator: str | None = None
    na_in_numbers: bool = False  # It has NA among its numbers, as R writes a missing value.
    caveats: Caveats = field(default_factory=Caveats)

    @classmethod
    def of(cls, frame: DataFrame, version: int | None = None) -> "Content":
        names = frame.columns
        return cls(_without_collations(frame.toDF(*slot_names(len(names)))), names, version=version)


def _without_collations(frame: DataFrame) -> DataFrame:
    """Spark hashes and compares collated text by other rules than plain text, so equal tables would seem to differ."""
    collated = {each.name for each in frame.schema if each.dataType.simpleString().startswith("string collate")}
    if not collated:  # An older Spark could not even parse the cast below.
        return frame
    plain = "cast({0} as string collate UTF8_BINARY) as {0}"
    return frame.selectExpr(*(plain.format(slot) if slot in collated else slot for slot in frame.columns))


@dataclass(frozen=True)
class Field:
    name: str
    slot: str
    type: str | None  # The type in which it goes to Python, or None if it can't be evaluated.
    conventions: Conventions = field(default_factory=Conventions)
    vocabulary: Vocabulary | None = None
    wholes: SmallWholes | None = None

    @property
    def known(self) -> Vocabulary | SmallWholes | None:
        """Every value that the column holds, if there are few enough to send to Python as short codes."""
        return self.vocabulary or self.wholes

    @property
    def sql(self) -> str:
        return f"cast({self.slot} as {self.type})"

    @property
    def reading(self) -> tuple[str, Conventions]:
        """All that decides its values. The rest only says how they travel."""
        return self.sql, self.conventions


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Columns of a frame, as `engine/snapshot` keeps them."""

    source: DataFrame  # It stands in for no other, such as a filter of this one.
    frame: DataFrame
    places: dict[str, int]  # By a field's SQL, which has its type.
    hashed: frozenset[int]  # The places that hold a text's hash.
    files: BlockFiles | None = None  # If its blocks are there, and not in the frame.

    def column(self, wanted: Field) -> Wanted | None:
        """How to read a field from it, if that can be done."""
        place = self.places.get(wanted.sql)
        if place is None or (place in self.hashed and not wanted.vocabulary):
            return None
        return Wanted(place, wanted.conventions, wanted.vocabulary if place in self.hashed else None)


@dataclass(frozen=True, eq=False)
class Table:
    input: Input
    frame: DataFrame
    fields: dict[str, Field]  # By column key, in the table's order.
    reader: ReaderOptions
    separator: str | None = None
    na_in_numbers: bool = False
    caveats: Caveats = field(default_factory=Caveats)
    link: str | None = None  # The linked table that it is one of. Its name and its columns' then start with that.
    # For a table whose columns are computed in Python: given their keys, what makes them from the frame's batches.
    derive: Callable[[Sequence[str]], Decode] | None = None
    snapshot: Snapshot | None = None
    storage: "Storage | None" = None
    may_change_unseen: bool = False  # Only reading it again can show that it has not.
    remembered: "tuple[DataFrame, Memory] | None" = None  # A frame, and what earlier runs have found of its rows.

    @property
    def id(self) -> TableId:
        """The same for a candidate's main table and its linked ones."""
        return TableId(self.input.role, self.input.name.removeprefix(f"{self.link}." if self.link else ""))

    @property
    def rows(self) -> int:
        return self.input.rows

    @property
    def memory(self) -> "Memory | None":
        """None once its rows have been changed by code that has no memory for the new ones."""
        frame, memory = self.remembered or (None, None)
        return memory if frame is self.frame else None

    def __str__(self) -> str:
        role, name = self.id
        titles = {"synthetic": f"candidate {name!r}", "released": f"the earlier release {name!r}"}
        if self.link:
            return f"the table {self.link!r} of {titles.get(role, 'real' if role == 'real' else 'the holdout')}"
        return titles.get(role, f"the {role} table")

    def has(self, name: str) -> bool:
        found = self.fields.get(column_key(name))
        return found is not None and found.type is not None

    def option(self, name: str) -> str:
        """How a message tells the user to set one of this table's reader options."""
        return f"`readers.{self.input.name}.{name}`"

    def expect_rows(self, seen: int) -> None:
        if seen != self.rows:
            raise table_changed(f"{self} had {self.rows:,} rows at the start of the run, and {seen:,} in a later scan")


def table_changed(evidence: str) -> InputError:
    return InputError(
        f"An input changed during the run: {evidence}. Scores from different states of a table can't be trusted. "
        "Name a Delta table or path, which is read at one version, or run on a copy that stays still."
    )


def sent_type(kind: T.DataType) -> str | None:
    if isinstance(kind, T.ArrayType | T.MapType | T.StructType | T.BinaryType | T.UserDefinedType):
        return None
    if isinstance(kind, T.IntegralType):
        return "bigint"
    if isinstance(kind, T.DecimalType):
        return "double" if kind.precision - kind.scale <= _WHOLE_DIGITS_IN_A_DOUBLE else "string"
    if isinstance(kind, T.DayTimeIntervalType):
        return DURATION
    name = kind.simpleString()
    if name.startswith(("variant", "geo")):
        return None
    return name if name in ("float", "double", "date", "timestamp", "timestamp_ntz") else "string"
