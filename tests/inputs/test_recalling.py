"""A mend's runs work out real's side once, and never take an old answer for other rows or another question."""

from dataclasses import replace
from functools import partial

import pandas as pd
import pytest

from synth_eval_spark.api import steps
from synth_eval_spark.api.options import parse_settings
from synth_eval_spark.config.reader import ReaderOptions
from synth_eval_spark.engine import transport
from synth_eval_spark.engine.keeping import Lifetime
from synth_eval_spark.inputs.one_table import open_table
from synth_eval_spark.inputs.recalling import EarlierRuns
from synth_eval_spark.profiling import first_read
from synth_eval_spark.values.canonical import Conventions
from synth_eval_spark.values.histogram import HISTOGRAM, histograms
from tests.support.tables import people, same, values


@pytest.fixture
def scanned(monkeypatch):
    """The tables that were really scanned, with each one's kernel."""
    made, scan = [], transport._scanned
    monkeypatch.setattr(transport, "_scanned", lambda scans, *rest: made.extend(scans) or scan(scans, *rest))
    return made


def test_only_the_same_scan_of_the_same_rows_is_recalled(spark, tmp_path, scanned):
    def opened(role="real"):
        return earlier.recognised(open_table(spark, tmp_path / "a.parquet", role, role, ReaderOptions()))

    def lowest(table, key="age"):
        return transport.summarise({0: (table, histograms)}, [key])[0][HISTOGRAM.at(0)].low

    earlier = EarlierRuns(Lifetime())
    pd.DataFrame({"age": [1, 2, 3], "pay": [7, 8, 9]}).to_parquet(tmp_path / "a.parquet")
    assert (lowest(opened()), lowest(table := opened()), len(scanned)) == (1, 1, 1)
    assert lowest(table, "pay") == 7
    assert lowest(replace(table, frame=table.frame.selectExpr("_slot0 + 4 as _slot0"))) == 5
    assert lowest(replace(table, fields={"age": replace(table.fields["age"], conventions=Conventions(("1",)))})) == 2
    assert opened("synthetic").memory is None
    pd.DataFrame({"age": [4, 2, 3], "pay": [7, 8, 9]}).to_parquet(tmp_path / "a.parquet")
    assert lowest(opened()) == 2


def test_a_dataframe_is_never_recalled(spark):
    table = open_table(spark, spark.range(3), "real", "real", ReaderOptions())
    assert EarlierRuns(Lifetime()).recognised(table).memory is None


@pytest.mark.slow
def test_a_later_run_scores_as_a_fresh_one_and_does_not_work_out_real_s_side_again(
    spark, tmp_path, monkeypatch, scanned
):
    def run(seed, earlier=None):
        people(300, seed)[columns].to_parquet(tmp_path / f"{seed}.parquet")
        return values(steps.run(spark, settings({"synthetic": tmp_path / f"{seed}.parquet"}), earlier))

    def settings(synthetic):
        return parse_settings(tables | {"synthetic": synthetic, "only": "fidelity,copies,proximity", "queries": 200})

    columns, tables = (
        ["age", "sex", "job", "income"],
        {role: tmp_path / f"{role}.parquet" for role in ("real", "holdout")},
    )
    for seed, path in enumerate(tables.values()):
        people(300, seed)[columns].to_parquet(path)
    fresh, taken, take = run(3), [], first_read.take_snapshot
    monkeypatch.setattr(first_read, "LEAST_ROWS", 0)
    monkeypatch.setattr(
        first_read, "take_snapshot", lambda table, *rest: taken.append(table.id.role) or take(table, *rest)
    )
    with Lifetime() as kept:
        again = partial(run, earlier=EarlierRuns(kept))
        again(2)
        scanned.clear()
        assert again(3) == same(fresh)
    assert sorted(taken) == ["holdout", "real", "synthetic", "synthetic"]
    matched = {table.id.role for table, _, kernel in scanned if type(kernel).__name__ == "Matcher"}
    assert matched == {"synthetic"}
    (search,) = (
        kernel for table, _, kernel in scanned if table.id.role == "real" and "search_partition" in repr(kernel)
    )
    assert [each.queries.shape[1] for each in search.args[1]] == [200]  # The candidate's, and none of the pool's.
