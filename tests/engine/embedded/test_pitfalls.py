"""Where the embedded engine, left to itself, would lose rows or part a person's, and say nothing."""

import gc
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from synth_eval_spark import InputError, evaluate
from synth_eval_spark.config.reader import ReaderOptions
from synth_eval_spark.engine.embedded import budget, session
from synth_eval_spark.engine.embedded.session import embedded_session, is_installed
from synth_eval_spark.engine.failures import without_values
from synth_eval_spark.engine.running import run_kernel
from synth_eval_spark.engine.shuffle import spreading
from synth_eval_spark.errors import SynthEvalError
from synth_eval_spark.families.utility.analyses import scan
from synth_eval_spark.inputs.one_table import open_table
from synth_eval_spark.inputs.pandas_frames import from_pandas
from synth_eval_spark.inputs.paths.locations import Location
from synth_eval_spark.inputs.split import save_both
from tests.support.tables import people

pytestmark = pytest.mark.skipif(not is_installed(), reason="The embedded engine needs PySpark 4.2")


@pytest.fixture(scope="module")
def engine():
    with embedded_session() as spark:
        yield spark


@pytest.mark.parametrize("name", ["one.csv", "one.csv.gz", "one.parquet"])
def test_one_file_gets_every_row(engine, tmp_path, name):
    rows = engine.range(200_000).selectExpr("id as `two\nlines`")
    save_both([rows], [Location.of_path(tmp_path / name)], None)
    saved = (pd.read_parquet if name.endswith("parquet") else pd.read_csv)(tmp_path / name)
    assert sorted(saved["two\nlines"]) == list(range(200_000))


@pytest.mark.skipif(budget.threads() < 2, reason="It needs two cores")
@pytest.mark.parametrize("is_a_file", [True, False])
def test_a_large_table_in_one_piece_is_read_by_several_threads(engine, tmp_path, monkeypatch, is_a_file):
    monkeypatch.setattr(spreading, "LEAST_CELLS", 1000)
    table = pd.DataFrame({"cost": np.random.default_rng(0).random(400_000)})
    table.to_parquet(tmp_path / "a.parquet", row_group_size=len(table))
    frame = open_table(engine, tmp_path / "a.parquet" if is_a_file else table, "real", "real", ReaderOptions()).frame
    sizes = frame.mapInArrow(lambda batches: [pa.record_batch({"rows": [sum(map(len, batches))]})], "rows long")
    rows = [each.rows for each in sizes.collect()]
    assert max(rows) < sum(rows) == len(table)


def test_a_broken_link_is_refused(engine, tmp_path):
    (tmp_path / "part.csv").write_text("age,town\n30,Leeds\n")
    (tmp_path / "lost.csv").symlink_to(tmp_path / "nowhere")
    with pytest.raises(InputError, match="Can't read"):
        open_table(engine, tmp_path, "real", "real", ReaderOptions())


@pytest.mark.slow
def test_a_person_is_one_cluster_however_many_passes_a_model_takes(engine, tmp_path, monkeypatch):
    table = people(150_000, 0)[["age", "income"]]
    table.assign(patient=table["age"] * 1000 + table.index % 7).to_parquet(tmp_path / "a.parquet")
    model = {"pay": {"model": "linear", "outcome": "income", "predictors": ["age"]}}
    options = {"person": "patient", "analyses": model, "only": "utility", "engine": "embedded"}
    in_one_task = evaluate(tmp_path / "a.parquet", tmp_path / "a.parquet", **options)
    monkeypatch.setattr(scan, "_BYTES_IN_ONE_TASK", 2**20)
    in_passes = evaluate(tmp_path / "a.parquet", tmp_path / "a.parquet", **options)
    ends = [run.scores[["low", "high"]].dropna().to_numpy() for run in (in_passes, in_one_task)]
    assert ends[0].size and ends[0] == pytest.approx(ends[1], rel=1e-7)


def test_a_pandas_table_may_be_larger_than_a_query(engine):
    table = pd.DataFrame({"note": ["x" * 2**20] * 140, "cost": [1.5, None] * 70})
    sums = from_pandas(engine, table).frame.selectExpr("sum(length(_slot0))", "count(_slot1)")
    assert tuple(sums.collect()[0]) == (140 * 2**20, 70)


def test_a_column_may_have_one_value_in_a_file(engine, tmp_path):
    table = people(200, 0).assign(country="Wales", year=2020, nothing=pd.Series([None] * 200, dtype="string"))
    table.to_parquet(tmp_path / "real.parquet", coerce_timestamps="us")
    scores = evaluate(tmp_path / "real.parquet", table, only=["copies"]).scores
    assert scores.query("metric == 'exact_match_rate'")["value"].tolist() == [1]


def test_a_panic_beneath_a_kernel_is_an_error_and_not_the_end_of_the_rows(monkeypatch):
    monkeypatch.setitem(session._SERVER_SETTINGS, "SAIL_EXECUTION__COLLECT_STATISTICS", "true")
    with embedded_session() as spark:
        hashes = from_pandas(spark, pd.DataFrame({"year": [2020] * 4})).frame.selectExpr("xxhash64(_slot0) as hash")
        with pytest.raises(SynthEvalError, match="RuntimeError"), without_values():
            run_kernel(hashes, iter, "hash long").collect()


@pytest.mark.slow
def test_groups_and_joins_go_to_disk_past_the_pool_and_what_can_t_says_so(monkeypatch):
    monkeypatch.setattr(budget, "pool_bytes", lambda: 100 * 10**6)
    monkeypatch.setattr(budget, "threads", lambda: 2)
    with embedded_session(spills=True) as spark:
        keys = spark.range(9_000_000).selectExpr("xxhash64(id % 8000000) as key")
        assert tuple(keys.groupBy("key").count().selectExpr("count(*)", "sum(count)").first()) == (8_000_000, 9_000_000)
        assert keys.join(spark.range(1000).selectExpr("xxhash64(id) as key"), "key", "left").count() == 9_000_000
        with pytest.raises(InputError, match="more memory than is free"), without_values():
            spark.range(20_000_000).selectExpr("size(collect_list(id))").first()


@pytest.mark.parametrize(("gigabytes", "cores", "threads"), [(7, 12, 4), (60, 12, 12), (1, 12, 2), (7, 1, 1)])
def test_there_are_no_more_threads_than_the_memory_allows(gigabytes, cores, threads):
    assert budget.threads_within(gigabytes * 10**9, cores) == threads


def with_ballast(ballast, batches):
    return (pa.record_batch([pa.array([len(ballast)] * len(batch))], ["id"]) for batch in batches)


def test_a_large_kernel_is_in_a_file_for_just_as_long_as_a_frame_needs_it(engine):
    scratch = session.scratch_folder(engine).parent
    frame = run_kernel(engine.range(2), partial(with_ballast, bytes(2**20)), "id long").where("id > 0")
    gc.collect()
    assert [row.id for row in frame.collect()] == [2**20] * 2
    (file,) = scratch.glob("*/kernel")
    del frame
    gc.collect()
    assert not file.exists()
