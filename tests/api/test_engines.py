"""Which engine a run gets, and the commands on a machine without Java."""

import json
import logging
import os

import pandas as pd
import pytest

from synth_eval_spark import InputError, evaluate
from synth_eval_spark.api import engines, starting
from synth_eval_spark.config.settings import Settings
from synth_eval_spark.engine.embedded import budget
from synth_eval_spark.engine.embedded.session import is_installed
from synth_eval_spark.inputs.paths.locations import Location
from tests.support.episodes import visiting
from tests.support.processes import finish, start
from tests.support.tables import people, same, values

pytestmark = pytest.mark.skipif(not is_installed(), reason="The embedded engine needs PySpark 4.2")


@pytest.fixture
def laptop(monkeypatch, tmp_path):
    """As if no session were running."""
    monkeypatch.setattr(engines, "will_start_session", lambda: True)
    monkeypatch.chdir(tmp_path)
    people(2000, 0).to_parquet("real.parquet")
    (tmp_path / "versioned/_delta_log").mkdir(parents=True)


def chosen(engine, table="real.parquet", **options):
    return engines.uses_embedded(engine, Settings.parse(options), [Location.parse(table)], None)


def test_auto_takes_the_embedded_engine_for_files_unless_spark_was_asked_for_or_is_there(laptop, monkeypatch):
    assert chosen("auto")
    assert not chosen("spark")
    assert not chosen("auto", spark={"spark.driver.memory": "8g"})
    monkeypatch.setattr(engines, "will_start_session", lambda: False)
    assert not chosen("auto")
    assert chosen("embedded")


def test_auto_never_starts_an_engine_that_other_accounts_could_reach(laptop, monkeypatch):
    monkeypatch.setattr(engines, "CAN_BE_PRIVATE", False)
    monkeypatch.setattr(engines, "has_java", lambda: True)
    assert not chosen("auto")
    monkeypatch.setattr(engines, "has_java", lambda: False)
    with pytest.raises(InputError, match="other accounts"):
        chosen("auto")
    assert chosen("embedded")


@pytest.mark.parametrize(
    ("table", "reason"),
    [("main.people", "catalog"), ("s3a://bucket/real", "not on this"), ("versioned", "Delta"), ("ver*", "Delta")],
)
def test_what_only_spark_can_read_goes_to_spark_or_is_refused(laptop, table, reason):
    assert not chosen("auto", table)
    with pytest.raises(InputError, match=reason):
        chosen("embedded", table)


def test_delta_output_is_refused_before_any_work(laptop):
    with pytest.raises(InputError, match="writes Delta"):
        evaluate("real.parquet", "real.parquet", engine="embedded", delta="./results")


def test_tables_that_may_not_fit_go_to_spark_or_are_warned_of(laptop, monkeypatch, caplog):
    caplog.set_level(logging.INFO, "synth_eval_spark")
    monkeypatch.setattr(engines, "free_memory", lambda: 2000 * engines.BYTES_FOR_A_ROW)
    monkeypatch.setattr(engines, "has_java", lambda: True)
    assert not chosen("auto")
    assert chosen("embedded")
    monkeypatch.setattr(engines, "has_java", lambda: False)
    assert chosen("auto")
    assert [("too large" in each.message, each.levelname) for each in caplog.records] == [
        (True, "INFO"),
        (True, "WARNING"),
        (True, "WARNING"),
    ]


@pytest.mark.parametrize(("columns", "fits"), [(1, True), (12, True), (300, False)])
def test_a_wide_table_needs_more_memory_for_each_row(tmp_path, columns, fits):
    pd.DataFrame({f"c{place}": [0] * 1000 for place in range(columns)}).to_parquet(tmp_path / "a.parquet")
    table = [Location.of_path(tmp_path / "a.parquet")]
    assert engines.fits_in_memory(table, 2000 * engines.BYTES_FOR_A_ROW) == fits
    assert not engines.fits_in_memory(table, 999 * engines.BYTES_FOR_A_ROW)


@pytest.mark.slow
def test_tables_that_may_not_fit_get_a_budget_and_the_same_scores(laptop, monkeypatch):
    """Under a budget, Sail joins in another way. Here `where` joins on missing values too, and the key is sought."""
    tables, visits = {}, {}
    for seed, role in enumerate(("real", "synthetic")):
        persons, seen = visiting(400, seed)
        heights = persons["height"].astype(str).mask(persons.index % 5 == 0)
        persons.assign(height=heights).to_parquet(tables.setdefault(role, f"{role}.parquet"))
        seen.to_parquet(visits.setdefault(role, f"visits of {role}.parquet"))
    options = {"person": "patient", "linked": {"visits": visits}, "where": "height is null or height > 165"}
    options |= {"quasi_identifiers": "sex,region", "sensitive": "height", "only": "identity,disclosure,fidelity"}
    budgets = []
    monkeypatch.setattr(budget, "pool_bytes", lambda: budgets.append(10**9) or 10**9)
    unbounded = evaluate(**tables, **options, engine="embedded")
    assert not budgets
    monkeypatch.setattr(starting, "free_memory", lambda: 0)
    assert values(evaluate(**tables, **options, engine="embedded")) == same(values(unbounded))
    assert budgets and 200 < unbounded._record.real_people < 400


@pytest.mark.slow
def test_a_machine_without_java_gets_from_a_file_to_a_verdict(tmp_path):
    no_java = {name: value for name, value in os.environ.items() if "SPARK" not in name} | {"PATH": "", "JAVA_HOME": ""}

    def run(*arguments):
        return finish(start(*arguments, cwd=tmp_path, env=no_java))

    def command(line):
        return run("-m", "synth_eval_spark", *line.split())

    people(3000, 0).to_csv(tmp_path / "all.csv", index=False)
    people(2400, 1).to_csv(tmp_path / "fresh.csv", index=False)
    assert command("split all.csv --train train.csv --holdout holdout.csv")[0] == 0
    assert "admitted" in command("init train.csv")[1]
    tables = "--real train.csv --holdout holdout.csv --synthetic fresh.csv --synthetic train.csv"
    code, output, errors = command(f"run {tables} --quasi-identifiers sex,region --json run.json")
    assert (code, "fresh: PASS" in output, "train: FAIL" in output) == (3, True, True), errors
    assert json.loads((tmp_path / "run.json").read_text())["run"]["engine"] == "embedded"
    assert "Java was not found" in command(f"run {tables} --delta ./results")[2]
    opened = "from synth_eval_spark import *; "
    assert "written by Spark. Java" in run("-c", f"{opened}read_json('run.json').write_delta('./results')")[2]
    assert "Java was not found" in run("-c", f"{opened}evaluate('train.csv', 'fresh.csv')")[2]
    code, output, errors = command("demo --rows 1000")
    assert (code, "leaky: FAIL" in output, "writes none" in errors) == (0, True, True), errors
