import os
import signal

import pytest

from tests.mending.test_mend import DEALT, HOLDOUT, REAL
from tests.support.processes import finish, start, wait_for

pytestmark = pytest.mark.system


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM])
def test_a_mend_that_is_killed_with_a_try_on_disk_leaves_nothing_at_the_output(stop, tmp_path):
    folder, arguments = tmp_path / "out", ["--quasi-identifiers", "sex,region", "--engine", "embedded"]
    folder.mkdir()
    for role, table in {"real": REAL, "holdout": HOLDOUT, "synthetic": DEALT}.items():
        table.to_parquet(tmp_path / f"{role}.parquet")
        arguments += [f"--{role}", tmp_path / f"{role}.parquet"]
    doomed = start("-m", "synth_eval_spark", "mend", *arguments, "--output", folder / "mended.parquet")
    wait_for(lambda: list(folder.glob(".*/try*")), "a try to be written", seconds=120)
    (os.killpg if stop == signal.SIGKILL else os.kill)(doomed.pid, stop)
    assert finish(doomed)[0] in (-stop, 128 + stop)
    left = [path.name for path in folder.iterdir()]
    assert len(left) == (stop == signal.SIGKILL)
    assert all(name.startswith(".synth-eval-") for name in left)
