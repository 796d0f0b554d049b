"""The embedded engine's process: that no one else can reach it, and that it leaves nothing behind."""

import os
import socket
import subprocess
import sys
import tempfile

import psutil
import pytest

from synth_eval_spark.engine.embedded import session
from synth_eval_spark.engine.embedded.relay import relayed
from synth_eval_spark.engine.embedded.session import embedded_session, is_installed, scratch_folder
from synth_eval_spark.engine.failures import without_values
from synth_eval_spark.errors import InputError, SynthEvalError
from synth_eval_spark.threads import concurrently
from tests.support.processes import finish, start, wait_for

pytestmark = pytest.mark.skipif(not is_installed(), reason="The embedded engine needs PySpark 4.2")


def server_of(process, scratch):
    (server,) = [each for each in process.children() if str(scratch.parent) in each.cmdline()]
    return server


def test_it_has_no_open_port_and_lasts_only_for_the_run(tmp_path, monkeypatch):
    (deep := tmp_path / ("longer than the path of a socket may be " * 4).replace(" ", "-")).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(deep))
    before = dict(os.environ)
    with embedded_session() as spark:
        scratch = scratch_folder(spark)
        server = server_of(psutil.Process(), scratch)
        assert concurrently(lambda rows: spark.range(rows).count(), range(8)) == list(range(8))
        assert {each.status for each in server.net_connections()} == {psutil.CONN_ESTABLISHED}
        (port,) = {each.laddr for each in server.net_connections()}
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(port)
        assert [each.name for each in scratch.parent.iterdir() if each.is_socket()] == ["engine"]
        assert scratch.parent.stat().st_mode & 0o777 == 0o700
    assert not server.is_running()
    assert not scratch.parent.exists()
    assert dict(os.environ) == before


WITH_A_STRANGER = """
import os, socket, sys, time
from pathlib import Path
from pysail.spark import SparkConnectServer
from synth_eval_spark.engine.embedded.gate import Gate, NotPrivate

stranger, line, moment = socket.socket(), socket.socket(), sys.argv[2]

def knock():
    stranger.connect(server.listening_address)
    time.sleep(0.2)

class Interrupted(Gate):
    def _queue_first(self, port):
        if moment == "before":
            knock()
        super()._queue_first(port)
        knock()

gate, server = Interrupted([line], Path(sys.argv[1])), SparkConnectServer()
try:
    gate.start(server)
except NotPrivate as error:
    print(error)
stranger.settimeout(5)
try:
    print("served", stranger.recv(1))  # Sail greets whoever it accepts.
except OSError as error:
    print(type(error).__name__)
sys.stdout.flush()
os._exit(0)
"""


@pytest.mark.parametrize("moment", ["before", "after"])
def test_whoever_connects_while_the_port_is_open_is_never_served(tmp_path, moment):
    _, output, errors = finish(start("-c", WITH_A_STRANGER, tmp_path, moment))
    assert output.endswith("ConnectionResetError\n"), errors
    assert ("turned away" in output) == (moment == "before")


def test_the_run_goes_on_if_the_engine_hangs_up(monkeypatch):
    lines = []
    monkeypatch.setattr(session, "relayed", lambda given, folder: lines.extend(given) or relayed(given, folder))
    with embedded_session() as spark:
        lines[0].shutdown(socket.SHUT_RDWR)
        assert spark.range(3).columns == ["id"]  # A question, unlike a query, is asked again if it was lost on the way.
        assert spark.range(3).count() == 3


def test_where_its_port_has_to_stay_open_the_user_is_told(monkeypatch, caplog):
    monkeypatch.setattr(session, "CAN_BE_PRIVATE", False)
    with embedded_session() as spark:
        assert spark.range(3).count() == 3
    assert any(each.levelname == "WARNING" and "other accounts" in each.message for each in caplog.records)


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


def test_it_starts_for_a_program_with_no_input_and_a_time_limit_on_sockets():
    program = """
import os, socket
from synth_eval_spark.engine.embedded.session import embedded_session
socket.setdefaulttimeout(30)
os.close(0)
with embedded_session() as spark:
    assert spark.range(3).count() == 3
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=120)
