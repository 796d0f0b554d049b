"""A snapshot's blocks, written and read without Spark."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synth_eval_spark.engine.snapshot import kernel
from synth_eval_spark.engine.snapshot.kernel import Reader, Wanted, Writer
from synth_eval_spark.values import decoding
from synth_eval_spark.values.canonical import Conventions
from synth_eval_spark.values.decoding import TABLE_CHANGED, Vocabulary, read_column

CONVENTIONS = Conventions(missing=("-9", "n/a"))
FIELDS = (0, 3), (1, 4), (2, 5), (6,), (7,)


def columns(rng, rows, distinct):
    def drawn(choices, kind):
        return pa.array(np.asarray(choices)[rng.integers(0, len(choices), rows)], kind, mask=rng.random(rows) < 0.1)

    wholes, fractions = np.arange(distinct) - 9, np.r_[rng.normal(size=distinct), -0.0, 0.0, np.nan, np.inf]
    texts = [*(f"Word {number}" for number in range(distinct)), "n/a", "", " 7"]
    return [
        drawn(wholes, pa.int64()),
        drawn(fractions, pa.float64()),
        drawn(texts, pa.string()),
        drawn([2**62 + 1, 2**62 + 2, -(2**63)], pa.int64()),
        pa.nulls(rows, pa.float64()),
        pa.nulls(rows, pa.string()),
        drawn(wholes.astype(np.int32), pa.int32()).cast(pa.date32()),
        drawn(fractions.astype(np.float32), pa.float32()),
    ]


def as_sent(arrays, fields):
    def field(places):
        if len(places) == 1:
            return arrays[places[0]]
        rows = zip(*(arrays[place].to_pylist() for place in places), strict=True)
        return pa.array(map(list, rows), pa.list_(arrays[places[0]].type))

    return pa.table({str(places): field(places) for places in fields}).to_batches(250)


def pieces(written, rows_per_batch=10_000):
    table = pa.Table.from_batches(written)
    return table.filter(table["piece"].is_valid()).combine_chunks().to_batches(rows_per_batch)


def rows_of(values):
    return zip(*(each.keys().tolist() + each.numbers().astype(str).tolist() for each in values), strict=True)


@given(st.integers(0, 99), st.sampled_from([1, 2500]), st.sampled_from([1, 255, 256, 300, 5000]), st.booleans())
def test_what_is_read_is_what_was_written(seed, rows, distinct, grouped):
    arrays = columns(np.random.default_rng(seed), rows, distinct)
    places = [3, 0] if grouped and seed % 2 else [7, 0, 1, 2, 3, 4, 5, 6]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(decoding, "_BATCH_ROWS", 1000)
        patch.setattr(kernel, "_MOST_COMBINATIONS", 1200)
        patch.setattr(kernel, "_BYTES_TO_HOLD", 20_000)
        kept = pieces(list(Writer(FIELDS, {})(as_sent(arrays, FIELDS))), 1 + seed)
        batches = list(Reader(tuple(Wanted(place, CONVENTIONS, None) for place in places), grouped)(kept))
    found = Counter()
    for batch in batches:
        for row, repeats in zip(rows_of(batch.columns), np.tile(batch.repeats, 2), strict=True):
            found[row] += repeats
    assert found == Counter(rows_of([read_column(arrays[place], CONVENTIONS) for place in places]))


@pytest.mark.parametrize("others", [0, 1, 400])
def test_rows_with_an_unexpected_hash_are_counted(others):
    hashes = pa.array([11, 22, 11, *range(1000, 1000 + others)])
    written = Writer(((0,),), {0: np.array([22, 11, 33])})(as_sent([hashes], [(0,)]))
    counts = {row["hash"]: row["rows"] for row in pa.Table.from_batches(written).to_pylist() if row["piece"] is None}
    assert counts == {11: 2, 22: 1, 33: 0, None: others}


def test_hashes_are_read_as_their_spellings_and_an_unknown_one_stops_the_run():
    def read(hashes):
        vocabulary = Vocabulary(np.array([22, 11, 42]), pa.array(["b", "A", None]), np.ones(3, np.int64))
        kept = pieces(list(Writer(((0,),), {})(as_sent([pa.array(hashes)], [(0,)]))))
        (batch,) = Reader((Wanted(0, CONVENTIONS, vocabulary),), False)(kept)
        return batch.columns[0].keys().tolist()

    assert read([11, 42, 22, 11]) == read_column(pa.array(["a", None, "b", "a"]), CONVENTIONS).keys().tolist()
    with pytest.raises(RuntimeError, match=TABLE_CHANGED):
        read([11, 12])


@pytest.mark.parametrize("disturbed", [lambda rows: rows[::-1], lambda rows: rows + rows], ids=["reversed", "merged"])
def test_pieces_out_of_order_are_refused(disturbed):
    kept = pieces(list(Writer(((0, 1),), {})(as_sent([pa.array(np.arange(2000))] * 2, [(0, 1)]))), 1)
    with pytest.raises(RuntimeError, match="did not keep the order"):
        list(Reader((Wanted(0, CONVENTIONS, None),), False)(disturbed(kept)))
