"""What a table name or path means. None of this needs Spark."""

# pathlib raises for a name that is too long, a folder that is barred or an unknown ~user, where os.path just says no.
# ruff: noqa: PTH110, PTH111, PTH112, PTH207

import glob
import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import unquote

from synth_eval_spark.config.reader import Format
from synth_eval_spark.errors import InputError
from synth_eval_spark.inputs.paths.formats import format_by_suffix

SMALL_BYTES = 8 * 2**20
SPARK_FORMATS = ("csv", "json", "parquet", "orc", "delta")  # Python reads the others, on the driver.
VOLUMES = "/Volumes"  # On Databricks, the one place that Python and Spark know by the same path.

_NAME_PART = r"`(?:[^`]|``)+`|[\w-]+"
_FILE_SCHEME = re.compile(r"file:(?://(?:localhost)?)?(?=/(?!/))", re.IGNORECASE)


@dataclass(frozen=True)
class Location:
    """Without a scheme, a path is taken to be the same to Python and to Spark until `reach` has asked Spark."""

    text: str  # Without the version.
    is_path: bool
    version: int | None = None
    only_spark: bool = False  # The path is on Spark's file system. Anything at that path here is unrelated.
    was_relative: bool = field(default=False, compare=False)

    @classmethod
    def parse(cls, given: str | os.PathLike[str]) -> "Location":
        text = os.fspath(given).strip()
        if not text:
            raise InputError("A table name or path is empty. Name a table, or leave the option out.")
        versioned = None if cls.of_path(text).is_here() else re.fullmatch(r"(.+)@v(\d+)", text)
        text, version = (versioned[1], int(versioned[2])) if versioned else (text, None)
        is_name = re.fullmatch(rf"(?:{_NAME_PART})(?:\.(?:{_NAME_PART})){{0,2}}", text) and isinstance(given, str)
        if is_name and not format_by_suffix(text) and not os.path.exists(text):
            return cls(text, False, version)
        return replace(cls.of_path(text), version=version)

    @classmethod
    def of_path(cls, given: str | os.PathLike[str]) -> "Location":
        """For what can't be a catalog name, and has no versions."""
        text = os.fspath(given)
        if "\0" in text:
            raise InputError(f"The path {text!r} holds a null character. Remove it.")
        if scheme := _FILE_SCHEME.match(text):
            written = text[scheme.end() :]
            # Spark takes %20 as it stands, though it is how `Path.as_uri` and browsers write a space.
            path = _without_detours(written if os.path.exists(written) else unquote(written))
            return cls(text if path == written and scheme[0] in ("file:", "file://") else f"file:{path}", True)
        if has_scheme(text):
            return cls(text, True)
        whole = _without_detours(str(Path(os.path.expanduser(text)).absolute()))
        return cls(whole, True, was_relative=not Path(text).is_absolute())

    @property
    def local(self) -> Path | None:
        """The path, if this machine can look at it."""
        if not self.is_path or self.only_spark:
            return None
        if scheme := _FILE_SCHEME.match(self.text):
            return Path(self.text[scheme.end() :])
        if self.is_in_a_volume():
            return Path("/", self.text.removeprefix("dbfs:").lstrip("/"))
        return None if has_scheme(self.text) else Path(self.text)

    @property
    def for_reader(self) -> str:
        """Spark takes a path for a pattern, which would lose a file named `data [final].csv`."""
        return escaped(self.text) if self.is_here() else self.text

    @property
    def sql(self) -> str:
        if "${" in self.text:  # Spark substitutes these even inside quotes.
            raise InputError(f"{self.text} holds '${{', which Spark would take for a variable. Rename it.")
        if self.is_path:
            return f"delta.{_quoted(self.text)}"
        return ".".join(map(_quoted, self.name_parts))

    @property
    def name_parts(self) -> list[str]:
        """Of a catalog name, without their quotes."""
        parts = re.findall(_NAME_PART, self.text)
        return [part[1:-1].replace("``", "`") if part[0] == "`" else part for part in parts]

    def child(self, name: str) -> "Location":
        text = f"{self.text.rstrip('/')}/{name}" if self.is_path else f"{self.text}.{name}"
        return replace(self, text=text, version=None)

    def evident_format(self) -> Format | None:
        """From the name, or from what a local folder holds."""
        if self.local and self.local.is_dir():
            if (self.local / "_delta_log").is_dir():
                return "delta"
            files = (path.name for path in self.local.rglob("[!._]*") if path.is_file())
            return next(filter(None, map(format_by_suffix, files)), None)
        return format_by_suffix(self.text) if self.is_path else None

    def is_here(self) -> bool:
        return bool(self.local and os.path.exists(self.local))

    def is_pattern(self) -> bool:
        return self.is_path and bool(re.search(r"[*?\[{]", self.text)) and not self.is_here()

    def is_small(self) -> bool:
        """Whether Spark's fixed costs outweigh reading it."""
        path = self.local
        if not (path and path.exists()):
            return False
        return sum(each.stat().st_size for each in (path, *path.rglob("*")) if each.is_file()) < SMALL_BYTES

    def is_absent(self) -> bool:
        return bool(self.local and not self.is_here() and not self.is_pattern())

    def is_in_a_volume(self) -> bool:
        """In a Unity Catalog volume that is mounted on this machine."""
        volume = re.match(rf"(?:dbfs:/*)?({re.escape(VOLUMES)}(?:/[^/]+){{3}})", self.text)
        return bool(volume and os.path.isdir(volume[1]))

    def on_this_machine(self) -> list[Path]:
        """The file or folder, or all that a pattern matches."""
        if self.local and self.is_pattern():
            matches = (glob.glob(pattern, include_hidden=True) for pattern in python_patterns(str(self.local)))
            return [Path(match) for found in matches for match in found]
        return [self.local] if self.local and self.is_here() else []


def escaped(path: str) -> str:
    """As a pattern for Spark that matches only this path."""
    return re.sub(r"([\[\]{}*?])", r"\\\1", path)


def python_patterns(pattern: str) -> list[str]:
    """Spark's patterns also have {a,b} and [^a]."""
    if choice := re.search(r"\{([^{}]*)\}", pattern):
        before, after = pattern[: choice.start()], pattern[choice.end() :]
        return [each for option in choice[1].split(",") for each in python_patterns(before + option + after)]
    return [pattern.replace("[^", "[!")]


def nearest_existing(path: Path) -> Path:
    return next(each for each in (path, *path.parents) if os.path.exists(each))


def require_writable(path: Path, what: str, is_folder: bool = False) -> None:
    """Missing folders are made when the time comes, so it is the nearest that exists which must allow it."""
    # A link to a pipe, such as /dev/stdout, leads to no path.
    whole = path.absolute() if os.path.exists(path) else Path(os.path.realpath(path))
    existing = nearest_existing(whole)
    # A file is replaced by a new one, which its folder must allow.
    needed = [existing, existing.resolve().parent] if existing.is_file() else [existing]
    if existing.is_dir() != (is_folder or existing != whole):
        problem = f"{existing} is a {'folder' if existing.is_dir() else 'file'}"
    elif barred := [each for each in needed if not os.access(each, os.W_OK) or each.is_relative_to("/proc")]:
        problem = f"{barred[0]} is read-only"
    else:
        return
    raise InputError(f"Can't write {what} to {path}: {problem}. Choose another place.")


def has_scheme(text: str) -> bool:
    return bool(re.match(r"[A-Za-z][\w+.-]+:/", text))


def _without_detours(path: str) -> str:
    """Resolve a path that has `..` after a symbolic link.

    The system goes up from the link's target, but Spark would just drop the link's name.
    """
    real = os.path.realpath(path)
    return path if real == os.path.realpath(os.path.normpath(path)) else real


def _quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"
