"""Run a kernel on a frame's partitions, and put frames end to end, with nothing that Spark Connect lacks."""

import pickle
import shutil
import weakref
from collections.abc import Iterable, Iterator
from functools import partial, reduce
from pathlib import Path

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from synth_eval_spark.engine.failures import NOT_INSTALLED
from synth_eval_spark.engine.lookup import engine_of
from synth_eval_spark.engine.partials import ArrowKernel
from synth_eval_spark.version import VERSION

_MOST_BYTES_IN_A_PLAN = 2**18  # A plan is sent again for each step that is added to it.


def run_kernel(frame: DataFrame, kernel: ArrowKernel, schema: str) -> DataFrame:
    engine, version, marker = engine_of(frame.sparkSession), VERSION, NOT_INSTALLED
    payload, has_workers = pickle.dumps(kernel), engine.has_workers
    if folder := len(payload) > _MOST_BYTES_IN_A_PLAN and engine.folder_for_kernels():
        (folder / "kernel").write_bytes(payload)
        payload = pickle.dumps(partial(_from_a_file, folder / "kernel"))

    # A nested function is pickled by value, so this can run and report the fault where the package is not installed.
    def task(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        try:
            from synth_eval_spark.version import VERSION as installed

            if installed != version:
                raise ImportError(name="synth_eval_spark")
            yield from pickle.loads(payload)(batches)
            if has_workers:
                from synth_eval_spark.engine.spark.settling import settle

                settle()
        except ImportError as error:
            raise RuntimeError(f"{marker}: {error.name}") from None
        except BaseException as error:
            # Sail would take a panic beneath a kernel for the end of its rows, and report no error.
            if type(error).__name__ == "PanicException":
                raise RuntimeError("The embedded engine failed while it read a table.") from error
            raise

    if folder:  # Every frame that is made from this one holds the task.
        weakref.finalize(task, shutil.rmtree, folder, ignore_errors=True)
    return frame.mapInArrow(task, schema)


def _from_a_file(path: Path, batches: Iterable[pa.RecordBatch]) -> Iterable[pa.RecordBatch]:
    kernel: ArrowKernel = pickle.loads(path.read_bytes())
    return kernel(batches)


def run_for_its_files(frame: DataFrame, kernel: ArrowKernel) -> None:
    """Run a kernel that yields no row, and wait for it."""
    run_kernel(frame, kernel, "nothing long").collect()


def stacked(frames: Iterable[DataFrame]) -> DataFrame:
    return reduce(lambda a, b: a.union(b), frames)


def numbered(frames: Iterable[DataFrame], name: str) -> DataFrame:
    """One frame of them all, with a column that says which each row is from."""
    return stacked(frame.withColumn(name, F.lit(n)) for n, frame in enumerate(frames))
