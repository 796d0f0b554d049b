"""The values that look like digests, and the spellings of an identifier that may have been hashed."""

from collections.abc import Iterable, Iterator
from enum import IntFlag, auto

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synth_eval_spark.arrays import Ints, distinct, record_batch
from synth_eval_spark.families.identifiers.tokens import plain, stems_of, whole_numbers, without_zeros
from synth_eval_spark.values.canonical import MISSING, Conventions, Notation, Values
from synth_eval_spark.values.decoding import Batch, joined, read_column
from synth_eval_spark.values.text import as_strings, matches

DIGEST_SCHEMA = "place long, form long, digest string"
SPELLING_SCHEMA = "stem long, endings int, text string, number long"
SHORTEST, COMPARED = 8, 16  # Characters of a digest. Past these it may have been cut.
_SHORTEST_IN_BASE64 = 12
END = "."  # After a number, which is compared whole.


class Form(IntFlag):
    HEX = auto()
    BASE64 = auto()
    LONG = auto()  # Too large for 32 bits.
    HUGE = auto()  # Nearly all 64-bit hashes are.
    NEGATIVE = auto()  # Half of Spark's 32-bit hashes are.
    UNSIGNED = auto()  # It needs the 32nd bit, as half of all checksums do.


_RANDOM_UUID = "[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"
_UUID_START = "([0-9a-f]{8})-([0-9a-f]{4})-([0-9a-f]{4})-[0-9a-f-]{17}"
_LEAST_HASH = 2**20  # Smaller numbers are left out, and with them one 32-bit hash in 2,000.


def forms(values: Values) -> int:
    """What kinds of digest a column's values could be."""
    numbers = _numbers(values)
    sizes = np.abs(numbers)
    found = {form: len(each) > 0 for form, each in _texts(values).items()} | {
        Form.LONG: (sizes >= 2**32).any(),
        Form.HUGE: (sizes >= 2**56).any(),
        Form.NEGATIVE: ((numbers < -(2**28)) & (sizes <= 2**31)).any(),
        Form.UNSIGNED: ((numbers >= 2**31) & (sizes < 2**32)).any(),
    }
    return sum(form for form, is_there in found.items() if is_there)


def digests(wanted: list[int], batches: Iterable[Batch]) -> Iterator[pa.RecordBatch]:
    """The start of each possible digest, in lower case. `wanted` has each column's forms."""
    for batch in batches:
        for place, (own, values) in enumerate(zip(wanted, batch.columns, strict=True)):
            found = {form: pc.utf8_slice_codeunits(each, 0, COMPARED) for form, each in _texts(values).items()}
            if own & (Form.HUGE | Form.NEGATIVE | Form.UNSIGNED):
                numbers = pa.array(distinct(_numbers(values))).cast(pa.string())
                found[Form.LONG] = pc.binary_join_element_wise(numbers, END, "")
            yield from (record_batch(DIGEST_SCHEMA, place, int(n), each) for n, each in found.items() if len(each))


def _numbers(values: Values) -> Ints:
    is_large = (np.abs(values.number) >= _LEAST_HASH) & (np.abs(values.number) <= 2.0**63)
    if not is_large.any():
        return np.empty(0, np.int64)
    return values.key[is_large & (values.notation == Notation.NUMBER) & (values.number == np.floor(values.number))]


def _texts(values: Values) -> dict[Form, pa.Array]:
    """They may stand among other words, or after a prefix."""
    if values.text is None:
        return {}
    texts = _having(values.text, "[0-9].*[a-z]|[a-f][0-9a-f]{7}")
    texts = pc.replace_substring_regex(pc.replace_substring_regex(texts, _RANDOM_UUID, ""), _UUID_START, r"\1\2\3")
    words = pc.list_flatten(pc.split_pattern_regex(texts, r"(?:^0x|^\\x|[^0-9a-z])+"))
    runs = pc.list_flatten(pc.split_pattern_regex(texts, "[^0-9a-z+/_@-]+"))
    runs = _having(_having(runs, f"^[^@]{{{_SHORTEST_IN_BASE64},}}$"), "[0-9][a-z]*[g-z]")
    return {
        Form.HEX: _having(_having(words, f"^[0-9a-f]{{{SHORTEST},}}$"), "[a-f]"),
        Form.BASE64: pc.replace_substring(pc.replace_substring(runs, "-", "+"), "_", "/"),
    }


def _having(texts: pa.Array, pattern: str) -> pa.Array:
    return texts.filter(pa.array(matches(texts, pattern)))


def spellings(
    conventions: list[Conventions], with_decoys: bool, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """Each way to write each value of some columns, with its token's stem and ending. The batches are as stored."""
    for table in joined(batches):
        for own, column in zip(conventions, table.columns, strict=True):
            texts, tokens = _spelled(pc.unique(column.combine_chunks().drop_null()), own)
            if not len(texts):
                continue
            stem, endings = stems_of(tokens)
            yield _with_numbers(stem, endings, texts)
            has_digit = matches(texts, "[0-9]")
            for digit in range(10) if with_decoys and has_digit.any() else ():
                decoys = pc.replace_substring_regex(texts.filter(pa.array(has_digit)), "[0-9]([^0-9]*)$", rf"{digit}\1")
                yield _with_numbers(stem[has_digit], np.full(len(decoys), 1 << digit, np.int32), decoys)


def _spelled(stored: pa.Array, conventions: Conventions) -> tuple[pa.Array, pa.Array]:
    if not len(stored):
        return stored, stored
    values = read_column(stored, conventions)
    values = values if values.index is None else values.take(values.index)
    is_whole = whole_numbers(values)
    digits = pa.array(values.key).cast(pa.string())
    if values.text is None:
        kept, read = is_whole, digits
        # pandas writes whole numbers so, if one is missing.
        ways = [digits, *([pc.binary_join_element_wise(digits, ".0", "")] * pa.types.is_floating(stored.type))]
    else:
        kept, read = (values.key != MISSING), pc.if_else(is_whole, digits, values.text)
        written = pa.array(as_strings(stored), pa.string())
        trimmed = pc.utf8_trim_whitespace(written)
        ways = [written, trimmed, read, plain(trimmed), plain(read)]
        ways += [change(each) for change in (pc.utf8_lower, pc.utf8_upper) for each in (written, trimmed)]
    tokens = without_zeros(plain(read)).filter(pa.array(kept))
    pairs = pa.concat_tables(pa.table({"text": each.filter(pa.array(kept)), "token": tokens}) for each in ways)
    pairs = pairs.group_by(["text", "token"]).aggregate([])
    return pairs["text"].combine_chunks(), pairs["token"].combine_chunks()


def _with_numbers(stem: Ints, endings: np.ndarray, texts: pa.Array) -> pa.RecordBatch:
    numbers = pc.if_else(matches(texts, "^-?[0-9]{1,18}$"), texts, None).cast(pa.int64())
    return record_batch(SPELLING_SCHEMA, stem, endings, texts, numbers)
