"""Independent Spark jobs side by side, so that one's planning and last tasks overlap another's work."""

import gc
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def concurrently(work: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
    pool = ThreadPoolExecutor(4)
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # An error or Ctrl-C should not wait for the other jobs.


def uninterrupted(work: Callable[[], Outcome]) -> Outcome:
    """A signal takes effect only once the work has ended. Spark would otherwise carry on with it, unwatched."""
    if threading.current_thread() is not threading.main_thread():
        return work()  # No signal comes here, and once the main thread has ended no pool takes work.
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work).result()


def in_background(work: Callable[[], Outcome]) -> Callable[[], Outcome]:
    """Start the work now. The function that is returned waits for its outcome, and any thread may call it."""
    pool = ThreadPoolExecutor(1)
    outcome = pool.submit(work)
    pool.shutdown(wait=False)
    return outcome.result


@contextmanager
def clearing_up_if_stopped() -> Iterator[None]:
    """A scheduler stops a job with SIGTERM, on which Python would end at once, and leave real rows in files."""
    if threading.current_thread() is not threading.main_thread():  # Only that thread may handle signals.
        yield
        return
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before or signal.SIG_DFL)  # A handler that is not Python's can't be put back.


def collect_garbage_seldom() -> None:
    """For a process that is this package's own. Importing and compiling make many objects, and little garbage."""
    gc.set_threshold(50_000)
