"""Rows by value: each value with its label, for Spark to find the commonest, or a few that are asked for."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from synth_eval_spark.arrays import Ints, record_batch
from synth_eval_spark.model.summary import Key, Partial
from synth_eval_spark.values.canonical import MISSING
from synth_eval_spark.values.decoding import Batch
from synth_eval_spark.values.generalise import View

VALUE_SCHEMA = "column long, key long, number double, label string, rows long"
_LONGEST_LABEL = 200

KEY_ROWS: Key[Ints] = Key("rows by key")  # By column.


def count_keys(wanted: Ints, batches: Iterable[Batch]) -> Iterator[Partial]:
    for batch in batches:
        for column, values in enumerate(batch.columns):
            yield KEY_ROWS.at(column).holding((wanted[:, None] == values.keys()) @ batch.repeats)


def labelled_values(views: list[View], batches: Iterable[Batch]) -> Iterator[pa.RecordBatch]:
    """Each view's values that are not missing, with their rows."""
    for batch in batches:
        for column, view in enumerate(views):
            values = view.of(batch.columns).distinct()
            rows = np.bincount(values.per_row(np.arange(len(values.number))), batch.repeats, len(values.number))
            kept = np.flatnonzero((values.key != MISSING) & (rows > 0))
            values = values.take(kept)
            labels = pa.array([(label or "")[:_LONGEST_LABEL] for label in values.labels()], pa.string())
            yield record_batch(VALUE_SCHEMA, column, values.key, values.number, labels, rows[kept].astype(np.int64))
