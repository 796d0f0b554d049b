"""Independent Spark jobs side by side, so that one's planning and last tasks overlap another's work."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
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
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work).result()


def in_background(work: Callable[[], Outcome]) -> Callable[[], Outcome]:
    """Start the work now. The function that is returned waits for its outcome, and any thread may call it."""
    pool = ThreadPoolExecutor(1)
    outcome = pool.submit(work)
    pool.shutdown(wait=False)
    return outcome.result
