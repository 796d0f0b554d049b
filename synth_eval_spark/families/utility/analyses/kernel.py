"""From a table's rows to packed records for each analysis, and from those to sums and fits."""

import pickle
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

import numpy as np
import pyarrow as pa

from synth_eval_spark.arrays import Array, Floats, record_batch, run_starts
from synth_eval_spark.counting.weights import usable_weights
from synth_eval_spark.families.utility.analyses.design import Design
from synth_eval_spark.families.utility.analyses.newton import Fit, Newton
from synth_eval_spark.families.utility.analyses.sums import Sums
from synth_eval_spark.model.summary import Key, Partial
from synth_eval_spark.values.decoding import Batch, Decoder, joined
from synth_eval_spark.values.generalise import Grouper, View
from synth_eval_spark.values.person_ids import Owners
from synth_eval_spark.values.sql_types import Typed

PACKED_SCHEMA = "analysis long, number long, records binary"
FIT_SCHEMA = "source long, analysis long, fit binary"
SUMS: Key[Sums] = Key("regression sums")
_BYTES_PER_VALUE = 2**13  # Spark hands Python 10,000 values at a time, whatever their size.
_ROWS_AT_ONCE = 2**13  # Few enough for the processor's cache.


@dataclass(frozen=True)
class Encoder:
    """Gives each row its predictors, its weight and its person, and the typed columns that users' SQL needs."""

    predictors: dict[str, View | Grouper]  # By field.
    typed: dict[str, Typed]  # By the field that is carried as it was stored.
    weight: View | None
    owners: Owners
    key: int  # The place of the owners' key.
    passed: tuple[str, ...] = ()  # Fields that pass through as they are.

    def __call__(self, decoder: Decoder, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch, source in decoder.with_sources(batches):
            fields = {name: typed(source[name].combine_chunks()) for name, typed in self.typed.items()}
            fields |= {name: source[name].combine_chunks() for name in self.passed}
            yield pa.RecordBatch.from_pydict(fields | dict(self._encoded(batch)))

    def _encoded(self, batch: Batch) -> Iterator[tuple[str, Array]]:
        for name, each in self.predictors.items():
            columns = batch.columns
            yield name, each.of(columns).astype(np.int16) if isinstance(each, Grouper) else each.of(columns).numbers()
        if self.weight:
            yield "_weight", usable_weights(self.weight.of(batch.columns).numbers())
        if self.owners.is_clustered:
            yield "_person", self.owners.ids(batch, self.key)


def pack(designs: dict[int, Design], batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Each analysis's complete rows, in the order in which they came, as values of a few hundred records."""
    made = dict.fromkeys(designs, 0)
    for table in joined(batches):
        for analysis, design in designs.items():
            records = _records(design, table, table[f"_outcome{analysis}"].to_numpy())
            starts = np.arange(0, len(records), max(_BYTES_PER_VALUE // records.itemsize, 1))
            if len(starts):
                offsets = (np.r_[starts, len(records)] * records.itemsize).astype(np.int32)
                buffers = [None, pa.py_buffer(offsets), pa.py_buffer(records.tobytes())]
                values = pa.Array.from_buffers(pa.binary(), len(starts), buffers)
                yield record_batch(PACKED_SCHEMA, analysis, made[analysis] + np.arange(len(starts)), values)
                made[analysis] += len(starts)


def encode_and_pack(
    encoder: Encoder, decoder: Decoder, designs: dict[int, Design], batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    return pack(designs, encoder(decoder, batches))


def _records(design: Design, table: pa.Table, outcome: Floats) -> Array:
    records = np.empty(len(table), design.record)
    records["outcome"], kept = outcome, np.isfinite(outcome)
    for place, number in enumerate(design.numbers):
        records["numbers"][:, place] = (table[number.field].to_numpy() - number.centre) / number.scale
        kept &= np.isfinite(records["numbers"][:, place])
    for place, factor in enumerate(design.factors):
        records["levels"][:, place] = table[factor.field].to_numpy()
        kept &= records["levels"][:, place] >= 0
    if design.is_weighted:
        records["weight"][:, 0] = table["_weight"].to_numpy() if "_weight" in table.column_names else 1
        kept &= records["weight"][:, 0] > 0
    if design.is_clustered:
        records["person"][:, 0] = table["_person"].to_numpy()
    return records if kept.all() else records[kept]


def _in_pieces(design: Design, values: Iterable[bytes]) -> Iterator[Array]:
    """Records a few thousand at a time, without splitting a person."""
    waiting: list[bytes] = []
    size, enough = 0, _ROWS_AT_ONCE * design.record.itemsize
    for value in values:
        waiting.append(value)
        size += len(value)
        if size >= enough:
            records = np.frombuffer(b"".join(waiting), design.record)
            last = int(run_starts(records["person"][:, 0])[-1]) if design.is_clustered else len(records)
            yield from [records[:last]] if last else ()
            waiting, size = [records[last:].tobytes()], 0
    if rest := b"".join(waiting):
        yield np.frombuffer(rest, design.record)


def add_up(design: Design, parameters: Floats, batches: Iterable[pa.RecordBatch]) -> Iterator[Partial]:
    values = (value for batch in batches for value in batch.column("records").to_pylist())
    return (SUMS.holding(Sums.of(design, parameters, records)) for records in _in_pieces(design, values))


def fit_records(design: Design, records: Array) -> Fit:
    if design.is_clustered:
        records = records[np.argsort(records["person"][:, 0], kind="stable")]
    newton = Newton(design)
    while (fit := newton.advance(Sums.of(design, newton.parameters, records))) is None:
        continue
    return fit


def fit_each(designs: dict[int, Design], batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Rows of FIT_SCHEMA, from those of each table and analysis together. Their records are few enough to hold."""
    rows = (row for batch in batches for row in batch.to_pylist())
    for (source, analysis), own in groupby(rows, itemgetter("source", "analysis")):
        design = designs[analysis]
        fit = fit_records(design, np.frombuffer(b"".join(row["records"] for row in own), design.record))
        yield record_batch(FIT_SCHEMA, source, analysis, pa.array([pickle.dumps(fit)]))
