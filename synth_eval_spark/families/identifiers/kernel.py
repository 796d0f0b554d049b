"""Take columns apart into tokens, for the join that looks for identifiers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synth_eval_spark.arrays import distinct, record_batch
from synth_eval_spark.families.identifiers.hashes.kernel import forms
from synth_eval_spark.families.identifiers.tokens import plain, stems_of, whole_numbers, without_zeros
from synth_eval_spark.profiling.own_values import ADDRESS, NO_VALUE
from synth_eval_spark.values.canonical import MISSING, Values
from synth_eval_spark.values.decoding import Batch
from synth_eval_spark.values.text import matches, word_keys

STEM_SCHEMA = "place int, digits_only boolean, stem long, endings int, digits int, address boolean, forms int"
HALVES_SCHEMA = "place long, odd long, even long"
ANY_DIGIT = 2**10 - 1  # The endings 0 to 9. The next bit is for a token without a digit.
# What may stand between an identifier and the rest of a note or file name. It may itself hold letters, or dashes.
_BOUNDARIES = (r"[\s,;|_/:()]+", "[^0-9]+", "[^0-9 -]+")
LONG_ENOUGH = 6  # Ordinary numbers and words are full of shorter tokens.


@dataclass(frozen=True)
class Tokenised:
    """How one column is taken apart."""

    shortest: int = 1
    by_word: bool = False  # Also take each word that could be an identifier, as one inside a note would be.
    placeholders: tuple[int, ...] = field(default=(), repr=False)  # The keys of values that are no one's own.


def stems(columns: list[Tokenised], batches: Iterable[Batch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        for place, (column, values) in enumerate(zip(columns, batch.columns, strict=True)):
            texts = _texts(values, column.shortest, column.placeholders)
            if column.by_word:
                texts = pa.concat_arrays([texts, _words(texts)])
                if seen := forms(values):  # An empty token, which is no one's, carries the news.
                    yield _rows(pa.array([""]), place, False, False, seen)
            is_address = matches(texts, ADDRESS)
            for address in np.unique(is_address).tolist():
                found = _tokens(texts.filter(pa.array(is_address == address)), column.shortest)
                yield from (_rows(tokens, place, own, address) for own, tokens in found.items() if len(tokens))


def _rows(tokens: pa.Array, place: int, digits_only: bool, address: bool, seen: int = 0) -> pa.RecordBatch:
    stem, endings = stems_of(tokens)
    digits = pc.utf8_length(pc.replace_substring_regex(tokens, "^[^1-9]+|[^0-9]+", ""))
    at, is_digits, is_address, kinds = (
        np.full(len(stem), each) for each in (np.int32(place), digits_only, address, np.int32(seen))
    )
    return record_batch(STEM_SCHEMA, at, is_digits, stem, endings, digits, is_address, kinds)


def _texts(values: Values, shortest: int, placeholders: tuple[int, ...]) -> pa.Array:
    """The batch's distinct values. A whole number is its digits, however it was stored or spelled."""
    if values.index is not None:
        values = values.take(np.flatnonzero(np.bincount(values.index, minlength=len(values.number))))
    if placeholders:
        values = values.take(np.flatnonzero(~np.isin(values.key, placeholders)))
    key, size, is_whole = values.key, np.abs(values.number), whole_numbers(values)
    is_long = size >= 10 ** (shortest - 1) if shortest > 1 else True
    wholes = pa.array(distinct(np.abs(key[is_whole & is_long]))).cast(pa.string())
    if values.text is None:
        return wholes
    is_text = (key != MISSING) if values.unreadable is None else (key != MISSING) | values.unreadable
    return pa.concat_arrays([wholes, values.text.filter(pa.array(is_text & ~is_whole))])


def _words(texts: pa.Array) -> pa.Array:
    def likely(some: pa.Array) -> pa.Array:
        return some.filter(pa.array(matches(some, rf"@|(?:[0-9].*){{{LONG_ENOUGH}}}")))

    mixed = likely(texts.filter(pa.array(matches(texts, "[^0-9]"))))
    return pa.concat_arrays([likely(pc.list_flatten(pc.split_pattern_regex(mixed, each))) for each in _BOUNDARIES])


def _tokens(texts: pa.Array, shortest: int) -> dict[bool, pa.Array]:
    """The tokens, and (under True) the digits alone of those that have letters too: a prefix is easily changed."""
    whole = plain(texts)
    whole = whole.filter(pa.array(~matches(whole, f"^({NO_VALUE})$")))
    digits = pc.replace_substring_regex(whole.filter(pa.array(matches(whole, "[^0-9]"))), "[^0-9]+", "")
    found = {}
    for digits_only, tokens, least in ((False, whole, shortest), (True, digits, LONG_ENOUGH)):
        tokens = without_zeros(tokens)
        found[digits_only] = pc.unique(tokens.filter(pc.greater_equal(pc.utf8_length(tokens), least)))
    return found


def halves(columns: list[Tokenised], batches: Iterable[Batch]) -> Iterator[pa.RecordBatch]:
    """A hash of every other digit of each long number, and one of the rest."""
    for batch in batches:
        for place, (column, values) in enumerate(zip(columns, batch.columns, strict=True)):
            digits = without_zeros(pc.replace_substring_regex(_texts(values, 1, column.placeholders), "[^0-9]+", ""))
            if len(digits := digits.filter(pc.greater_equal(pc.utf8_length(digits), LONG_ENOUGH))):
                both = (word_keys(pc.replace_substring_regex(digits, each, r"\1")) for each in ("(.).?", ".(.?)"))
                yield record_batch(HALVES_SCHEMA, place, *both)
