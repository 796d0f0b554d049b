"""Large tables are read in another way than small ones, and must score the same."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from synth_eval_spark import InputError, evaluate
from synth_eval_spark.api import steps
from synth_eval_spark.api.options import parse_settings
from synth_eval_spark.config.reader import ReaderOptions
from synth_eval_spark.engine.embedded import engine
from synth_eval_spark.engine.keeping import Lifetime
from synth_eval_spark.engine.run_tables import Tables
from synth_eval_spark.engine.shuffle import spreading
from synth_eval_spark.engine.snapshot import taking as snapshot
from synth_eval_spark.engine.spark.scratch import Folder, Scratch
from synth_eval_spark.engine.transport import summarise
from synth_eval_spark.inputs.one_table import open_table
from synth_eval_spark.profiling import first_read, text_scan
from synth_eval_spark.values import text_profile
from synth_eval_spark.values.histogram import HISTOGRAM, histograms
from tests.support.serverless import refuse_to_persist
from tests.support.tables import KNOWN, among, people, same, score, values


def count_as_large(monkeypatch, rows=0):
    monkeypatch.setattr(first_read, "LEAST_ROWS", rows)
    monkeypatch.setattr(first_read, "FIRST_ROWS", 50)
    monkeypatch.setattr(engine, "LEAST_ROWS_BY_COLUMN", 0)


def awkward(rows, seed):
    table = people(rows, seed).astype({"age": "Int64", "weight": np.float32})
    table.loc[3:9, ["age", "job", "income"]] = None
    table.loc[rows - 20 :, "region"] = " NORTH"  # Spellings that the first rows lack.
    table.loc[rows - 1, "job"] = f"astronaut {seed}"
    cafe = np.where(table["sex"] == "Male", b"Caf\xe9", b"Caf\xe8")  # Not UTF-8.
    return table.assign(visits=(table.index % 30).astype(str), admitted=table["admitted"].dt.date, cafe=cafe)


def saved(table, folder):
    stored = pa.Table.from_pandas(table.drop(columns="cafe"), preserve_index=False)
    stored = stored.append_column("cafe", pa.array(list(table["cafe"]), pa.binary()).view(pa.string()))
    folder.mkdir()
    for part in (0, 1):
        pq.write_table(stored.slice(100 * part, 100 + part * len(table)), folder / f"{part}.parquet")
    return folder


@pytest.mark.connect
@pytest.mark.jvm
@pytest.mark.usefixtures("generated_code")
def test_large_tables_score_as_small_ones_do_and_still_match_them(spark, monkeypatch, tmp_path):
    real = awkward(400, 0)
    tables = {"real": real, "synthetic": among(real[-60:], awkward(300, 1)), "holdout": awkward(400, 2)}
    options = {role: saved(table, tmp_path / role) for role, table in tables.items()} | {"quasi_identifiers": KNOWN}
    options |= {"sensitive": ["illness"], "only": ["fidelity", "identity", "copies", "disclosure"]}
    options |= {"rules": {"eats": "cafe != 'none'"}}
    small, taken = evaluate(**options), []
    count_as_large(monkeypatch, 400)
    take = first_read.take_snapshot
    monkeypatch.setattr(first_read, "take_snapshot", lambda *given: taken.append(take(*given)) or taken[-1])
    large = evaluate(**options)
    assert list(map(bool, taken)) == [True, True]
    assert score(large, "rule_violations", detail="eats").value == 0
    assert values(large) == same(values(small))
    assert (large.verdicts, large.warnings) == ({"synthetic": "fail"}, small.warnings)


@pytest.mark.slow
def test_a_whole_run_on_large_tables_scores_as_on_small_ones_without_java(monkeypatch):
    real, made, holdout = (awkward(300, seed).drop(columns="cafe") for seed in range(3))
    options = {"quasi_identifiers": KNOWN, "sensitive": "illness", "engine": "embedded"}
    small, taken, take = evaluate(real, among(real[-60:], made), holdout, **options), [], first_read.take_snapshot
    count_as_large(monkeypatch)
    monkeypatch.setattr(first_read, "take_snapshot", lambda *given: taken.append(take(*given)) or taken[-1])
    assert values(evaluate(real, among(real[-60:], made), holdout, **options)) == same(values(small))
    assert [bool(each.files) for each in taken] == [True] * 3


def test_a_survey_of_one_column_at_a_time_finds_the_same(spark, monkeypatch):
    def survey():
        rows = text_scan.vocabulary_counts(table, ["sex", "region", "job"]).collect()
        return {(row.position, row.text): (row.hash, row.rows) for row in rows}

    table = open_table(spark, awkward(200, 0).drop(columns="cafe"), "real", "real", ReaderOptions())
    together = survey()
    count_as_large(monkeypatch)
    assert survey() == together
    assert (together[1, " NORTH"][1], together[2, None][1]) == (20, 7)


@pytest.mark.jvm
def test_a_table_that_changes_after_its_snapshot_stops_the_run(spark, monkeypatch, tmp_path):
    def save(rows):
        (tmp_path / "real.csv").write_text("sex\n" + "F\nM\n" * rows)

    save(20)
    count_as_large(monkeypatch)
    real, scan_parts = spark.read.csv(str(tmp_path / "real.csv"), header=True), steps.scan_parts
    monkeypatch.setattr(steps, "scan_parts", lambda parts: save(10) or scan_parts(parts))
    with pytest.raises(InputError, match=r"had 40 rows at the start of the run, and 20"):
        evaluate(real, people(40, 0)[["sex"]], only=["fidelity"])


@pytest.fixture
def read(spark, monkeypatch, tmp_path):
    """Save a table and read it first. Then save it with 100 added to `number`, to tell a later read of the file."""
    count_as_large(monkeypatch)

    def first(kept, **texts):
        def save(start):
            table = pd.DataFrame({"number": np.arange(start, start + 100.0), **texts})
            table.to_parquet(tmp_path / "real.parquet", compression=None)

        save(0)
        table = open_table(spark, tmp_path / "real.parquet", "real", "real", ReaderOptions())
        tables, found = first_read.read_first(Tables(table), list(table.fields), (), kept)
        fields = {key: replace(table.fields[key], vocabulary=own.vocabulary) for key, own in found[table.id].items()}
        table = replace(tables.real, fields=tables.real.fields | fields)
        assert lowest(table) == 0
        save(100)
        return table

    return first


def lowest(table, *others):
    return summarise({0: (table, histograms)}, ["number", *others])[0][HISTOGRAM.at(0)].low


def test_the_file_is_not_read_again_until_the_run_ends(read):
    with Lifetime() as kept:
        table = read(kept, sex=["F", "M"] * 50, late=["usual"] * 99 + ["rare"])
        vocabulary = table.fields["late"].vocabulary
        assert dict(zip(vocabulary.texts.to_pylist(), vocabulary.rows, strict=True)) == {"usual": 99, "rare": 1}
        assert lowest(table, "sex", "late") == 0
        assert lowest(replace(table, frame=table.frame.where("true"))) == 100  # It stands in for no other frame.
    if table.snapshot.files:
        assert not table.snapshot.files.folder.exists()
    else:
        assert lowest(table, "sex") == 100


def test_text_is_kept_where_the_first_rows_mislead_and_notes_are_not(read, monkeypatch):
    monkeypatch.setattr(first_read, "_MOST_GUESSED", 10)
    # Each is so long that together they are too much to send as spellings.
    codes = ["none"] * 50 + [str(row) + " " * (text_profile.MOST_SPELLING_BYTES // 40) for row in range(50)]
    with Lifetime() as kept:
        table = read(kept, code=codes, note=[f"{row} " + "words " * 30 for row in range(100)])
        assert table.fields["code"].vocabulary is None
        assert (lowest(table, "code"), lowest(table, "note")) == (0, 100)
        assert summarise({0: (table, histograms)}, ["code"])[0][HISTOGRAM.at(0)].values.tolist() == list(range(50))


@pytest.mark.jvm
@pytest.mark.usefixtures("generated_code")
def test_a_wide_table_s_spellings_are_all_confirmed(read):
    with Lifetime() as kept:
        texts = {f"c{place}": ["no", "yes", None, "no"] * 25 for place in range(snapshot._MOST_TERMS_IN_ONE_METHOD)}
        table = read(kept, **texts)
        assert {tuple(sorted(table.fields[key].vocabulary.rows)) for key in texts} == {(25, 25, 50)}
        assert lowest(table, *texts) == 0


@pytest.mark.jvm
def test_where_persist_is_refused_the_file_is_read_again_unless_there_is_a_scratch_folder(
    spark, read, monkeypatch, tmp_path
):
    refuse_to_persist(spark, monkeypatch)
    for folder, expected in ((None, 100), (Folder(tmp_path, str(tmp_path), str(tmp_path)), 0)):
        with Lifetime(Scratch(folder)) as kept:
            assert lowest(read(kept, sex=["F", "M"] * 50), "sex") == expected


@pytest.mark.jvm
def test_where_persist_is_refused_scores_are_the_same_and_a_scratch_folder_is_asked_for(
    spark, monkeypatch, tmp_path, caplog
):
    for seed, name in enumerate(("real", "synthetic")):
        people(200, seed)[["age", "sex", "income"]].to_parquet(tmp_path / f"{name}.parquet")
    (scratch := tmp_path / "scratch [1]").mkdir()
    refuse_to_persist(spark, monkeypatch)
    count_as_large(monkeypatch)
    run = partial(evaluate, tmp_path / "real.parquet", tmp_path / "synthetic.parquet", only=["fidelity"])
    from_files = run(scratch=scratch)
    assert "`scratch`" not in caplog.text and not any(scratch.iterdir())
    assert values(from_files) == same(values(run()))
    assert caplog.text.count("Name a folder in `scratch`") == 1


@pytest.mark.jvm
@pytest.mark.connect
def test_a_table_in_one_row_group_is_scanned_by_every_core(read, monkeypatch):
    monkeypatch.setattr(first_read, "LEAST_ROWS", 101)  # It is its cells that make it large.
    monkeypatch.setattr(spreading, "LEAST_CELLS", 100)
    with Lifetime() as kept:
        table = read(kept, sex=["F", "M"] * 50)
        tasks = table.snapshot.frame.selectExpr("spark_partition_id()").distinct().count()
        assert (tasks, lowest(table, "sex")) == (2, 0)


@pytest.mark.jvm
def test_a_dry_run_takes_no_snapshot(spark, monkeypatch):
    count_as_large(monkeypatch)
    monkeypatch.setattr(first_read, "take_snapshot", lambda *_: pytest.fail("It took one."))
    settings = parse_settings({"real": people(40, 0), "synthetic": people(40, 1), "only": ["fidelity"]})
    assert [each.rows for each in steps.dry_run(spark, settings).inputs] == [40, 40]
