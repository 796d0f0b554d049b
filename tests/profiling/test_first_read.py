"""Large tables are read in another way than small ones, and must score the same."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from synth_eval_spark import evaluate
from synth_eval_spark.config.reader import ReaderOptions
from synth_eval_spark.engine import snapshot
from synth_eval_spark.engine.keeping import Lifetime
from synth_eval_spark.engine.run_tables import Tables
from synth_eval_spark.engine.transport import summarise
from synth_eval_spark.inputs.one_table import open_table
from synth_eval_spark.profiling import first_read, text_scan
from synth_eval_spark.values import text_profile
from synth_eval_spark.values.histogram import HISTOGRAM, histograms
from tests.support.tables import KNOWN, among, people, same, values


def count_all_as_large(monkeypatch):
    monkeypatch.setattr(first_read, "LEAST_ROWS", 0)
    monkeypatch.setattr(first_read, "FIRST_ROWS", 50)
    monkeypatch.setattr(text_scan, "LEAST_ROWS_BY_COLUMN", 0)


def awkward(rows, seed):
    table = people(rows, seed).astype({"age": "Int64", "weight": np.float32})
    table.loc[3:9, ["age", "job", "income"]] = None
    table.loc[rows - 20 :, "region"] = " NORTH"  # Spellings that the first rows lack.
    table.loc[rows - 1, "job"] = f"astronaut {seed}"
    return table.assign(visits=(table.index % 30).astype(str), admitted=table["admitted"].dt.date)


@pytest.mark.connect
def test_a_run_scores_as_it_would_on_small_tables(spark, monkeypatch, tmp_path):
    real = awkward(400, 0)
    tables = {"real": real, "synthetic": among(real[-60:], awkward(400, 1)), "holdout": awkward(300, 2)}
    for role, table in tables.items():
        table.to_parquet(tmp_path / f"{role}.parquet")
    options = {role: tmp_path / f"{role}.parquet" for role in tables} | {"quasi_identifiers": KNOWN}
    options |= {"sensitive": ["illness"], "only": ["fidelity", "identity", "copies", "disclosure"]}
    small = evaluate(**options)
    count_all_as_large(monkeypatch)
    large = evaluate(**options)
    assert values(large) == same(values(small))
    assert (large.verdicts, large.warnings) == (small.verdicts, small.warnings)
    assert large.verdicts == {"synthetic": "fail"}


@pytest.fixture
def read(spark, monkeypatch, tmp_path):
    """Save a table and read it first. Then save it with 100 added to `number`, to tell a later read of the file."""
    count_all_as_large(monkeypatch)

    def first(kept, **texts):
        def save(start):
            table = pd.DataFrame({"number": np.arange(start, start + 100.0), **texts})
            table.to_parquet(tmp_path / "real.parquet", compression=None)

        save(0)
        table = open_table(spark, tmp_path / "real.parquet", "real", "real", ReaderOptions())
        tables, found = first_read.read_first(Tables(table), list(table.fields), (), kept)
        fields = {key: replace(table.fields[key], spellings=own.spellings) for key, own in found[table.id].items()}
        table = replace(tables.real, fields=tables.real.fields | fields)
        assert lowest(table) == 0
        save(100)
        return table

    return first


def lowest(table, *others):
    return summarise({0: (table, histograms)}, ["number", *others])[0][HISTOGRAM.at(0)].low


@pytest.mark.jvm
def test_the_file_is_not_read_again_until_the_run_ends(read):
    with Lifetime() as kept:
        table = read(kept, sex=["F", "M"] * 50, late=["usual"] * 99 + ["rare"])
        spellings = table.fields["late"].spellings
        assert dict(zip(spellings.texts.to_pylist(), spellings.rows, strict=True)) == {"usual": 99, "rare": 1}
        assert lowest(table, "sex", "late") == 0
        assert lowest(replace(table, frame=table.frame.where("true"))) == 100  # It stands in for no other frame.
    assert lowest(table, "sex") == 100


@pytest.mark.jvm
def test_text_is_kept_where_the_first_rows_mislead_and_notes_are_not(read, monkeypatch):
    monkeypatch.setattr(first_read, "_MOST_GUESSED", 10)
    # Each is so long that together they are too much to send as spellings.
    codes = ["none"] * 50 + [f"{row} " + "x" * (text_profile.MOST_SPELLING_BYTES // 40) for row in range(50)]
    with Lifetime() as kept:
        table = read(kept, code=codes, note=[f"{row} " + "words " * 30 for row in range(100)])
        assert table.fields["code"].spellings is None
        assert (lowest(table, "code"), lowest(table, "note")) == (0, 100)


@pytest.mark.jvm
def test_a_wide_table_s_spellings_are_all_confirmed(read):
    with Lifetime() as kept:
        texts = {f"c{place}": ["no", "yes", None, "no"] * 25 for place in range(snapshot._MOST_TERMS_IN_ONE_METHOD)}
        table = read(kept, **texts)
        assert {tuple(sorted(table.fields[key].spellings.rows)) for key in texts} == {(25, 25, 50)}
        assert lowest(table, *texts) == 0


@pytest.mark.jvm
def test_where_no_frame_can_be_kept_the_file_is_read(read, monkeypatch):
    monkeypatch.setattr(snapshot, "try_to_keep", lambda *_: None)
    with Lifetime() as kept:
        assert lowest(read(kept, sex=["F", "M"] * 50), "sex") == 100
