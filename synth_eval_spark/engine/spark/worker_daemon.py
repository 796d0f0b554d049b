"""PySpark's worker daemon, with less to do for each task. Only local sessions that this package starts use it.

As shipped, each worker compiles PySpark from a zip file, and each task reads that file's directory again and collects
garbage over every imported object. That is about 0.2 s a task, and most of the time of a small run.
"""

import gc
import sys
from importlib import import_module
from importlib.machinery import PathFinder
from typing import Any

from synth_eval_spark.threads import collect_garbage_seldom


def main() -> None:
    collect_garbage_seldom()
    folders = [entry for entry in sys.path if not entry.endswith((".zip", ".jar"))]
    if PathFinder.find_spec("pyspark", folders):
        sys.path[:] = folders
        sys.path_importer_cache.clear()
    daemon: Any = import_module("pyspark.daemon")
    run_task = daemon.worker

    def run_task_and_settle(*arguments: Any) -> Any:
        status = run_task(*arguments)
        gc.collect()
        gc.freeze()  # What is left is the imported modules, which later collections can skip.
        return status

    daemon.worker = run_task_and_settle
    daemon.manager()


if __name__ == "__main__":
    main()
