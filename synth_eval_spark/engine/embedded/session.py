"""Start the embedded engine for the length of a run. Scans see it as any other Spark Connect session."""

import logging
import os
import re
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from synth_eval_spark.engine.embedded import budget
from synth_eval_spark.engine.embedded.relay import LINES, relayed
from synth_eval_spark.engine.limits import address_space, memory_limit, require_address_space
from synth_eval_spark.errors import DEBUG_VARIABLE, InputError

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

log = logging.getLogger(__package__)

INSTALL = 'Install this package with its embedded extra: `pip install ".[embedded]"` in its folder.'
_SAIL_SERIES, _PYSPARK_SERIES = "0.7.", "4.2."  # Sail is young, so only the series that is tested is trusted.
_CONNECT_MODE = "SPARK_CONNECT_MODE_ENABLED"  # While it is set, PySpark's functions build plans for Spark Connect.
_SCRATCH = "synth_eval_scratch"
CAN_BE_PRIVATE = sys.platform == "linux"
OPEN_TO_OTHERS = "other accounts on this machine could use the embedded engine to read whatever you can"
_SERVER_SETTINGS = {
    "SAIL_MODE": "local",
    "SAIL_SPARK__SESSION_TIMEOUT_SECS": str(7 * 24 * 3600),
    "SAIL_EXECUTION__BATCH_SIZE": "32768",
    # With them, a column that has one value in a file becomes a literal, and hashing that literal makes Sail panic.
    "SAIL_EXECUTION__COLLECT_STATISTICS": "false",
    # There is already a task for each core, as on Spark. A library's own threads would spin while they waited for one.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # The C library would give each batch's arrays back to the system, and fresh pages cost more than most kernels do.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**28),
}


def is_installed() -> bool:
    try:
        if not (version("pysail").startswith(_SAIL_SERIES) and find_spec("pyspark") and find_spec("grpc_status")):
            return False
    except PackageNotFoundError:
        return False
    return _pyspark_version().startswith(_PYSPARK_SERIES)


def _pyspark_version() -> str:
    for name in ("pyspark", "pyspark-client"):
        try:
            return version(name)
        except PackageNotFoundError:
            continue
    return ""


def is_embedded(spark: "SparkSession") -> bool:
    return _SCRATCH in vars(spark)


def scratch_folder(spark: "SparkSession") -> Path:
    """A new folder that only this user can open, and that goes when the engine stops."""
    return Path(tempfile.mkdtemp(dir=vars(spark)[_SCRATCH]))


@contextmanager
def embedded_session(spills: bool = False) -> Iterator["SparkSession"]:
    """With `spills`, Sail keeps to a budget and goes to disk beyond it.

    That is only for tables that may not fit in memory. Sail gives each step of a query a share of the budget, and a few
    steps fail past theirs, although the machine has room.
    """
    if not is_installed():
        raise InputError(f"The embedded engine is not installed, or not in the version that is needed. {INSTALL}")
    require_plain_name(Path(tempfile.gettempdir()), "Set TMPDIR to another folder, or use engine spark.")
    require_address_space()
    if not CAN_BE_PRIVATE:
        log.warning("Until this run ends, %s. Only Linux can stop them; engine spark has a password.", OPEN_TO_OTHERS)
    log.info("Starting the embedded engine")
    with ExitStack() as ending:
        scratch = ending.enter_context(tempfile.TemporaryDirectory(prefix="synth-eval-", ignore_cleanup_errors=True))
        sockets = [ending.enter_context(socket.socket()) for _ in range(LINES if CAN_BE_PRIVATE else 0)]
        lines = [each for each in sockets if each.fileno() > 2]  # A job may have started with its input closed.
        # Leaving this closes its input, and waits for it.
        server = ending.enter_context(_start_server(scratch, lines, spills))
        ending.enter_context(_connect_mode())
        from synth_eval_spark.engine.embedded.client import connect  # It is slow to load, so the server starts first.

        port = _port_of(server)
        spark = connect(ending.enter_context(relayed(lines, Path(scratch))) if lines else f"127.0.0.1:{port}")
        ending.callback(spark.stop)
        vars(spark)[_SCRATCH] = scratch
        if lines:
            _require_no_port(server, spark)
        yield spark


def require_plain_name(folder: Path, advice: str) -> None:
    """Sail takes a path for a URL or a pattern, and could write somewhere else."""
    if re.search(r"[#%?*\[{]", str(folder)):
        raise InputError(f"The embedded engine can't write in {folder}, whose path has one of # % ? * [ {{. {advice}")


def _start_server(scratch: str, lines: Sequence[socket.socket], spills: bool) -> "subprocess.Popen[bytes]":
    """A process of its own, because Sail's log and its panics can quote values, and this way they go nowhere."""
    # The user's own settings for Sail could make it a cluster, or export its log.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("SAIL_", "OTEL_"))}
    own = {
        "TMPDIR": scratch,
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
        "SAIL_EXECUTION__DEFAULT_PARALLELISM": str(budget.threads()),
        # Each of the C library's arenas reserves 64 MB, and keeps spare memory of its own.
        "MALLOC_ARENA_MAX": str(2 if address_space() else budget.threads()),
    }
    descriptors = [line.fileno() for line in lines]
    return subprocess.Popen(
        [sys.executable, "-P", "-m", f"{__package__}.server", scratch, *map(str, descriptors)],
        pass_fds=descriptors,
        env=inherited | _SERVER_SETTINGS | own | (_within_the_budget() if spills else {}),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=None if os.environ.get(DEBUG_VARIABLE) else subprocess.DEVNULL,
        start_new_session=True,  # Ctrl-C is for the run, which then stops it.
    )


def _within_the_budget() -> dict[str, str]:
    return {
        "SAIL_RUNTIME__MEMORY_POOL__TYPE": "fair",
        "SAIL_RUNTIME__MEMORY_POOL__FAIR__MAX_SIZE": str(budget.pool_bytes()),
        "SAIL_RUNTIME__TEMPORARY_FILES__MAX_SIZE": str(2**50),  # The disk is the limit.
        "SAIL_OPTIMIZER__PREFER_HASH_JOIN": "false",  # A hash join can't go to disk.
    }


@contextmanager
def _connect_mode() -> Iterator[None]:
    was_set = _CONNECT_MODE in os.environ
    os.environ.setdefault(_CONNECT_MODE, "1")
    try:
        yield
    finally:
        if not was_set:
            del os.environ[_CONNECT_MODE]


def _port_of(server: "subprocess.Popen[bytes]") -> int:
    said = server.stdout.readline().decode().strip() if server.stdout else ""
    if not said:
        fix = memory_limit() or f"Set {DEBUG_VARIABLE}=1 to see why, or use engine spark."
        raise InputError(f"The embedded engine did not start. {fix}")
    if not said.isdigit():
        raise _not_private(said)
    return int(said)


def _require_no_port(server: "subprocess.Popen[bytes]", spark: "SparkSession") -> None:
    """In case another release of Sail opens one of its own accord."""
    import psutil  # It comes with the embedded extra.

    from synth_eval_spark.engine.failures import without_values  # That module imports this one.

    with without_values():
        spark.range(1).collect()  # Sail starts a session's services with its first query.
    if any(not each.raddr for each in psutil.Process(server.pid).net_connections()):
        raise _not_private("it opened a second port")


def _not_private(cause: str) -> InputError:
    return InputError(
        f"The embedded engine was stopped, since it could not be closed to other accounts: {cause}. "
        "Try again, or use engine spark."
    )
