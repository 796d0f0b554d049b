"""Values as SQL types, so that a user's condition means the same in every table, whatever its format."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from synth_eval_spark.values.canonical import MISSING, Conventions, ValueType
from synth_eval_spark.values.decoding import read_column
from synth_eval_spark.values.text import as_strings

SQL_TYPES: dict[ValueType, str] = {"text": "string", "number": "double", "date": "timestamp_ntz", "boolean": "boolean"}


@dataclass(frozen=True)
class Typed:
    conventions: Conventions
    holds: ValueType
    spelled: dict[int, str] = field(repr=False)  # By key: real's commonest spelling, the one that users write in SQL.
    # Real's spellings that stay as they are, though they share a key as 1974 and 1974-01 do.
    verbatim: frozenset[str] = field(default=frozenset(), repr=False)

    def __call__(self, array: pa.Array) -> pa.Array:
        # A condition may name the very time that its table has for "not ended".
        values = read_column(array, replace(self.conventions, one_open_end=self.holds == "text"))
        if self.holds == "text":
            values = values if self.conventions.partial_dates and values.text is not None else values.distinct()
            own = array.take(np.unique(values.per_row(np.arange(len(values.number))), return_index=True)[1])
            texts = [text.strip() for text in as_strings(own)] if values.text is not None else values.labels()
            entries = zip(values.key.tolist(), texts, strict=True)
            usual = [None if key == MISSING else self._usual(key, text) for key, text in entries]
            return pa.array(usual, pa.string()).take(values.index)
        numbers = values.numbers()
        absent = np.isnan(numbers)
        if self.holds == "date":
            return pa.array(np.nan_to_num(numbers).astype(np.int64), pa.timestamp("us"), mask=absent)
        return pa.array(numbers != 0 if self.holds == "boolean" else numbers, mask=absent)

    def _usual(self, key: int, text: str | None) -> str | None:
        return text if text in self.verbatim else self.spelled.get(key, text)


def with_typed(columns: list[Typed], batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Each batch, followed by its first columns again, typed."""
    for batch in batches:
        typed = [column(batch.column(place)) for place, column in enumerate(columns)]
        names = batch.schema.names + [f"_typed{place}" for place in range(len(typed))]
        yield pa.RecordBatch.from_arrays(batch.columns + typed, names)
