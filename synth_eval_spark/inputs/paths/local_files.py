"""The files that Python itself reads and writes: configurations, results and reports."""

import os
import stat
import uuid
from contextlib import suppress
from pathlib import Path

from synth_eval_spark.errors import InputError
from synth_eval_spark.inputs.paths.locations import Location, has_scheme, require_writable


def local_path(given: str | os.PathLike[str], what: str) -> Path:
    location = Location.of_path(given)
    if location.local is None:
        raise InputError(
            f"{location.text} can't be used for {what}, which must be on this machine. Give a plain path, such as one "
            "in a mounted folder or, on Databricks, in a volume that exists: /Volumes/CATALOG/SCHEMA/VOLUME/..."
        )
    text = os.fspath(given)
    return location.local if has_scheme(text) or text.startswith("~") else Path(text)  # Messages show it as typed.


def output_file(given: str | os.PathLike[str], what: str) -> Path:
    path = local_path(given, what)
    require_writable(path, what)
    return path


def write_whole(path: Path, content: bytes, private: bool = False) -> None:
    """A reader sees the old file or the new one, never half of one. Only its owner can read a `private` one."""
    try:
        if stream := _own_stream(path):  # As with /dev/stdout sent to a log, which must be added to.
            with open(stream, "wb", closefd=False) as output:
                output.write(content)
        elif path.exists() and not path.is_file():
            path.write_bytes(content)  # A pipe or a device, which must stay one.
        else:
            _replace(Path(os.path.realpath(path)), content, private)
    except OSError as error:
        raise InputError(f"Can't write {path}: {error.strerror}. Choose another place.") from None


def _own_stream(path: Path) -> int | None:
    for stream in (1, 2):
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(stream)):
                return stream
    return None


def _replace(path: Path, content: bytes, private: bool) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    old = path.stat() if path.exists() and not private else None
    try:
        partial.touch(0o600 if old or private else 0o666)
        partial.write_bytes(content)
        if old:
            _give_access(partial, old)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _give_access(path: Path, old: os.stat_result) -> None:
    """As far as is allowed: only root may give a file away, and mounted cloud storage has no modes."""
    for owner, group in ((-1, old.st_gid), (old.st_uid, -1)) if os.name == "posix" else ():
        with suppress(OSError):
            os.chown(path, owner, group)
    with suppress(OSError):
        path.chmod(stat.S_IMODE(old.st_mode))
