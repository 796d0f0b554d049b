"""Group-and-join, with Spark's part played by a sort."""

from collections import Counter
from functools import partial, reduce
from operator import add

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from synth_eval_spark.arrays import digest
from synth_eval_spark.counting.class_kernel import CLASS, class_sizes
from synth_eval_spark.engine.shuffle.bucket_files import BucketFiles, runs_in_files
from synth_eval_spark.engine.shuffle.buckets import Buckets, records_of, reduce_buckets, runs_in

SHORT = np.dtype([("digest", "i8"), ("table", "i2")])


def shuffled(batches, rows_per_batch):
    table = pa.Table.from_batches(batches).sort_by([("bucket", "ascending"), ("turn", "ascending")])
    return table.combine_chunks().to_batches(rows_per_batch)


def histogram(partials):
    rows = reduce(add, (state for _, state in partials)).rows()
    assert rows.tolist() == sorted(rows.tolist())
    return {(real, own): classes for _, _, real, own, classes, _ in rows.tolist()}


def random_records(rng, rows, table):
    """Half of the classes share their first 64 bits with another."""
    number = rng.integers(0, 300, rows)
    first_half = np.random.default_rng(0).integers(-(2**63), 2**63, 300)[np.where(number < 150, number // 2, number)]
    return records_of(
        CLASS, digest=first_half, digest2=number, rows=rng.integers(1, 3, rows), table=table, grouping=0, subgroup=-1
    )


@settings(max_examples=20)
@given(st.integers(0, 99), st.sampled_from([1, 7, 70_000]), st.sampled_from([1, 5, 10_000]))
def test_class_sizes_are_those_of_a_plain_count(seed, buckets, rows_per_batch):
    rng = np.random.default_rng(seed)
    tables = [random_records(rng, rows, table) for table, rows in enumerate((900, 200))]
    batches = [batch for records in tables for batch in Buckets(buckets).scatter(np.array_split(records, 3))]
    found = histogram(reduce_buckets(partial(class_sizes, 2, None), CLASS, runs_in(shuffled(batches, rows_per_batch))))
    sizes = [np.bincount(records["digest2"], records["rows"], 300) for records in tables]
    assert found == Counter(pair for pair in zip(*sizes, strict=True) if any(pair))


def test_so_are_those_of_a_long_bucket_whose_classes_are_mostly_single():
    numbers = np.random.default_rng(0).integers(0, 100_000, (2, 12_000))
    tables = [
        records_of(CLASS, digest=digest([own // 2], 0), digest2=own, rows=1, table=table, grouping=0, subgroup=-1)
        for table, own in enumerate(numbers)
    ]
    sizes = zip(*(np.bincount(own, minlength=100_000).tolist() for own in numbers), strict=True)
    assert histogram(class_sizes(2, None, [np.concatenate(tables)])) == Counter(filter(any, sizes))


def test_late_records_reach_the_reducer_after_all_their_bucket_s_others():
    early, late = (random_records(np.random.default_rng(0), rows, 0) for rows in (2000, 5000))
    batches = [*Buckets(3).scatter([late], turn=1), *Buckets(3).scatter([early])]

    def reducer(parts):
        records, rest = next(parts), np.concatenate(list(parts))
        yield len(records), len(rest), set(rest["digest"]) & set(early["digest"]) <= set(records["digest"])

    counts = np.array(list(reduce_buckets(reducer, CLASS, runs_in(shuffled(batches, 4)))))
    assert counts.sum(axis=0).tolist() == [2000, 5000, 3]


@given(
    st.integers(0, 99),
    st.sampled_from([1, 7, 70_000]),
    st.sampled_from([CLASS, SHORT]),
)
def test_every_record_arrives_once_and_in_its_digest_s_bucket(seed, buckets, layout):
    records = np.frombuffer(np.random.default_rng(seed).bytes(2000 * layout.itemsize), layout)
    batches = list(Buckets(buckets).scatter([records[::2].copy(), records[1::2].copy()]))
    arrived = []
    for row in pa.Table.from_batches(batches).to_pylist():
        arrived += (own := np.frombuffer(row["records"], layout)).tolist()
        assert {(each % 2**64 >> 32) * buckets >> 32 for each in own["digest"].tolist()} == {row["bucket"]}
    assert sorted(arrived) == sorted(records.tolist())


@settings(max_examples=12)
@given(st.integers(0, 99), st.sampled_from([1, 7, 300]), st.sampled_from([1, 3]))
def test_files_give_each_bucket_whole_and_once_as_a_shuffle_does(tmp_path_factory, seed, buckets, readers):
    def reducer(parts):
        parts = list(parts)
        records = np.concatenate(parts)
        assert (np.diff(records["table"]) >= 0).all()
        assert not any((part["table"] == 0).any() for part in parts[1:])
        yield sorted(records.tolist())

    rng, files = np.random.default_rng(seed), BucketFiles(tmp_path_factory.mktemp("buckets"), readers)
    tasks = [
        [batch for turn in turns for batch in Buckets(buckets).scatter([random_records(rng, 100, turn)], turn)]
        for turns in ([2, 0, 1, 0], [1], [], [0])
    ]
    files.prepare()
    assert not [rows for batches in tasks for rows in files.write(batches)]
    expected = reduce_buckets(reducer, CLASS, runs_in(shuffled([each for own in tasks for each in own], 50)))

    def reading():
        return reduce_buckets(reducer, CLASS, runs_in_files([files], pa.table({"id": range(readers)}).to_batches()))

    assert sorted(reading()) == sorted(expected)
    with pytest.raises(FileNotFoundError):
        list(reading())
