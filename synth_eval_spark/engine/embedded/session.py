"""Start the embedded engine for the length of a run. Scans see it as any other Spark Connect session."""

import logging
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from synth_eval_spark.engine.session import active_session
from synth_eval_spark.errors import DEBUG_VARIABLE, InputError

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

log = logging.getLogger(__package__)

INSTALL = 'Install this package with its embedded extra: `pip install ".[embedded]"` in its folder.'
_SAIL_SERIES, _PYSPARK_SERIES = "0.7.", "4.2."  # Sail is young, so only the series that is tested is trusted.
_CONNECT_MODE = "SPARK_CONNECT_MODE_ENABLED"  # While it is set, PySpark's functions build plans for Spark Connect.
_SCRATCH = "synth_eval_scratch"
THREADS = os.cpu_count() or 1
_SERVER_SETTINGS = {
    "SAIL_EXECUTION__DEFAULT_PARALLELISM": str(THREADS),
    "SAIL_MODE": "local",
    "SAIL_SPARK__SESSION_TIMEOUT_SECS": str(7 * 24 * 3600),
    "SAIL_EXECUTION__BATCH_SIZE": "32768",
    # With them, a column that has one value in a file becomes a literal, and hashing that literal makes Sail panic.
    "SAIL_EXECUTION__COLLECT_STATISTICS": "false",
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


def is_running() -> bool:
    spark = active_session()
    return spark is not None and is_embedded(spark)


def scratch_folder(spark: "SparkSession") -> Path:
    """A new folder that only this user can open, and that goes when the engine stops."""
    return Path(tempfile.mkdtemp(dir=vars(spark)[_SCRATCH]))


@contextmanager
def embedded_session() -> Iterator["SparkSession"]:
    if not is_installed():
        raise InputError(f"The embedded engine is not installed, or not in the version that is needed. {INSTALL}")
    require_plain_name(Path(tempfile.gettempdir()), "Set TMPDIR to another folder, or use engine spark.")
    log.info("Starting the embedded engine")
    with ExitStack() as ending:
        scratch = ending.enter_context(tempfile.TemporaryDirectory(prefix="synth-eval-", ignore_cleanup_errors=True))
        server = ending.enter_context(_start_server(scratch))  # Leaving this closes its input, and waits for it.
        ending.enter_context(_connect_mode())
        spark = _connect(server)
        ending.callback(spark.stop)
        vars(spark)[_SCRATCH] = scratch
        yield spark


def require_plain_name(folder: Path, advice: str) -> None:
    """Sail takes a path for a URL or a pattern, and could write somewhere else."""
    if re.search(r"[#%?*\[{]", str(folder)):
        raise InputError(f"The embedded engine can't write in {folder}, whose path has one of # % ? * [ {{. {advice}")


def _start_server(scratch: str) -> "subprocess.Popen[bytes]":
    """A process of its own, because Sail's log and its panics can quote values, and this way they go nowhere."""
    # The user's own settings for Sail could make it a cluster, or export its log.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("SAIL_", "OTEL_"))}
    own = {"TMPDIR": scratch, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    return subprocess.Popen(
        [sys.executable, "-P", "-m", f"{__package__}.server", scratch],
        env=inherited | _SERVER_SETTINGS | own,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=None if os.environ.get(DEBUG_VARIABLE) else subprocess.DEVNULL,
        start_new_session=True,  # Ctrl-C is for the run, which then stops it.
    )


@contextmanager
def _connect_mode() -> Iterator[None]:
    was_set = _CONNECT_MODE in os.environ
    os.environ.setdefault(_CONNECT_MODE, "1")
    try:
        yield
    finally:
        if not was_set:
            del os.environ[_CONNECT_MODE]


def _connect(server: Any) -> Any:
    from pyspark.sql.connect.client import DefaultChannelBuilder
    from pyspark.sql.connect.session import SparkSession

    from synth_eval_spark.engine.embedded.retries import BriefRetries

    port = server.stdout.readline().strip()
    if not port.isdigit():
        raise InputError(f"The embedded engine did not start. Set {DEBUG_VARIABLE}=1 to see why, or use engine spark.")
    # gRPC would otherwise send even this machine's traffic through any proxy that the environment names.
    channel = DefaultChannelBuilder(f"sc://127.0.0.1:{int(port)}", [("grpc.enable_http_proxy", 0)])
    spark = SparkSession.Builder().channelBuilder(channel).create()
    spark.client.set_retry_policies([BriefRetries()])
    spark.release_session_on_close = False
    return spark
