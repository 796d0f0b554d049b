"""Compiling with numba. It is slow to import, so only executors import this and the modules that use it."""

from collections.abc import Callable
from typing import Any

import numba


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Compile once per machine, or once per worker where there is nowhere to keep the result (a zipped package).

    The embedded engine's tasks are threads, so compiled code lets go of Python's lock.
    """

    def compile_lazily(function: Callable[..., Any]) -> Callable[..., Any]:
        try:
            return numba.njit(cache=True, nogil=True, **options)(function)
        except RuntimeError:
            return numba.njit(nogil=True, **options)(function)

    return compile_lazily
