"""Dates that stop at the year, quarter, month or week, or that mark a part as unknown.

Each stands for the first instant of what is known, as it does once a program has made a full date of it. Codes and
numbers can look the same, so they are dates only in a column that profiling found to hold dates.

- To the month: 1974-03, 1974/03, 03/1974, 03.1974, Mar 1974, 1974M03, 1974-03-00, 1974-03-UN, UNK-MAR-1974.
- To the quarter or week: 1974Q1, Q1 1974, 1974-W09.
- To the year: 1974, 1974-00-00, 1974-XX-XX, 99/99/1974.

Years run from 1800 to 2199, and a date without a year is missing. Digits alone, as in 197403, need `date_format`.
"""

import re
from contextlib import suppress
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from synth_eval_spark.values.parsing import DAY, OPEN_END, OPEN_START, month_number

_YEAR = "(?P<year>(?:1[89]|2[01])[0-9]{2})"  # Narrow, so that few codes fit.
_UNKNOWN = r"(?:0{1,4}|99|9999|un|uk|nk|unk|unkn|uuu?u?|x{2,4}|\?{1,4}|\*{2,4}|-{1,2}|_{2,4})"
_ANY_YEAR = f"(?:{_YEAR}|{_UNKNOWN})"
_MONTH = f"(?P<month>[0-9]{{1,2}}|[a-z]{{3,9}}|{_UNKNOWN})"
_DAY = f"(?P<day>[0-9]{{1,2}}|{_UNKNOWN})"
_ANY_TIME = r"(?:[t ][-0-9a-z?]{1,2}:.*)?"
_WITH_GAPS = (
    f"{_ANY_YEAR}[-/. ]{_MONTH}[-/. ]{_DAY}{_ANY_TIME}",
    f"{_DAY}[-/. ]{_MONTH}[-/. ]{_ANY_YEAR}{_ANY_TIME}",
    rf"{_DAY}(?P<month>[a-z]{{3}}){_ANY_YEAR}",
    rf"(?P<month>[a-z]{{3,9}})[-/. ]{_DAY}[-/., ]+{_ANY_YEAR}",
    f"{_YEAR}-{_MONTH}(?P<day>--)",
    f"{_YEAR}-(?P<month>-)(?P<day>--)",
    f"{_YEAR}[-/](?P<month>{_UNKNOWN})",
    f"(?P<month>{_UNKNOWN})[-/]{_YEAR}",
)
_SHORT = (
    rf"{_YEAR}(?:\.0)?",
    f"{_YEAR}(?:[-/]|[- ]?m)(?P<month>[0-9]{{1,2}})",
    f"{_YEAR}[-/ ]?(?P<month>[a-z]{{3,9}})",
    f"(?P<month>[0-9]{{1,2}})[-/.]{_YEAR}",
    f"(?P<month>[a-z]{{3,9}})[-/., ]*{_YEAR}",
    f"{_YEAR}[-/ ]?q(?P<quarter>[1-4])",
    f"q(?P<quarter>[1-4])[-/ ]?{_YEAR}",
    f"{_YEAR}-?w(?P<week>[0-9]{{2}})(?:-?(?P<weekday>[1-7]))?",
    f"{_YEAR}-(?P<month>[0-9]{{2}})-(?P<day>[0-9]{{2}})t(?P<hour>[01][0-9]|2[0-3]|{_UNKNOWN})(?::{_UNKNOWN})*",
    # How pandas writes a week.
    f"{_YEAR}-(?P<month>[0-9]{{2}})-(?P<day>[0-9]{{2}})/[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}",
)
_PATTERNS = [(re.compile(form), form in _WITH_GAPS) for form in (*_SHORT, *_WITH_GAPS)]
_ENDS = {"infinity": OPEN_END, "+infinity": OPEN_END, "-infinity": OPEN_START}
_ENDS |= {"9999-12": OPEN_END, "12/9999": OPEN_END, "0001-01": OPEN_START, "01/0001": OPEN_START}

# Arrow runs these, to choose the values that are worth a call into Python.
YEAR_ALONE = r"^(?:1[89]|2[01])[0-9]{2}(?:\.0)?$"
PARTIAL_LIKE = re.sub(r"\?P<\w+>", "?:", f"^(?:{'|'.join((*_SHORT, *_WITH_GAPS, *map(re.escape, _ENDS)))})$")
LOST_ZEROS = r"^[0-9]{1,2}\.[12][0-9]{0,2}$"  # 03.1980, once a program has taken it for the number 3.198.


class PartialDate(NamedTuple):
    instant: int | None  # None if even the year is unknown.
    telling: bool  # Little else is written so, unlike 1974, the financial year 2011-12 or the fraction 12.1974.


@lru_cache(maxsize=2**16)
def partial_date(text: str, day_first: bool | None = None, date_format: str | None = None) -> PartialDate | None:
    """For folded text that is no full date."""
    if text in _ENDS:
        return PartialDate(_ENDS[text], False)
    for pattern, has_gaps in (*_digits_with_gaps(date_format), *_PATTERNS):
        if found := pattern.fullmatch(text):
            parts = {name: part for name, part in found.groupdict().items() if part}
            with suppress(ValueError):
                instant = _before_the_gap(parts, _is_month_first(text, parts, day_first)) if has_gaps else _start(parts)
                return PartialDate(instant, instant is not None and _is_telling(text, parts))
    return None


def _digits_with_gaps(date_format: str | None) -> list[tuple[re.Pattern[str], bool]]:
    """Such as 19740300, under a format of digits alone."""
    parts = {"%Y": f"(?:{_YEAR}|0000|9999)", "%m": "(?P<month>[0-9]{2})", "%d": "(?P<day>[0-9]{2})"}
    if not (date_format and re.fullmatch("(%[Ymd]){2,3}", date_format)):
        return []
    return [(re.compile(re.sub("%.", lambda part: parts[part[0]], date_format)), True)]


def _is_unknown(part: str) -> bool:
    return re.fullmatch(_UNKNOWN, part) is not None


def _is_month_first(text: str, parts: dict[str, str], day_first: bool | None) -> bool:
    """Of 03/00/1974 and the like. A day is forgotten before a month is, so without other clues this is March."""
    day, month = parts.get("day", ""), parts["month"]
    if not (day and re.match(rf"{re.escape(day)}[-/. ]{re.escape(month)}[-/. ]", text)) or month_number(month, False):
        return False
    return bool(_is_unknown(month) and month_number(day)) if day_first is None else not day_first


def _before_the_gap(parts: dict[str, str], swap: bool) -> int | None:
    month, day = (parts["day"], parts["month"]) if swap else (parts["month"], parts.get("day", "00"))
    if "year" not in parts:
        return None
    if _is_unknown(month):
        return _start({"year": parts["year"]})
    if not _is_unknown(day):
        raise ValueError("No part is unknown, so it is a date that does not exist.")
    return _start({"year": parts["year"], "month": month})


def _start(parts: dict[str, str]) -> int:
    year, hour = int(parts["year"]), parts.get("hour", "00")
    if "week" in parts:
        first = date.fromisocalendar(year, int(parts["week"]), int(parts.get("weekday", 1)))
    else:
        month = 3 * int(parts["quarter"]) - 2 if "quarter" in parts else month_number(parts.get("month", "1"))
        first = date(year, month, int(parts.get("day", 1)))
    return (first - date(1970, 1, 1)).days * DAY + (0 if _is_unknown(hour) else int(hour) * DAY // 24)


def _is_telling(text: str, parts: dict[str, str]) -> bool:
    next_year = (int(parts["year"]) + 1) % 100
    return not re.fullmatch(rf"[0-9]{{4}}(\.0|[-/](0?{next_year}|00|99))?|[1-9][0-9]?\.[0-9]+", text)
