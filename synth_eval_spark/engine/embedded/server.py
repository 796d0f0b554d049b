"""The process that is the embedded engine: Sail, a Spark Connect server that needs no Java.

It prints one line: its port, or why it could not be made private. It serves until its standard input closes. That
happens when the run ends, and also if the run's process is killed.
"""

import os
import shutil
import signal
import socket
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from threading import Thread

from pysail.spark import SparkConnectServer

from synth_eval_spark.threads import collect_garbage_seldom


def main(scratch: Path, lines: list[socket.socket]) -> None:
    collect_garbage_seldom()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # A scheduler stops every process of a job at once.
    try:
        server = _private_server(scratch, lines) if lines else _open_server()
        print(server.listening_address[1], flush=True)
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # No one reads the pipe after the port.
        Thread(target=_load_libraries, daemon=True).start()
        sys.stdin.buffer.read()
    except Exception:
        traceback.print_exc()
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(0)  # An orderly stop would wait for queries that no one wants any more.


def _load_libraries() -> None:
    """Kernels need these, and the run is still loading its own. If one fails, the kernel that needs it will say so."""
    with suppress(Exception):
        import pyspark.worker  # noqa: F401

        import synth_eval_spark.engine.shuffle.adding  # noqa: F401
        from synth_eval_spark.array_loops import table_size

        table_size(0)  # numba loads most of itself at its first call.


def _private_server(scratch: Path, lines: list[socket.socket]) -> SparkConnectServer:
    from synth_eval_spark.engine.embedded.gate import Gate, NotPrivate  # Windows lacks what this imports.

    gate, server = Gate(lines, scratch), SparkConnectServer(ip="127.0.0.1")
    try:
        gate.start(server)
    except (NotPrivate, OSError) as error:
        print(error, flush=True)
        os._exit(1)  # At once: whatever tidied up could free a descriptor, and so let someone in.
    return server


def _open_server() -> SparkConnectServer:
    server = SparkConnectServer(ip="127.0.0.1")
    server.start()
    return server


if __name__ == "__main__":
    main(Path(sys.argv[1]), [socket.socket(fileno=int(number)) for number in sys.argv[2:]])
