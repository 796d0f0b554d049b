"""The file of suspect rows. It is the one output that may hold values close to a real person's."""

import os
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from synth_eval_spark.errors import InputError
from synth_eval_spark.inputs.paths.local_files import output_file, write_whole

MATCHES = "the file of matches"
_FORMULA = r"^\s*[-+=@]|^[\t\r]"
_NUMBER = r"^\s*[-+]?[0-9.,]*(?:[eE][-+]?[0-9]+)?\s*$"


def check_matches_name(given: str | os.PathLike[str]) -> None:
    if Path(given).suffix.lower() not in ("", ".csv", ".parquet"):
        raise InputError(f"`matches` is written as CSV or Parquet. Name a .csv or .parquet file, not {given}.")


def write_matches(given: str | os.PathLike[str], rows: pa.Table) -> None:
    from pyarrow import csv, parquet

    path, content = output_file(given, MATCHES), pa.BufferOutputStream()
    if path.suffix.lower() == ".csv":
        names = _as_text(pa.array(rows.column_names)).to_pylist()
        csv.write_csv(pa.table(list(map(_as_text, rows.columns)), names), content)
    else:
        parquet.write_table(rows, content)
    write_whole(path, content.getvalue().to_pybytes(), private=True)


def _as_text(cells: pa.Array) -> pa.Array:
    """A spreadsheet would run text that starts like a formula, unless an apostrophe comes first."""
    if not pa.types.is_string(cells.type):
        return cells
    is_formula = pc.and_not(pc.match_substring_regex(cells, _FORMULA), pc.match_substring_regex(cells, _NUMBER))
    return pc.if_else(is_formula, pc.binary_join_element_wise("'", cells, ""), cells)
