"""A person's id: a digest of their key, which is the same in every table however the key is stored."""

import numpy as np

from synth_eval_spark.arrays import Ints, digest
from synth_eval_spark.values.canonical import MISSING, Values
from synth_eval_spark.values.decoding import Batch

PERSON = "\0person"  # The key of a column of ids. No user's column can have it.
MOST_ROWS_FOR_A_PERSON = 500_000  # They are all in a worker's memory at once.
TOO_MANY_ROWS = "SYNTH_EVAL_TOO_MANY_ROWS"


def ids_of(key: Values) -> Ints:
    """MISSING where the key is. Fractions such as 1234567.01 keep every digit, unlike those that are compared."""
    exact = np.where(key.number % 1 > 0, key.number.view(np.int64), key.key)
    return key.per_row(np.where(key.key == MISSING, MISSING, digest([exact], 1)))


def person_ids(batch: Batch, key: int) -> Ints:
    """For a batch whose last columns, after the one at `key`, are those evaluated.

    A row without a key is a person by itself, whom its contents stand for.
    """
    ids = ids_of(batch.columns[key])
    if (ids != MISSING).all():
        return ids
    return np.where(ids == MISSING, batch.digests(range(key, len(batch.columns))), ids)
