"""Values as coarsely as an attacker knows them."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from synth_eval_spark.arrays import Floats, Ints
from synth_eval_spark.values.canonical import MISSING, Conventions, Notation, Values
from synth_eval_spark.values.cells import Cells
from synth_eval_spark.values.text import read_text, word_keys

EVERYONE = -1  # The subgroup that stands for the whole table.
_TRUTHS = {"true": "1", "false": "0"}  # They are one value however a table spells them, so they stay one class.


@dataclass(frozen=True)
class Bands:
    """Numbers by their band's lower end: bands of one width from zero, or between the given cuts."""

    width: float | None = None
    cuts: tuple[float, ...] = ()

    def __call__(self, values: Values) -> Values:
        # Bands of times are given in seconds, and so are named in seconds.
        values = replace(values, notation=np.where(values.notation == Notation.TIME, Notation.NUMBER, values.notation))
        if self.width:
            # The rounding keeps 0.3 out of the band below it, where 0.3 / 0.1 would put it.
            return _with_numbers(values, np.floor(np.round(values.number / self.width, 9)) * self.width)
        lower_ends = np.array([self.cuts[0] - 1, *self.cuts], np.float64)
        return _with_numbers(values, lower_ends[np.searchsorted(self.cuts, values.number, "right")])

    def label(self, lower_end: str) -> str:
        try:
            low = float(lower_end)
        except ValueError:
            return lower_end
        ends = [low + self.width] if self.width else [cut for cut in self.cuts if np.float32(cut) > np.float32(low)]
        if self.cuts and len(ends) == len(self.cuts):
            return f"under {ends[0]:.10g}"
        return f"{low:.10g} to under {ends[0]:.10g}" if ends else f"{low:.10g} and over"


@dataclass(frozen=True)
class Period:
    """Dates by the start of their month or year."""

    unit: str

    def __call__(self, values: Values) -> Values:
        instants = np.nan_to_num(values.number).astype(np.int64).astype("datetime64[us]")
        starts = instants.astype(f"datetime64[{self.unit[0].upper()}]").astype("datetime64[us]")
        return _with_numbers(values, starts.astype(np.int64).astype(np.float64))

    def label(self, start: str) -> str:
        is_date = re.match("[0-9]{4}-[0-9]{2}-[0-9]{2}", start)
        return start[: 4 if self.unit == "year" else 7] if is_date else start


@dataclass(frozen=True)
class Recoding:
    """Codes by their first characters, or categories by a mapping that leaves the others as they are."""

    prefix: int | None = None
    mapping: tuple[tuple[str, str], ...] = ()

    def __call__(self, values: Values) -> Values:
        values = values.distinct()
        labels = [label if label in _TRUTHS else label and label[: self.prefix] for label in values.labels()]
        sources = pa.array([source for source, _ in self.mapping], pa.string())
        ways = [Conventions(keep_zeros=not values.code_width, dotted_codes=dotted) for dotted in (False, True)]
        ways += [Conventions(partial_dates=True)] * bool((values.notation == Notation.DATE).any())
        keys = [key for conventions in ways for key in read_text(sources, conventions)[0].key.tolist()]
        targets = dict(zip(keys, [target.strip().lower() for _, target in self.mapping] * len(ways), strict=True))
        text = pa.array([targets.get(*entry) for entry in zip(values.key.tolist(), labels, strict=True)], pa.string())
        alike = pa.array([_TRUTHS.get(each, each) for each in text.fill_null("").to_pylist()], pa.string())
        key = np.where(text.is_null().to_numpy(zero_copy_only=False), MISSING, word_keys(alike))
        return Values(np.full(len(key), np.nan), np.full(len(key), Notation.WORD), key, text, values.index)

    def label(self, text: str) -> str:
        return text


Generalisation = Bands | Period | Recoding


def _with_numbers(values: Values, numbers: Floats) -> Values:
    """Words and missing values stay as they are."""
    other = np.isnan(values.number)
    coarse = replace(values, number=np.where(other, np.nan, numbers + 0.0), exact_key=None, code_width=0)
    return replace(coarse, exact_key=np.where(other, values.key, coarse.key))


@dataclass(frozen=True)
class View:
    """One of a batch's columns, as it is or generalised."""

    position: int
    generalisation: Callable[[Values], Values] | None = None

    def of(self, columns: list[Values]) -> Values:
        values = columns[self.position]
        return self.generalisation(values) if self.generalisation else values


@dataclass(frozen=True)
class Grouper:
    """Each row's subgroup."""

    view: View
    cells: Cells
    group_of_cell: Ints

    @property
    def size(self) -> int:
        return int(self.group_of_cell.max()) + 1

    def of(self, columns: list[Values]) -> Ints:
        return self.group_of_cell[self.cells.of(self.view.of(columns))]
