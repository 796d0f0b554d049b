import os
import signal
from pathlib import Path

import pytest
from deltalake import DeltaTable

from tests.support.processes import finish, start, wait_for

pytestmark = pytest.mark.system
INCONCLUSIVE = 4


def rows(folder, name):
    return (
        DeltaTable(folder / name).to_pyarrow_table().to_pylist() if DeltaTable.is_deltatable(str(folder / name)) else []
    )


def launch(arguments, folder, run_id):
    return start("-m", "synth_eval_spark", *arguments, "--only", "identity", "--delta", folder, "--run-id", run_id)


def test_a_driver_killed_between_table_writes_leaves_no_run_and_the_rerun_leaves_one(arguments, tmp_path):
    folder = tmp_path / "delta"
    doomed = launch(arguments, folder, "monthly")
    wait_for((folder / "scores/_delta_log" / f"{1:020}.json").exists, "the scores to be written")
    os.killpg(doomed.pid, signal.SIGKILL)
    finish(doomed)
    written = rows(folder, "scores")
    assert written
    assert rows(folder, "runs") == []
    # The rerun also shows that local jars will do: these are the ones that the first run downloaded.
    (tmp_path / "closed.yml").write_text(f"delta_jars: ['{Path.home() / '.ivy2.5.2/jars'}']")
    code, _, errors = finish(launch([*arguments, tmp_path / "closed.yml"], folder, "monthly"))
    assert code == INCONCLUSIVE, errors
    (run,) = rows(folder, "runs")
    assert rows(folder, "scores") == written
    assert [row["attempt"] for row in rows(folder, "verdicts")] == [run["attempt"]]


def test_two_runs_that_start_together_on_a_new_location_both_land(arguments, tmp_path):
    folder = tmp_path / "delta"
    for code, output, errors in map(finish, [launch(arguments, folder, run_id) for run_id in ("one", "two")]):
        assert code == INCONCLUSIVE, errors
        assert all(line.startswith(("[0:", "[1:", "[2:", "[3:", "Wrote")) for line in errors.splitlines()), (
            "Spark chattered"
        )
        assert output.startswith("synthetic: INCONCLUSIVE")
    for name in ("runs", "verdicts"):
        assert sorted(row["run_id"] for row in rows(folder, name)) == ["one", "two"]
    assert {row["run_id"] for row in rows(folder, "scores")} == {"one", "two"}
