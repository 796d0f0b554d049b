"""The one form in which every metric sees a column, whatever its type or spelling.

A value has a *number* (NaN for words and for missing) and a 64-bit *key* that is equal for equal values. Missing has a
key like any other value, so that it matches itself in every group and join.
"""

from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Literal

import numpy as np
import pyarrow as pa

from synth_eval_spark.arrays import LONG, Array, Flags, Floats, Ints, taken
from synth_eval_spark.values.clock import time_label
from synth_eval_spark.values.parsing import date_label

# A whole number is its own key. So missing's key, and the mask that marks a fraction's, are far from any number that a
# table is likely to hold.
MISSING = -0x5A3C_96E1_7B24_D80F
_FRACTION = 0x6C8E_9CF5_7093_2BD5
EXACT_WHOLE = 2.0**53

Kind = Literal["identifier", "text", "categorical", "numeric"]
NOT_COMPARED = {"identifier": "an identifier", "text": "free text"}  # These kinds are only searched for.

ValueType = Literal["text", "number", "date", "time", "boolean"]


class Notation(IntEnum):
    MISSING = 0
    WORD = 1
    NUMBER = 2
    PADDED = 3  # Digits with a leading zero.
    BOOLEAN = 4
    DATE = 5
    TIME = 6  # A time of day or a duration.


@dataclass(frozen=True)
class Conventions:
    """How to read one column of one table."""

    missing: tuple[str, ...] = ()
    decimal: str = "."
    day_first: bool | None = None  # While this is None, a date such as 03/04/2020 is read as a word.
    date_format: str | None = None
    keep_zeros: bool = False  # 007 and 7 are different values. Set only where real's column could hold both.
    dotted_codes: bool = False  # 250.0 and 250.00 are two codes, not one number.
    code_width: int = 0  # The width to which labels are padded with zeros.
    partial_dates: bool = False  # 1974 and 1974-03 are dates.
    one_open_end: bool = True  # Every program's largest time is one value, and so is its smallest.
    respelled: tuple[tuple[str, str], ...] = ()  # Folded text, and what to read in its place.
    only: ValueType | None = None  # What a numeric column holds. Any other value in it counts as missing,
    words: tuple[str, ...] = field(default=(), repr=False)  # but for these, which real has among its numbers.


@dataclass(frozen=True)
class Values:
    """One column of a batch.

    The arrays have one *entry* for each row or, where there is an `index`, for each spelling, so that a spelling is
    parsed once. `index` then gives each row's entry.
    """

    number: Floats
    notation: Array
    exact_key: Ints | None = None
    text: pa.Array | None = field(default=None, repr=False)
    index: Array | None = None
    code_width: int = 0
    unreadable: Flags | None = None  # Entries that are missing only because they are not what the column holds.

    @property
    def key(self) -> Ints:
        return number_keys(self.number) if self.exact_key is None else self.exact_key

    def per_row(self, entries: Array) -> Array:
        return entries if self.index is None else taken(entries, self.index)

    def numbers(self) -> Floats:
        return self.per_row(self.number)

    def keys(self) -> Ints:
        return self.per_row(self.key)

    def take(self, entries: Ints) -> "Values":
        text = None if self.text is None else self.text.take(entries)
        unreadable = None if self.unreadable is None else self.unreadable[entries]
        parts = self.number[entries], self.notation[entries], self.key[entries]
        return Values(*parts, text, code_width=self.code_width, unreadable=unreadable)

    def of_rows(self, rows: Ints) -> "Values":
        """With an entry for each of these rows."""
        return self.take(rows if self.index is None else self.index[rows])

    def distinct(self) -> "Values":
        """The same rows, with one entry for each key."""
        _, first, index = np.unique(self.key, return_index=True, return_inverse=True)
        return replace(self.take(first), index=self.per_row(index))

    def labels(self) -> list[str | None]:
        """Each entry as text that does not depend on how it was spelled."""
        texts = [None] * len(self.number) if self.text is None else self.text.to_pylist()
        entries = zip(self.notation.tolist(), self.number.tolist(), self.key.tolist(), texts, strict=True)
        return [self._label(*entry) for entry in entries]

    def _label(self, notation: int, number: float, key: int, text: str | None) -> str | None:
        if key == MISSING:
            return None
        if notation in (Notation.WORD, Notation.BOOLEAN):
            return text
        if notation == Notation.DATE:
            return date_label(number)
        if notation == Notation.TIME:
            return time_label(number)
        if abs(number) >= 2.0**63:
            return text or repr(number)
        return str(key).zfill(self.code_width) if number.is_integer() else str(np.float32(number))


def number_keys(number: Floats) -> Ints:
    """Fractions compare at single precision, so that a FLOAT copy of a DOUBLE column matches."""
    if len(number) >= LONG:
        from synth_eval_spark.array_loops import keys_of_numbers

        return keys_of_numbers(np.require(number, np.float64, ["C", "W"]), MISSING, _FRACTION)
    with np.errstate(over="ignore", invalid="ignore"):
        rounded = np.where(number == np.floor(number), number, number.astype(np.float32))
        whole = rounded.astype(np.int64)
    # Some processors make the largest whole number of 2^63, which would then seem equal to it.
    keys = np.where((whole == rounded) & (rounded < 2.0**63), whole, rounded.view(np.int64) ^ _FRACTION)
    keys[np.isnan(number)] = MISSING
    return keys
