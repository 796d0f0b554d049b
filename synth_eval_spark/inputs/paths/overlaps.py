"""Keeps each output away from the inputs and the other outputs, however their paths are spelled.

The inputs are the tables, whatever a folder holds or a pattern matches, a catalog table's folder, the local files that
a DataFrame reads, the configuration file and the result being reported. A `Result` that is written later protects the
inputs that were given as paths, and its other outputs. Other files may lie beside the Delta tables, in their folder.
"""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from synth_eval_spark.errors import InputError
from synth_eval_spark.inputs.paths.locations import Location, has_scheme, python_patterns

_Identity = tuple[int, int]


class _Store(NamedTuple):
    scheme: str
    host: str = ""


class Place(NamedTuple):
    what: str  # For messages, such as "the JSON file".
    location: Location


def require_apart(outputs: Sequence[Place], inputs: Sequence[Place] = ()) -> None:
    for source in inputs if outputs else ():
        held = _identities(source.location)
        for output in outputs:
            if _overlap(output.location, source.location, held):
                raise _refusal(output, "overwrite an input, or land inside one", source)
    for first, second in combinations(outputs, 2):
        if first.what != second.what and _overlap(second.location, first.location, _identities(first.location)):
            raise _refusal(second, "use the same place as another output", first)


def _refusal(output: Place, problem: str, other: Place) -> InputError:
    return InputError(
        f"Writing {output.what} to {output.location.text} would {problem}: {other.what}, {other.location.text}. "
        "Give each output a place of its own."
    )


def _overlap(output: Location, other: Location, held: set[_Identity]) -> bool:
    if not (output.is_path and other.is_path):
        return output.is_path == other.is_path and _name(output) == _name(other)
    (own_store, own), (their_store, theirs) = _address(output), _address(other)
    if _may_be_one_store(own_store, their_store):
        if own[: len(theirs)] == theirs[: len(own)]:
            return True
        for pattern in python_patterns("/".join(theirs)) if other.is_pattern() else ():
            steps = pattern.split("/")
            if len(steps) <= len(own) and all(map(fnmatchcase, own, steps)):
                return True
    if output.local is None:
        return False
    # Hard links, links within a folder, and disks that ignore case give one file names that look unrelated.
    return any(_identity(each) in held for each in (output.local, *Path(os.path.realpath(output.local)).parents))


def _name(location: Location) -> list[str]:
    return [part.lower() for part in location.name_parts]


def _address(location: Location) -> tuple[_Store, list[str]]:
    """The file system, and each folder on the way."""
    if location.local or not has_scheme(location.text):
        steps = list(Path(os.path.realpath(location.local or location.text)).parts[1:])
        if steps[:1] == ["dbfs"]:  # Where Databricks mounts DBFS.
            return _Store("dbfs"), steps[1:]
        return _Store("file" if location.is_here() or has_scheme(location.text) else ""), steps
    scheme, host, rest = re.split(r":(//[^/]*|)", location.text, maxsplit=1)
    scheme = re.sub(r"^(s3|abfs|wasb)[ans]$", r"\1", scheme.lower())  # s3: and s3a: are one, as are abfs: and abfss:.
    return _Store(scheme, host.lower().strip("/")), list(filter(None, posixpath.normpath(f"/{rest}").split("/")))


def _may_be_one_store(first: _Store, second: _Store) -> bool:
    """Spark fills in a missing scheme or host from its settings, which can't be seen."""
    if "" in (first.scheme, second.scheme):
        return first.scheme + second.scheme in ("", "file", "hdfs", "dbfs", "viewfs")
    return first.scheme == second.scheme and (first.host == second.host or "" in (first.host, second.host))


def _identity(path: Path) -> _Identity | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if status.st_ino else None  # Some network disks number no files.


def _identities(location: Location) -> set[_Identity]:
    """The device and inode of every file and folder under the location on this machine."""
    found: set[_Identity] = set()
    waiting = location.on_this_machine()
    while waiting:
        path = waiting.pop()
        if (identity := _identity(path)) and identity not in found:
            found.add(identity)
            waiting += _children(path)
    return found


def _children(path: Path) -> Iterator[Path]:
    if path.is_dir() and os.access(path, os.R_OK):
        yield from path.iterdir()
