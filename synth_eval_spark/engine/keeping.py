"""Keep a costly frame on the executors' disks for the length of a run, where the platform allows it."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from pyspark.sql import DataFrame

from synth_eval_spark.engine.lookup import engine_of


class Lifetime(ExitStack):
    """A run that fails does not wait for its threads, so what they go on to keep is dropped at once."""

    _has_ended = False

    def __exit__(self, *failure: Any) -> bool | None:
        self._has_ended = True
        return super().__exit__(*failure)

    def callback(self, undo: Callable[..., Any], /, *arguments: Any, **options: Any) -> Callable[..., Any]:
        super().callback(undo, *arguments, **options)
        if self._has_ended:
            self.close()
        return undo


def keep(frame: DataFrame, until: ExitStack, in_order: bool = False) -> DataFrame:
    """Only the frame that is returned is kept.

    Serverless compute refuses this. Each scan then makes the frame again, which is slower but gives the same.
    """
    return engine_of(frame.sparkSession).keep(frame, until, in_order)


def try_to_keep(frame: DataFrame, until: ExitStack) -> DataFrame | None:
    """None if the platform refuses."""
    kept = keep(frame, until)
    return None if kept is frame else kept
