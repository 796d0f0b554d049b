"""A person's id: a digest of their key, which is the same in every table however the key is stored."""

import numpy as np
import pyarrow as pa

from synth_eval_spark.arrays import Ints, digest
from synth_eval_spark.values.canonical import MISSING, Conventions, Notation, Values
from synth_eval_spark.values.decoding import Batch
from synth_eval_spark.values.text import matches, read_text, word_keys

PERSON = "\0person"  # The key of a column of ids. No user's column can have it.
MOST_ROWS_FOR_A_PERSON = 500_000  # They are all in a worker's memory at once.
TOO_MANY_ROWS = "SYNTH_EVAL_TOO_MANY_ROWS"


def ids_of(key: Values) -> Ints:
    """MISSING where the key is.

    Only digits are read as a number. Anything else is told apart by its text, so that 12.1 and 12.10 are two people,
    and the hexadecimal 7e135019 is not infinity.
    """
    exact, missing = key.key.copy(), key.key == MISSING
    if key.text is None:
        fractions = np.flatnonzero(key.number % 1 > 0)
        exact[fractions] = word_keys(pa.array(key.number[fractions]).cast(pa.string()))
    else:
        missing &= ~matches(key.text, r"^[0-9]+e[0-9]+$")
        is_whole = matches(key.text, r"^-?[0-9]+(\.0*)?$")
        padded = np.flatnonzero(is_whole & (key.notation == Notation.WORD))
        exact[padded] = read_text(key.text.take(padded), Conventions())[0].key
        others = np.flatnonzero(~is_whole & (key.notation != Notation.WORD))
        exact[others] = word_keys(key.text.take(others))
    return key.per_row(np.where(missing, MISSING, digest([exact], 1)))


def person_ids(batch: Batch, key: int) -> Ints:
    """For a batch whose last columns, after the one at `key`, are those evaluated.

    A row without a key is a person by itself, whom its contents stand for.
    """
    ids = ids_of(batch.columns[key])
    if (ids != MISSING).all():
        return ids
    return np.where(ids == MISSING, batch.digests(range(key, len(batch.columns))), ids)
