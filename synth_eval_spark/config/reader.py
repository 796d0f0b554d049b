"""How to read one table."""

import codecs
import re
from datetime import datetime
from typing import Literal

from pydantic import Field, field_validator

from synth_eval_spark.config.base import Options

Format = Literal["csv", "json", "xlsx", "parquet", "orc", "delta", "sav", "dta", "sas7bdat", "xpt"]

_SPARK_PATTERN = {
    **{"yyyy": "%Y", "YYYY": "%Y", "yy": "%y", "YY": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m"},
    **{"dd": "%d", "DD": "%d", "d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M", "ss": "%S"},
    **{"a": "%p", "'": ""},
}


class ReaderOptions(Options):
    format: Format | None = None
    separator: str | None = Field(None, min_length=1, max_length=1)
    escape: str | None = Field(None, min_length=1, max_length=1)
    encoding: str = "utf-8"
    header_row: int | None = Field(None, ge=1, le=100)
    sheet: str | None = None
    labels: bool = True
    decimal: Literal[".", ","] | None = None
    date_format: str | None = None

    @field_validator("separator", mode="before")
    @classmethod
    def _tab(cls, separator: object) -> object:
        return "\t" if separator in ("tab", "\\t") else separator

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str) -> str:
        try:
            b"text".decode(encoding, errors="replace")
        except LookupError:
            raise ValueError("it should be an encoding such as utf-8, cp1252 or utf-16") from None
        return codecs.lookup(encoding).name.removesuffix("-sig")

    @field_validator("date_format")
    @classmethod
    def _strptime_format(cls, pattern: str) -> str:
        """Take Spark's dd/MM/yyyy as well as Python's %d/%m/%Y."""
        if "%" not in pattern:
            pattern = re.sub("|".join(_SPARK_PATTERN), lambda letters: _SPARK_PATTERN[letters[0]], pattern)
        example = datetime.fromisoformat("2020-12-01T00:00+00:00")
        try:
            read = datetime.strptime(example.strftime(pattern), pattern)
        except (ValueError, re.error):
            read = None
        if read is None or read.date() != example.date():
            raise ValueError("it should give the year and the month, as %d/%m/%Y and dd/MM/yyyy do")
        return pattern
