"""What a path means, and where an output may go. Nothing here needs Spark."""

import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from synth_eval_spark import InputError, evaluate, read_json
from synth_eval_spark.inputs.paths import locations
from synth_eval_spark.inputs.paths.locations import Location
from synth_eval_spark.inputs.paths.overlaps import Place, require_apart
from synth_eval_spark.store.delta_schemas import delta_places
from tests.support.processes import finish, start
from tests.support.results import FIXTURE


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("my real.csv", "parts/a.csv", "years/2020/a.csv", "elsewhere/b.csv", "elsewhere/deep/c.csv"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("age\n1\n")
    Path("link.csv").symlink_to("my real.csv")
    Path("hard.csv").hardlink_to("my real.csv")
    Path("hard-part.csv").hardlink_to("parts/a.csv")
    Path("parts/b.csv").symlink_to("../elsewhere/b.csv")
    Path("linked").symlink_to("parts")
    Path("shortcut").symlink_to("elsewhere/deep")
    shutil.copy(FIXTURE, "run.json")
    return tmp_path


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.parametrize(
    ("real", "output"),
    [
        *(("my real.csv", each) for each in ("parts/../my real.csv", "new/../my real.csv", "link.csv", "hard.csv")),
        *(("my real.csv", each) for each in ("~/my real.csv", "file://HERE/my%20real.csv", "my real.csv/")),
        ("file://localhostHERE/my real.csv", "my real.csv"),
        ("link.csv", "my real.csv"),
        ("elsewhere/b.csv", "shortcut/../b.csv"),
        *(("parts/", each) for each in ("parts/a.csv", "parts/new/run.json", "linked/run.json", "hard-part.csv")),
        ("parts", "elsewhere/b.csv"),
        ("parts@v3", "parts/run.json"),
        *(("linked/*.csv", each) for each in ("parts/a.csv", "parts/new.csv", "elsewhere/b.csv")),
        ("years/{2020,2021}", "years/2021/run.json"),
    ],
)
def test_no_spelling_lets_an_output_touch_an_input(folder, real, output):
    before, (real, output) = contents(), (each.replace("HERE", str(folder)) for each in (real, output))
    with pytest.raises(InputError, match="overwrite an input, or land inside one: table 'real'"):
        evaluate(real, "years/2020/a.csv", json=output)
    assert contents() == before


@pytest.mark.parametrize(
    "outputs",
    [
        {"json": "out/a", "html": "parts/../out/a"},
        {"json": "out", "html": "out/report.html"},
        {"json": "out", "delta": "./out"},
        {"json": "out/runs/run.json", "delta": "out"},
    ],
)
def test_outputs_keep_out_of_each_other(outputs):
    with pytest.raises(InputError, match="another output"):
        evaluate("my real.csv", "parts", **outputs)


@pytest.mark.parametrize(
    ("source", "store", "is_refused"),
    [
        ("parts", "linked/results", True),
        ("Lake.`SCORES`", "lake", True),
        ("s3://bucket/real/", "s3a://bucket/x/../real//results", True),
        ("hdfs://name:8020/data/real", "hdfs:/data/real/results", True),
        ("hdfs:/data/real", "/data/real/results", True),
        ("dbfs:/data/real", "/dbfs/data/real/results", True),
        ("my real.csv", ".", False),
        ("parts", "./parts-results", False),
        ("parts/*.csv", "parts/results", False),
        ("lake.patients", "lake", False),
        ("s3://bucket/real", "s3://other/real", False),
    ],
)
def test_delta_tables_may_lie_beside_an_input_but_not_in_it(source, store, is_refused):
    places = delta_places(Location.parse(store)), [Place("real", Location.parse(source))]
    if is_refused:
        with pytest.raises(InputError, match="overwrite an input"):
            require_apart(*places)
    else:
        assert require_apart(*places) is None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("split parts --train o.csv --holdout sub/../o.csv", "another output"),
        ("split parts --train out --holdout out/holdout.csv", "another output"),
        ("split parts --train Lake.T --holdout lake.`t`", "another output"),
        ("split parts --train linked/train.csv --holdout h.csv", "land inside"),
        ("init parts --output parts/run.yml", "land inside"),
        ("init parts --output s3://bucket/run.yml", "must be on this machine"),
        ("run run.yml --html parts/../run.yml", "the configuration"),
        ("run run.yml --html dbfs:/Volumes/main/absent/volume/report.html", "must be on this machine"),
        ("run run.yml --json nosuchscheme://bucket/run.json", "must be on this machine"),
        ("report run.json --html parts/../run.json", "the JSON file"),
        ("demo --output s3://bucket/demo", "must be on this machine"),
    ],
)
def test_every_command_refuses_before_it_writes(command, arguments, message):
    Path("run.yml").write_text("real: parts\nsynthetic: link.csv")
    before = contents()
    code, _, errors = command(*arguments.split())
    assert (code, contents()) == (2, before)
    assert message in errors


def test_a_saved_result_spares_its_inputs(folder):
    Path("run.json").write_text(FIXTURE.read_text().replace("a pandas DataFrame", str(folder / "parts"), 1))
    result = read_json("run.json")
    for write in (result.write_json, result.write_html):
        with pytest.raises(InputError, match="overwrite an input"):
            write("linked/a.csv")
    result.write_json("run.json")
    assert read_json("run.json").verdicts == result.verdicts


def test_uris_and_the_home_folder_name_local_files(folder, monkeypatch):
    monkeypatch.setattr(locations, "VOLUMES", f"{folder}/Volumes")
    (volume := folder / "Volumes/main/health/reports").mkdir(parents=True)
    given = {f"dbfs:{volume}/a.json": volume / "a.json", (folder / "b c").as_uri(): folder / "b c", "~/d": folder / "d"}
    for text, path in given.items():
        read_json(FIXTURE).write_json(text)
        assert read_json(text).run_id == read_json(path).run_id
    assert not any(path.name in ("dbfs:", "file:", "~") for path in folder.iterdir())


def test_spark_is_given_the_file_that_python_means_after_a_link(folder):
    assert Location.parse("shortcut/../b.csv").for_reader == str(folder / "elsewhere/b.csv")
    assert Location.parse("parts/../link.csv").text == f"{folder}/parts/../link.csv"  # As earlier runs recorded it.


def test_an_existing_output_stays_what_it_is():
    result = read_json(FIXTURE)
    for mode in (0o600, 0o664):
        Path("run.json").chmod(mode)
        result.write_json("run.json")
        assert stat.S_IMODE(Path("run.json").stat().st_mode) == mode
    Path("latest.json").symlink_to("runs/march.json")
    result.write_json("latest.json")
    assert Path("latest.json").is_symlink()
    assert read_json("runs/march.json").run_id == result.run_id
    os.mkfifo("pipe")
    reader = start("-c", "import json; print(json.load(open('pipe'))['format_version'])")
    result.write_json("pipe")
    assert Path("pipe").is_fifo()
    assert finish(reader)[1] == "1\n"


def test_a_closed_pipe_changes_no_exit_code():
    process = start("-m", "synth_eval_spark", "cair")
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == ("", 0)


@pytest.mark.slow
def test_standard_output_that_goes_to_a_log_is_added_to():
    Path("log.txt").write_text("Earlier lines\n")
    with Path("log.txt").open("a") as log:
        subprocess.run(
            [sys.executable, "-m", "synth_eval_spark", "report", "run.json", "--html", "/dev/stdout"],
            stdout=log,
            check=True,
        )
    assert Path("log.txt").read_text().startswith("Earlier lines\n<!doctype html>")
