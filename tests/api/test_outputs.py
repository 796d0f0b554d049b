"""An output that can't be written costs no other."""

from pathlib import Path

import pytest

from synth_eval_spark import InputError, evaluate, read_json
from synth_eval_spark.api.options import parse_settings
from synth_eval_spark.api.outputs import write_outputs
from tests.support.processes import ROOT, finish, start
from tests.support.tables import people

FULL = "/dev/full"
SAVED = ROOT / "tests/fixtures/format-1/run.json"
pytestmark = pytest.mark.skipif(not Path(FULL).exists(), reason="There is no device that is always full")


def test_the_command_shows_the_verdict_and_writes_the_report_though_the_json_s_disk_is_full(spark, command, tmp_path):
    people(300, 0)[["age", "sex"]].to_parquet(table := tmp_path / "a.parquet")
    outputs = ("--json", FULL, "--html", tmp_path / "report.html")
    code, output, errors = command("run", "--real", table, "--synthetic", table, "--only", "fidelity", *outputs)
    assert (code, "INCONCLUSIVE" in output, (tmp_path / "report.html").exists()) == (2, True, True)
    assert "No space left" in errors


def test_the_json_is_written_though_the_suspect_rows_are_not(spark, tmp_path):
    table = people(300, 0)[["age", "sex"]]
    with pytest.raises(InputError, match="No space left"):
        evaluate(table, table, only="copies", matches=FULL, json=tmp_path / "run.json")
    assert read_json(tmp_path / "run.json").verdicts


@pytest.mark.jvm
def test_files_are_written_though_the_delta_tables_are_not(spark, tmp_path):
    (tmp_path / "file").touch()
    settings = parse_settings({"delta": str(tmp_path / "file/delta"), "json": tmp_path / "run.json", "html": FULL})
    with pytest.raises(InputError, match=r"(?s)Delta tables.*No space left.*'copy': fail.*wrote .*run.json"):
        write_outputs(read_json(SAVED), settings)
    assert read_json(tmp_path / "run.json").verdicts == read_json(SAVED).verdicts


@pytest.mark.parametrize(("stream", "code"), [(1, 1), (2, 0)])
def test_a_full_disk_under_the_results_is_an_error_and_one_under_the_log_is_not(stream, code):
    script = (
        f"import os; os.dup2(os.open('{FULL}', os.O_WRONLY), {stream})\n"
        "from synth_eval_spark.cli.console import *; say('Scanning'); show_text('PASS')"
    )
    status, output, errors = finish(start("-c", script))
    assert status == code
    assert "Can't write to standard output" in errors if code else output == "PASS"
