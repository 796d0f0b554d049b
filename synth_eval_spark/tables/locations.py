"""What a table name or path means. None of this needs Spark."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from synth_eval_spark.config.reader import Format
from synth_eval_spark.errors import InputError
from synth_eval_spark.tables.formats import format_by_suffix

_NAME_PART = r"`(?:[^`]|``)+`|[\w-]+"


@dataclass(frozen=True)
class Location:
    text: str  # Without the version.
    is_path: bool
    version: int | None = None

    @classmethod
    def parse(cls, given: str | os.PathLike[str]) -> "Location":
        text = os.fspath(given).strip()
        if not text:
            raise InputError("A table name or path is empty. Name a table, or leave the option out.")
        versioned = None if Path(text).exists() else re.fullmatch(r"(.+)@v(\d+)", text)
        text, version = (versioned[1], int(versioned[2])) if versioned else (text, None)
        is_name = re.fullmatch(rf"(?:{_NAME_PART})(?:\.(?:{_NAME_PART})){{0,2}}", text) and isinstance(given, str)
        if is_name and not format_by_suffix(text) and not Path(text).exists():
            return cls(text, False, version)
        return cls(text if _has_scheme(text) else str(Path(text).expanduser().absolute()), True, version)

    @property
    def local(self) -> Path | None:
        """The path, if this machine can look at it."""
        return Path(self.text) if self.is_path and not _has_scheme(self.text) else None

    @property
    def for_reader(self) -> str:
        """Spark takes a path for a pattern, which would lose a file named `data [final].csv`."""
        return re.sub(r"([\[\]{}*?])", r"\\\1", self.text) if self.local and self.local.exists() else self.text

    @property
    def sql(self) -> str:
        if "${" in self.text:  # Spark substitutes these even inside quotes.
            raise InputError(f"{self.text} holds '${{', which Spark would take for a variable. Rename it.")
        if self.is_path:
            return f"delta.{_quoted(self.text)}"
        return ".".join(part if part[0] == "`" else _quoted(part) for part in re.findall(_NAME_PART, self.text))

    def child(self, name: str) -> "Location":
        return Location(f"{self.text.rstrip('/')}/{name}" if self.is_path else f"{self.text}.{name}", self.is_path)

    def evident_format(self) -> Format | None:
        """From the name, or from what a local folder holds."""
        if self.local and self.local.is_dir():
            if (self.local / "_delta_log").is_dir():
                return "delta"
            files = (path.name for path in self.local.rglob("[!._]*") if path.is_file())
            return next(filter(None, map(format_by_suffix, files)), None)
        return format_by_suffix(self.text) if self.is_path else None

    def is_absent(self) -> bool:
        return bool(self.local and not self.local.exists() and not re.search(r"[*?\[{]", self.text))


def require_writable(path: Path, what: str, is_folder: bool = False) -> None:
    """Missing folders are made when the time comes, so it is the nearest that exists which must allow it."""
    existing = next(each for each in (path.absolute(), *path.absolute().parents) if os.path.exists(each))  # noqa: PTH110
    if existing.is_dir() != (is_folder or existing != path.absolute()):
        problem = f"{existing} is a {'folder' if existing.is_dir() else 'file'}"
    elif not os.access(existing, os.W_OK) or existing.is_relative_to("/proc"):
        problem = f"{existing} is read-only"
    else:
        return
    raise InputError(f"Can't write {what} to {path}: {problem}. Choose another place.")


def _has_scheme(text: str) -> bool:
    return bool(re.match(r"[A-Za-z][\w+.-]+:/", text))


def _quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"
