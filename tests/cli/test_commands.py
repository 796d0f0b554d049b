import json

import pandas as pd
import pytest
import yaml

from synth_eval_spark import InputError, ReleaseError
from synth_eval_spark.cli.main import job
from tests.support.tables import people

RUN = ["run", "--real", "real.csv", "--synthetic", "fresh.csv"]


@pytest.fixture
def folder(spark, tmp_path, monkeypatch):
    real = people(600, 0).assign(industry=lambda table: table["age"] * 7 % 40 + 100, nhs=range(600))
    real.loc[:30, "job"] = "?"
    real.to_csv(tmp_path / "real.csv", index=False)
    people(600, 1).to_csv(tmp_path / "fresh.csv", index=False)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "--synthetic", "fresh.csv"], "No real table"),
        (["run", "absent.yml"], "Can't read absent.yml"),
        ([*RUN, "--holdout", "absent.csv"], "absent.csv"),
        ([*RUN, "--holdout", "no.such_table"], "There is no table no.such_table"),
        ([*RUN, "--quasi-identifiers", "agee"], "Did you mean 'age'"),
        ([*RUN, "--sensitive", "industry"], "not a column of candidate 'synthetic'"),
        ([*RUN, "--synthetic", "fresh.csv"], "Two candidates are named 'fresh'"),
        ([*RUN, "--html", "real.csv/report.html"], "real.csv is a file"),
        ([*RUN, "--html", "real.csv"], "overwrite an input"),
        ([*RUN, "--delta", "no.such_schema"], "There is no schema"),
        (["split", "real.csv", "--train", "fresh.csv", "--holdout", "h.csv"], "already exists"),
        (["report", "real.csv", "--html", "report.html"], "not a whole result"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(folder, command, arguments, message):
    code, output, errors = command(*arguments, *["--json", "run.json"] * (arguments[0] == "run"))
    assert (code, output) == (2, "")
    assert message in errors.splitlines()[-1]
    assert sorted(path.name for path in folder.iterdir()) == ["fresh.csv", "real.csv"]


def test_init_writes_a_configuration_that_a_dry_run_accepts(folder, command):
    code, written, _ = command("init", "real.csv")
    assert code == 0
    options = yaml.safe_load(written)
    assert (options["quasi_identifiers"], options["kinds"]["nhs"], options["kinds"]["age"]) == (
        [],
        "identifier",
        "numeric",
    )
    remarks = {line.split('"')[1]: line for line in written.splitlines() if "# CHECK" in line and line.startswith("  ")}
    assert set(remarks) == {"job", "industry", "nhs"}
    assert "may mean missing" in remarks["job"]
    assert "may be codes" in remarks["industry"]
    (folder / "run.yml").write_text(written)
    code, output, _ = command("run", "run.yml", "--synthetic", "fresh.csv", "--dry-run")
    assert code == 0
    assert "near_copy_risk" in output
    assert "queries against all 600 rows" in output
    assert not (folder / "run.json").exists()


def test_a_flag_overrides_the_file_and_outputs_come_before_the_exit_code(folder, command):
    (folder / "run.yml").write_text(
        "real: real.csv\nsynthetic: {'[red]x': fresh.csv}\nonly: [identity]\nseed: 4\nquasi_identifiers: [job]\n"
    )
    code, output, errors = command(
        "run",
        "run.yml",
        "--quasi-identifiers",
        "sex",
        "--dataset",
        "\x1b[2J",
        "--holdout",
        "",
        "--json",
        "out/run.json",
    )
    saved = json.loads((folder / "out/run.json").read_text())
    assert code == 4
    assert (saved["run"]["seed"], saved["run"]["configuration"]["quasi_identifiers"]) == (4, ["sex"])
    assert "[red]x: INCONCLUSIVE" in output
    assert "\x1b" not in output
    assert "Scanning" in errors


def test_the_databricks_entry_returns_on_success_and_raises_after_writing(folder):
    assert job(["cair"]) is None
    with pytest.raises(InputError):
        job(["run", "--no-such-flag"])
    with pytest.raises(ReleaseError, match="singled out"):
        job([*RUN, "--only", "identity", "--quasi-identifiers", "age,job", "--json", "run.json"])
    assert (folder / "run.json").exists()


def test_a_split_is_repeatable_and_draws_equal_rows_one_by_one(folder, command):
    real = pd.read_csv("real.csv", dtype=str)
    real = pd.concat([real, *[real.head(1)] * 400])
    real.to_csv("all.csv", index=False)
    real.sample(frac=1, random_state=0).to_csv("shuffled.csv", index=False)
    assert command("split", "all.csv", "--train", "train.csv", "--holdout", "holdout.csv")[0] == 0
    assert command("split", "shuffled.csv", "--train", "parts", "--holdout", "again.parquet")[0] == 0
    train, holdout = (pd.read_csv(name, dtype=str) for name in ("train.csv", "holdout.csv"))
    assert sorted(pd.concat([train, holdout]).values.tolist()) == sorted(real.values.tolist())
    assert sorted(holdout.values.tolist()) == sorted(pd.read_parquet("again.parquet").values.tolist())
    assert 160 < len(holdout) < 240
    assert len(pd.read_parquet("parts")) == len(train)
    assert 55 < (holdout["nhs"] == "0").sum() < 105
