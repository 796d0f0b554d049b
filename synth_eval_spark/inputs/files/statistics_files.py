"""SPSS, Stata and SAS files, read on the driver by pyreadstat."""

from pathlib import Path
from typing import Any

import pandas as pd

from synth_eval_spark.config.reader import ReaderOptions
from synth_eval_spark.errors import InputError

MOST_CELLS = 10_000_000
MOST_BYTES = 500 * 2**20
# Each format's program, and pyreadstat's function for it.
PROGRAMS = {
    "sav": ("an SPSS", "read_sav"),
    "dta": ("a Stata", "read_dta"),
    "sas7bdat": ("a SAS", "read_sas7bdat"),
    "xpt": ("a SAS transport", "read_xport"),
}


def read_statistics_file(path: Path, kind: str, reader: ReaderOptions, name: str) -> pd.DataFrame:
    import pyreadstat  # Slow to import.

    program, function = PROGRAMS[kind]
    read = getattr(pyreadstat, function)
    encoding = reader.encoding if "encoding" in reader.model_fields_set else None  # Most of these files name their own.
    if path.stat().st_size > MOST_BYTES:
        raise _too_large(path, program)
    try:
        declared = read(str(path), metadataonly=True, encoding=encoding)[1]
        most_rows = MOST_CELLS // max(declared.number_columns, 1)
        if (declared.number_rows or 0) > most_rows:
            raise _too_large(path, program)
        # Some files do not say how many rows they have.
        table, described = read(str(path), row_limit=most_rows + 1, encoding=encoding)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError):
        raise InputError(
            f"{path} is damaged, is not {program} file, or has text in another encoding than it says. Export it again, "
            f"or name its encoding as `readers.{name}.encoding`, such as cp1252."
        ) from None
    if len(table) > most_rows:
        raise _too_large(path, program)
    # SPSS and SAS store a duration as seconds, which pyreadstat would wrap round into a time of day.
    timed = [column for column in table if kind != "dta" and pd.api.types.infer_dtype(table[column]) == "time"]
    if timed:
        seconds = read(str(path), usecols=timed, disable_datetime_conversion=True, encoding=encoding)[0]
        table = table.assign(**{column: pd.to_timedelta(seconds[column], "s") for column in timed})
    singles = {column: "float32" for column, stored in described.readstat_variable_types.items() if stored == "float"}
    table = table.astype(singles)
    labels = described.variable_value_labels if reader.labels else {}
    return pd.DataFrame({column: _labelled(table[column], labels.get(column, {})) for column in table})


def _labelled(codes: pd.Series, labels: dict[Any, str]) -> pd.Series:
    """A column with labels on few of its values, such as the ends of a scale, is a quantity, and keeps its numbers."""
    used = set(codes.dropna().unique()) - {""} if labels else set()
    return codes.map(lambda code: labels.get(code, code)) if 2 * len(used & set(labels)) > len(used) else codes


def _too_large(path: Path, program: str) -> InputError:
    limit = f"{MOST_CELLS:,} cells (rows times columns) and {MOST_BYTES // 2**20} MB"
    return InputError(f"{path} is past the limit for {program} file, {limit}. Save it as CSV or Parquet.")
