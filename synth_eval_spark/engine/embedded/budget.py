"""How much of this machine the embedded engine takes. docs/performance.md has the measurements behind these."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

_GB = 10**9
_FOR_A_THREAD = 1.25 * _GB  # Its kernel's largest chunk, and the spare memory that the C library keeps for it.
_FOR_THE_REST = 1.5 * _GB  # The libraries, the run's own process, and the least pool.
_LEAST_POOL = _GB // 2
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def free_memory() -> int:
    import psutil  # It comes with the embedded extra.

    limits = [psutil.virtual_memory().available]
    for file in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(file).read_text()))
    return int(min(limits))


@cache
def threads() -> int:
    """One for each core, as far as the memory goes. It is settled once, since frames are laid out for it."""
    return threads_within(free_memory(), os.cpu_count() or 1)


def threads_within(free: int, cores: int) -> int:
    return min(cores, max(int((free - _FOR_THE_REST) / _FOR_A_THREAD), 2))


def memory_needed() -> int:
    """However many rows there are."""
    return int(_FOR_THE_REST + threads() * _FOR_A_THREAD)


def pool_bytes() -> int:
    """For the engine's own grouping, sorting and joining, which go to disk beyond it. It gets half of what is spare."""
    return _LEAST_POOL + max(free_memory() - memory_needed(), 0) // 2
