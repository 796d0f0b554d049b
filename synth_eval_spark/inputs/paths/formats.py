"""The formats that can be read, and the file names that they go by."""

import re

from synth_eval_spark.config.reader import Format

FORMATS = "CSV, TSV, JSON Lines, .xlsx, Parquet, ORC, Delta, SPSS, Stata or SAS"

_SUFFIXES: dict[str, Format] = {
    **dict.fromkeys(("csv", "tsv", "tab", "psv", "txt", "dat"), "csv"),
    **dict.fromkeys(("json", "jsonl", "ndjson"), "json"),
    **dict.fromkeys(("xlsx", "xlsm"), "xlsx"),
    **dict.fromkeys(("parquet", "pq"), "parquet"),
    **dict.fromkeys(("sav", "zsav"), "sav"),
    "dta": "dta",
    "sas7bdat": "sas7bdat",
    "xpt": "xpt",
    "orc": "orc",
    "delta": "delta",
}


def format_by_suffix(name: str) -> Format | None:
    suffix = re.search(r"\.(\w+?)(?:\.(?:gz|bz2))?/?$", name.lower())
    return _SUFFIXES.get(suffix[1]) if suffix else None
