"""Independent Spark jobs side by side, so that one's planning and last tasks overlap another's work."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from operator import call
from typing import Any, TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def concurrently(work: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
    pool = ThreadPoolExecutor(4)
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # An error or Ctrl-C should not wait for the other jobs.


def all_at_once(*jobs: Callable[[], Any]) -> list[Any]:
    return concurrently(call, jobs)
