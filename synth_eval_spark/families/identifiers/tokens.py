"""Identifiers in a form that survives respelling, so that they can be looked for in any column.

A value's *token* is its letters and digits alone. A token's *stem* is a hash of all but its last digit, and its
*ending* is a bit for that digit. So one join on stems finds the real identifiers and also their near misses, which
show how often a match comes by chance.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synth_eval_spark.arrays import Flags, Ints
from synth_eval_spark.values.canonical import EXACT_WHOLE, Notation, Values
from synth_eval_spark.values.text import word_keys


def whole_numbers(values: Values) -> Flags:
    """The entries whose token is their key's digits, however they were stored or spelled."""
    size = np.abs(values.number)
    is_whole = ~np.isin(values.notation, [Notation.DATE, Notation.TIME]) & (size == np.floor(size))
    return is_whole if values.text is None else is_whole & (size < EXACT_WHOLE)


def plain(texts: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(texts, r"[^\pL\pN]+", "")


def without_zeros(tokens: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(tokens, "^0+([0-9]+)$", r"\1")


def stems_of(tokens: pa.Array) -> tuple[Ints, np.ndarray]:
    stem = word_keys(pc.replace_substring_regex(tokens, "[0-9]([^0-9]*)$", r"#\1"))
    last = pc.extract_regex(tokens, "(?P<digit>[0-9])[^0-9]*$").flatten()[0]
    return stem, np.left_shift(1, last.cast(pa.int32()).fill_null(10).to_numpy()).astype(np.int32)
