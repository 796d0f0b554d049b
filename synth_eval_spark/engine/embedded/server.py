"""The process that is the embedded engine: Sail, a Spark Connect server that needs no Java.

It serves until its standard input closes. That happens when the run ends, and also if the run's process is killed.
"""

import os
import shutil
import signal
import sys
from contextlib import suppress

from pysail.spark import SparkConnectServer


def main(scratch: str) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # A scheduler stops every process of a job at once.
    try:
        server = SparkConnectServer(ip="127.0.0.1")
        server.start()
        print(server.listening_address[1], flush=True)
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # No one reads the pipe after the port.
        with suppress(ImportError):  # Kernels need these, and the run is still loading its own libraries.
            import pyspark.worker  # noqa: F401

            import synth_eval_spark.engine.partials  # noqa: F401
        sys.stdin.buffer.read()
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(0)  # An orderly stop would wait for queries that no one wants any more.


if __name__ == "__main__":
    main(sys.argv[1])
