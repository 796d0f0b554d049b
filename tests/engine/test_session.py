"""A local Spark session that this package starts is closed to other accounts."""

import socket
import struct
from pathlib import Path

import psutil
import pytest

from synth_eval_spark.engine.spark.session import _closed_to_others

pytestmark = pytest.mark.jvm


def answer_without_the_secret(port):
    """To a call, which is how blocks are asked for. Spark frames one as its type (3), a number and its length."""
    message = struct.pack(">bqi", 3, 1, 1) + bytes(1)
    with socket.create_connection(("127.0.0.1", port), timeout=10) as connection:
        connection.sendall(struct.pack(">q", 8 + len(message)) + message)
        return connection.recv(1000)


@pytest.mark.skipif("config.getoption('engine') == 'connect'", reason="That session is not this package's")
def test_its_ports_are_on_loopback_and_ask_for_a_secret(spark):
    assert spark.range(4).mapInArrow(lambda batches: batches, "id long").count() == 4
    jvm = psutil.Process(spark.sparkContext._gateway.proc.pid)
    connections = [each for process in (jvm, *jvm.children(recursive=True)) for each in process.net_connections()]
    listening = [each.laddr for each in connections if each.status == psutil.CONN_LISTEN]
    assert {address.ip.removeprefix("::ffff:") for address in listening} == {"127.0.0.1"}
    blocks = spark.sparkContext._jvm.org.apache.spark.SparkEnv.get().blockManager().blockManagerId().port()
    for port in (blocks, int(spark.conf.get("spark.driver.port"))):
        assert port in [address.port for address in listening]
        assert b"Expected SaslMessage" in answer_without_the_secret(port)
    assert spark.sparkContext.uiWebUrl is None
    assert Path(spark.conf.get("spark.python.unix.domain.socket.dir")).stat().st_mode & 0o777 == 0o700


def test_a_cluster_on_this_machine_is_not_asked_for_a_secret_that_it_lacks():
    assert "spark.authenticate" not in _closed_to_others("local-cluster[2,1,1024]")
