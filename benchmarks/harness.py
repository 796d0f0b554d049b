"""Sessions, clocks and memory gauges that the benchmarks share."""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[1]
PEER_PYTHON = os.environ.get("SYNTH_EVAL_PEER_PYTHON", str(ROOT / ".envs/peers/bin/python"))


def plain_session(heap, master="local[*]", further=()):
    """Spark as a user would have it: default JVM flags, and none of the settings that the command starts it with."""
    from pyspark.sql import SparkSession

    os.environ["PYSPARK_PYTHON"] = sys.executable
    settings = {"spark.driver.memory": heap, "spark.ui.showConsoleProgress": False, "spark.log.level": "ERROR"}
    settings |= {"spark.driver.host": "127.0.0.1"} | dict(further)
    return SparkSession.builder.master(master).config(map=settings).getOrCreate()


def timed(work):
    started = time.perf_counter()
    outcome = work()
    return time.perf_counter() - started, outcome


def peer(*arguments):
    """Run a job of peers.py in the peers' own environment."""
    command = [PEER_PYTHON, str(Path(__file__).with_name("peers.py")), *map(str, arguments)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines()[-1])


def answers(result):
    """Our scores, keyed as the other contenders key theirs."""
    scores = result.scores[result.scores["detail"].isna()]
    return {
        " ".join(filter(None, row[:3])): row[3] for row in scores[["metric", "column", "other_column", "value"]].values
    }


def require_same(name, ours, theirs):
    worst = max(abs(ours[key] - value) for key, value in theirs.items())
    if not worst < 1e-6:
        sys.exit(f"{name} disagrees with us by {worst:.2g}")
    return f"{len(theirs)} answers agree"


@contextmanager
def peak_memory():
    """Peak resident megabytes of this process, the JVM, the largest worker or the embedded engine, and all together."""
    peaks, done, driver = {"driver": 0, "JVM": 0, "worker": 0, "together": 0}, threading.Event(), psutil.Process()

    def watch():
        while not done.wait(0.3):
            together = 0
            for process in [driver, *driver.children(recursive=True)]:
                with suppress(psutil.Error):
                    role = "driver" if process == driver else "JVM" if process.name() == "java" else "worker"
                    peaks[role] = max(peaks[role], own := process.memory_info().rss // 10**6)
                    together += own
            peaks["together"] = max(peaks["together"], together)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peaks
    finally:
        done.set()
        watcher.join()
