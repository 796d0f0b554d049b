"""A finished run, as callers see it."""

import json
import os
import uuid
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from pydantic import TypeAdapter, ValidationError

from synth_eval_spark.errors import InputError, ReleaseError
from synth_eval_spark.report.terminal import as_text, summary
from synth_eval_spark.results import Check, Record, Score, require_format
from synth_eval_spark.session import get_session

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_NUMBERS = {**dict.fromkeys(("value", "low", "high", "baseline", "limit"), "float64"), "rows": "Int64"}


class Result:
    """What `evaluate` and `read_json` return. It holds no real row, so it may be shown to anyone."""

    def __init__(self, record: Record, spark: "SparkSession | None" = None, verbose: bool = False) -> None:
        self._record, self._spark, self._verbose = record, spark, verbose

    @property
    def run_id(self) -> str:
        return self._record.run.run_id

    @property
    def verdicts(self) -> dict[str, str]:
        """Each candidate's verdict: "pass", "fail" or "inconclusive"."""
        return {name: each.verdict for name, each in self._record.candidates.items()}

    @property
    def reasons(self) -> dict[str, list[str]]:
        """Each candidate's reasons, in plain words."""
        return {name: list(each.reasons) for name, each in self._record.candidates.items()}

    @property
    def usable(self) -> dict[str, bool | None]:
        """Whether each candidate is faithful enough; None if that was not measured."""
        return {name: each.usable for name, each in self._record.candidates.items()}

    @property
    def preferred(self) -> str | None:
        """Of the candidates that pass and are usable, the most faithful of those that show the least copying."""
        return next((name for name, each in self._record.candidates.items() if each.preferred), None)

    @property
    def warnings(self) -> list[str]:
        return list(self._record.warnings)

    @property
    def scores(self) -> pd.DataFrame:
        """One row for each score. Where one could not be computed, `value` is missing and `note` says why."""
        return _frame(self._record.scores, Score)

    @property
    def checks(self) -> pd.DataFrame:
        """One row for each check of each candidate."""
        return _frame(self._record.checks, Check)

    def require_pass(self) -> None:
        """Raise `ReleaseError`, with the reasons, unless every candidate passes."""
        refused = {name: each for name, each in self._record.candidates.items() if each.verdict != "pass"}
        if refused:
            lines = [f"{name!r}: {each.verdict}. {' '.join(each.reasons)}" for name, each in refused.items()]
            raise ReleaseError("\n".join(lines), "fail" if "fail" in self.verdicts.values() else "inconclusive")

    def write_json(self, path: str | os.PathLike[str]) -> None:
        _write_whole(Path(path), _adapter().dump_json(self._record, indent=1) + b"\n")

    def write_html(self, path: str | os.PathLike[str]) -> None:
        """The committee's report, as one file that needs no network."""
        from synth_eval_spark.report.html import page  # matplotlib is slow to import.

        _write_whole(Path(path), page(self._record).encode())

    def write_delta(self, target: str | os.PathLike[str]) -> None:
        """Append this run to the five tables in a schema or folder. Writing it again adds nothing."""
        spark = self._spark or get_session({}, (), delta=True)
        from synth_eval_spark.tables.delta_store import Store  # This needs PySpark, which a report does not.

        Store.at(spark, target).write(self._record)

    def __repr__(self) -> str:
        return as_text(summary(self._record, self._verbose))

    def _repr_html_(self) -> str:
        from synth_eval_spark.report.html import notebook_summary

        return notebook_summary(self._record)


def read_json(path: str | os.PathLike[str]) -> Result:
    """Open a result that `write_json` or `--json` wrote. This needs no Spark."""
    try:
        content = json.loads(Path(path).read_bytes())
        require_format(content["format_version"], str(path))
        return Result(_adapter().validate_python(content))
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}. Check the path.") from None
    except (ValueError, KeyError, TypeError, ValidationError):
        raise InputError(f"{path} is not a whole result. Name a file that `synth-eval run --json` wrote.") from None


@cache
def _adapter() -> TypeAdapter[Record]:
    return TypeAdapter(Record)


def _frame(records: list[Any], kind: Any) -> pd.DataFrame:
    names = [each.name for each in fields(kind)]
    return pd.DataFrame(
        {name: pd.Series([getattr(each, name) for each in records], dtype=_NUMBERS.get(name, object)) for name in names}
    )


def _write_whole(path: Path, content: bytes) -> None:
    """A reader sees the old file or the new one, never half of one."""
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(content)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Can't write {path}: {error.strerror}. Choose another place.") from None
