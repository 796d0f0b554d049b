"""A mend's runs work out real's side once, and never take an old answer for other rows or another question."""

from dataclasses import replace

import pandas as pd
import pytest

from synth_eval_spark.api.options import parse_settings
from synth_eval_spark.engine import transport
from synth_eval_spark.engine.keeping import Lifetime
from synth_eval_spark.errors import InputError
from synth_eval_spark.inputs.all_tables import open_tables
from synth_eval_spark.inputs.changes import unchanged
from synth_eval_spark.inputs.recalling import EarlierRuns
from synth_eval_spark.profiling import first_read
from synth_eval_spark.values.canonical import Conventions
from synth_eval_spark.values.histogram import HISTOGRAM, histograms
from tests.support.tables import same
from tests.support.tries import Tries, patients


@pytest.fixture
def earlier():
    with Lifetime() as kept:
        yield EarlierRuns(kept)


def opened(spark, source, earlier):
    return open_tables(spark, parse_settings({"real": source, "synthetic": source}), print, earlier=earlier)


def test_only_the_same_scan_of_the_same_rows_is_recalled(spark, earlier, monkeypatch):
    def lowest(table, key="age"):
        return transport.summarise({0: (table, histograms)}, [key])[0][HISTOGRAM.at(0)].low

    source = pd.DataFrame({"age": [1, 2, 3], "pay": [7, 8, 9]})
    passes = Tries(spark, earlier, monkeypatch, source, None).passes
    first, tables = opened(spark, source, earlier).real, opened(spark, source, earlier)
    assert (lowest(first), lowest(table := tables.real), len(passes)) == (1, 1, 1)
    assert lowest(table, "pay") == 7
    assert lowest(replace(table, frame=table.frame.selectExpr("_slot0 + 4 as _slot0"))) == 5
    assert lowest(replace(table, fields={"age": replace(table.fields["age"], conventions=Conventions(("1",)))})) == 2
    assert tables.candidates[0].memory is None
    assert lowest(opened(spark, source + 1, earlier).real) == 2


@pytest.mark.parametrize("is_a_frame", [False, True])
def test_a_table_that_changes_between_two_runs_stops_the_second(spark, tmp_path, earlier, is_a_frame):
    def run():
        with unchanged([opened(spark, source, earlier).real], ()):
            pass

    (path := tmp_path / "a.csv").write_text("age\n1\n2\n")
    source = spark.read.schema("age long").csv(str(path), header=True) if is_a_frame else path
    run()
    run()
    path.write_text("age\n1\n3\n")
    with pytest.raises(InputError, match="changed during the run"):
        run()


@pytest.mark.slow
def test_a_later_run_scores_as_a_fresh_one_and_does_not_work_out_real_s_side_again(
    spark, tmp_path, monkeypatch, earlier
):
    for seed in (0, 1):
        patients(seed).to_parquet(tmp_path / f"{seed}.parquet")
    known = {"quasi_identifiers": ["sex", "age"], "sensitive": "job", "targets": "job"}
    tries = Tries(spark, earlier, monkeypatch, *sorted(tmp_path.iterdir()), **known)
    fresh, taken, take = tries.fresh(patients(3)), [], first_read.take_snapshot
    monkeypatch.setattr(first_read, "LEAST_ROWS", 0)
    monkeypatch.setattr(
        first_read, "take_snapshot", lambda table, *rest: taken.append(table.id.role) or take(table, *rest)
    )
    tries.next(patients(2))
    assert tries.next(patients(3)) == same(fresh)
    assert sorted(taken) == ["holdout", "real", "synthetic", "synthetic"]
    assert tries.passes_made() - {"fetch"} == {"search_partition"}
