"""The embedded engine's process: where it listens, and that it leaves nothing behind."""

import os
import socket
import tempfile

import psutil
import pytest

from synth_eval_spark.engine.embedded.session import embedded_session, is_installed, scratch_folder
from synth_eval_spark.engine.failures import without_values
from synth_eval_spark.errors import InputError, SynthEvalError
from tests.support.processes import start, wait_for

pytestmark = pytest.mark.skipif(not is_installed(), reason="The embedded engine needs PySpark 4.2")


def server_of(process, scratch):
    (server,) = [each for each in process.children() if str(scratch.parent) in each.cmdline()]
    return server


def test_it_listens_on_loopback_only_and_only_for_the_run():
    before = dict(os.environ)
    with embedded_session() as spark:
        scratch = scratch_folder(spark)
        server = server_of(psutil.Process(), scratch)
        (address,) = [each.laddr for each in server.net_connections("all") if each.status == psutil.CONN_LISTEN]
        assert (address.ip, scratch.parent.stat().st_mode & 0o777) == ("127.0.0.1", 0o700)
    assert not server.is_running()
    assert not scratch.parent.exists()
    assert dict(os.environ) == before


def test_no_row_goes_through_a_proxy_that_the_environment_names(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        for name in ("no_proxy", "NO_PROXY", "no_grpc_proxy"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("grpc_proxy", f"http://127.0.0.1:{proxy.getsockname()[1]}")
        with embedded_session() as spark:
            assert spark.range(3).count() == 3
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()


@pytest.mark.filterwarnings("ignore:.*RETRIES_EXCEEDED")
def test_an_engine_that_dies_ends_the_run_with_the_likely_cause():
    with embedded_session() as spark:
        server_of(psutil.Process(), scratch_folder(spark)).kill()
        with pytest.raises(SynthEvalError, match="engine spark"), without_values():
            spark.range(3).count()


def test_a_run_that_is_killed_leaves_no_server_and_no_rows(tmp_path):
    script = (
        "import time; from synth_eval_spark.engine.embedded.session import *\n"
        "with embedded_session() as spark: print(scratch_folder(spark), flush=True); time.sleep(60)"
    )
    with start("-c", script) as run:
        scratch = tmp_path / run.stdout.readline().strip()
        server = server_of(psutil.Process(run.pid), scratch)
        run.kill()
    wait_for(lambda: not server.is_running() or server.status() == psutil.STATUS_ZOMBIE, "the server to end", 30)
    assert not scratch.parent.exists()


def test_a_temporary_folder_that_would_be_taken_for_a_url_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "no #1"))
    with pytest.raises(InputError, match="TMPDIR"), embedded_session():
        pass
