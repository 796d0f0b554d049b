"""Limits on memory and files, which libraries report in many obscure ways."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from synth_eval_spark.errors import InputError

# Threads and libraries reserve far more than they use. With less, native code aborts or hangs, beyond catching.
LEAST_ADDRESS_SPACE = 3 * 10**9
_REFUSED_MEMORY = re.compile(
    "can't start new thread|failed to map segment|[Cc]annot allocate memory|MemoryError|[Oo]ut of memory|bad_alloc"
    "|Resource temporarily unavailable"
)


def address_space() -> int | None:
    """The limit in bytes, if there is one."""
    if sys.platform == "win32":
        return None
    import resource

    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    return None if limit == resource.RLIM_INFINITY else limit


def memory_limit() -> str | None:
    """What to tell a user whose engine has failed in any way, since under such a limit it is the likely cause."""
    if (limit := address_space()) is None:
        return None
    return (
        f"This shell or job limits each process to {limit / 10**9:.1f} GB of virtual memory (ulimit -v), and an engine "
        "reserves much more than it uses. Lift that limit, or ask for one on the memory that is really used."
    )


def shortage(error_text: str) -> str | None:
    """The cause and the cure, if an error says that something ran out."""
    if "File too large" in error_text:
        return "A file grew past the size that this shell or job allows (ulimit -f). Lift that limit."
    if re.search("No space left on device|Disk quota exceeded", error_text):
        return "A disk or quota is full. Make room; if it is the temporary folder's, TMPDIR can name another."
    if re.search(r"\[[A-Z_.]*MEMORY_LIMIT", error_text):
        return (
            "A Python task went over the platform's limit on memory, which is 1 GB on serverless compute. Use a "
            "classic cluster, or evaluate fewer columns (`ignore`), families (`only`) or `queries` at once."
        )
    return memory_limit() if _REFUSED_MEMORY.search(error_text) else None


def require_address_space() -> None:
    if (limit := address_space()) is not None and limit < LEAST_ADDRESS_SPACE:
        raise InputError(f"There is too little memory to start. {memory_limit()}")


@contextmanager
def naming_shortages() -> Iterator[None]:
    """For those that Python itself meets."""
    try:
        yield
    except (MemoryError, OSError, RuntimeError, ImportError) as error:
        if cause := shortage(f"{type(error).__name__} {error}"):
            raise InputError(f"The run stopped. {cause}") from None
        raise
