"""Compiling with numba. It is slow to import, so the modules that use this are imported only once they are needed."""

from collections.abc import Callable
from typing import Any

import numba


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Compile once per machine, or once per worker where there is nowhere to keep the result (a zipped package).

    What is kept is renewed when the function's own file changes, and not for a constant or function from another.
    The embedded engine's tasks are threads, so compiled code lets go of Python's lock.
    """

    def compile_lazily(function: Callable[..., Any]) -> Callable[..., Any]:
        try:
            return numba.njit(cache=True, nogil=True, **options)(function)
        except RuntimeError:
            return numba.njit(nogil=True, **options)(function)

    return compile_lazily
