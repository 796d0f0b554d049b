"""How much of this machine the embedded engine takes. docs/performance.md has the measurements behind these."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

_GB = 10**9
_FOR_A_THREAD = 0.75 * _GB  # Its kernel's largest chunk, and the spare memory that the C library keeps for it.
_FOR_THE_REST = _GB  # The libraries, and the run's own process.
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
    """They get up to half of it."""
    return min(cores, max(int(free / 2 / _FOR_A_THREAD), 2))


def pool_bytes() -> int:
    """The rest is for the engine's own grouping, sorting and joining, which go to disk beyond it."""
    return max(int(free_memory() - _FOR_THE_REST - threads() * _FOR_A_THREAD), _GB)
