"""The number or date that one piece of folded text spells, under each convention that could apply."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache

import numpy as np

from synth_eval_spark.arrays import Array

DAY = 86_400_000_000  # Dates are microseconds since 1970 in UTC, so that they are always whole numbers.
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
OPEN_START, OPEN_END = -719_162 * DAY, 2_932_896 * DAY  # 0001-01-01 and 9999-12-31: "always" and "not ended".
_LAST_DAY_IN_NANOSECONDS = 2**63 // 1000 // DAY  # 2262-04-11

_TYPOGRAPHY = str.maketrans("‘’“”‐‑‒–—−", "''\"\"------", "\0\ufeff\u200b")

# These two patterns are also run by Arrow, to choose the values that are worth a call into Python.
NUMBER_LIKE = r"^[-+($€£¥ ]*[0-9.,][0-9.,' ]*(?:e[-+]?[0-9]+)?[-)$€£¥ ]*$"
DATE_LIKE = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"([0-9]{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?[-/., ]+([0-9]{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?[-/., ]+([0-9]{1,4})"
    r"(?:(?:t|,? +)([0-9]{1,2}:[0-9].*))?$"
)
# Past the years 1 to 9999, as ISO 8601 signs them, or as the limits of Postgres and of 32 and 64 bits print.
FAR_DATE = (
    r"^(?:[-+][0-9]{5,12}|10000|294247|294276|5874897|5881580|292278994|292277026596|999999999|0000|4713)"
    r"-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12][0-9]|3[01])(?:[t ][0-9]{2}:.*| bc)?$"
)
_DATE = re.compile(DATE_LIKE)
_FAR_DATE = re.compile(FAR_DATE)
_SAS_DATE = re.compile(r"([0-9]{1,2})([a-z]{3})([0-9]{4})(?::([0-9].*))?")
_SIGNED = re.compile(r"(?P<sign>[-+(]?) ?(?P<digits>[0-9.,][0-9.,' ]*?(?:e[-+]?[0-9]+)?) ?(?P<end>[-)]?)")
_GROUPED = {
    mark: re.compile(rf"([1-9][0-9]{{0,2}}(?:[{group}' ][0-9]{{3}})+|[0-9]*)(?:[{mark}]([0-9]*))?(e[-+]?[0-9]+)?")
    for mark, group in (".,", ",.")
}
_CLOCK = re.compile(r"(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?([ap]m)? ?(?:z|utc|gmt)?(?:([-+])(\d\d):?(\d\d)?)?")
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905


def fold_unicode(text: str) -> str:
    """Undo what word processors, macOS and East Asian keyboards do to text that people read as the same."""
    return unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY).strip().lower()


def plain_numbers(text: str) -> tuple[str | None, str | None]:
    """Two readings of the text in a form that `float` takes: with "." as the decimal mark, and with ","."""
    signed = _SIGNED.fullmatch(re.sub("[$€£¥]", "", text).strip())
    if not signed or signed["sign"] + signed["end"] not in ("", "+", "-", "()"):
        return None, None
    sign = "" if signed["sign"] + signed["end"] in ("", "+") else "-"
    return _ungroup(sign, signed["digits"], "."), _ungroup(sign, signed["digits"], ",")


def _ungroup(sign: str, digits: str, mark: str) -> str | None:
    parts = _GROUPED[mark].fullmatch(digits)
    if not parts or not (parts[1] or parts[2]):
        return None
    return f"{sign}{re.sub('[^0-9]', '', parts[1]) or 0}.{parts[2] or 0}{parts[3] or ''}"


def instants(text: str, date_format: str | None) -> tuple[int | None, int | None]:
    """Two readings of a date, in microseconds: with the day before the month, and with it after."""
    if date_format and (instant := _by_format(text, date_format)) is not None:
        return instant, instant
    if _FAR_DATE.match(text):
        end = OPEN_START if text.startswith(("-", "0")) or text.endswith("bc") else OPEN_END
        return end, end
    parts = _DATE.match(text) or _SAS_DATE.fullmatch(text)
    clock = _clock(parts[4]) if parts else None
    if not parts or clock is None:
        return None, None
    day_first, month_first = _days(parts[1], parts[2], parts[3])
    return (None if day_first is None else day_first + clock, None if month_first is None else month_first + clock)


def digits_in(date_format: str | None) -> int:
    """The length of a date in this format, if it is digits alone, and otherwise 0."""
    example = datetime(2020, 12, 27).strftime(date_format or "")
    return len(example) if example.isdigit() else 0


def has_short_year(text: str) -> bool:
    """Whether this would be a date if its century were known, as 27-Dec-20 would."""
    parts = _DATE.match(text)
    return bool(parts and len(parts[3]) == 2 and _days(parts[1], parts[2], "20" + parts[3]) != (None, None))


def _by_format(text: str, date_format: str) -> int | None:
    with suppress(ValueError):
        moment = datetime.strptime(text, date_format)
        return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1)
    # A format for dates should also settle the timestamps in the same file.
    day, _, time = text.rpartition(" ") if not text.endswith("m") else text.partition(" ")
    clock = _clock(time)
    midnight = _by_format(day, date_format) if day and clock is not None else None
    return None if midnight is None or clock is None else midnight + clock


@lru_cache(maxsize=2**16)
def _days(first: str, second: str, third: str) -> tuple[int | None, int | None]:
    if len(first) == 4 and first.isdigit():
        day = _day(first, second, third)
    elif len(third) != 4:
        day = None
    elif first.isalpha():
        day = _day(third, first, second)
    elif second.isalpha():
        day = _day(third, second, first)
    else:
        return _day(third, second, first), _day(third, first, second)
    return day, day


def month_number(month: str, digits: bool = True) -> int:
    """From a month's name, the start of it, or its `digits`. It is 0 for anything else."""
    if month.isdigit():
        return int(month) if digits and int(month) <= len(_MONTHS) else 0
    return next((number for number, name in enumerate(_MONTHS, 1) if name.startswith(month)), 0)


def _day(year: str, month: str, day: str) -> int | None:
    try:
        return (date(int(year), month_number(month), int(day)) - _EPOCH.date()).days * DAY
    except ValueError:
        return None


@lru_cache(maxsize=2**17)
def _clock(text: str | None) -> int | None:
    """Microseconds from midnight UTC; a time without a zone is in UTC."""
    if text is None:
        return 0
    parts = _CLOCK.fullmatch(text)
    if not parts or int(parts[1]) > 24 or int(parts[2]) > 59:
        return None
    hour, minute, second, half, sign, zone_hours, zone_minutes = parts.groups()
    hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
    offset = int(f"{sign}1") * (int(zone_hours) * 60 + int(zone_minutes or 0)) if sign else 0
    to_the_microsecond = (second or "0").replace(",", ".")[:9]  # Cut, not rounded, as stored nanoseconds are.
    return (hours * 60 + int(minute) - offset) * 60_000_000 + round(float(to_the_microsecond) * 1e6)


def with_open_ends(instants: Array, as_one: bool) -> Array:
    """Anything past the years 1 to 9999 is moved to that end.

    `as_one` moves there too what other programs write for it: another time or zone on that day, or pandas's limits.
    """
    ordinary = _LAST_DAY_IN_NANOSECONDS * DAY
    if instants.min(initial=0) > -ordinary + DAY and instants.max(initial=0) < ordinary:
        return instants
    is_end, is_start = instants >= OPEN_END + DAY, instants < OPEN_START
    if as_one:
        days = instants // DAY
        is_end = (instants >= OPEN_END - DAY) | (days == _LAST_DAY_IN_NANOSECONDS)
        # Spark's older calendar is two days out in the year 1.
        is_start = (instants < OPEN_START + 3 * DAY) | (np.abs(days + _LAST_DAY_IN_NANOSECONDS + 0.5) < 1)
    return np.where(is_end, OPEN_END, np.where(is_start, OPEN_START, instants))


def date_label(instant: float) -> str:
    """ISO 8601, with the time only if there is one."""
    limit = (datetime.max.replace(tzinfo=UTC) - _EPOCH) // timedelta(seconds=1) * 1_000_000
    moment = _EPOCH + timedelta(microseconds=min(max(int(instant), OPEN_START), limit))
    return moment.replace(tzinfo=None).isoformat(" ").removesuffix(" 00:00:00")


def column_key(name: str) -> str:
    """A column's key: its folded name. Two names with one key are the same column."""
    return fold_unicode(name)
