"""Times of day and durations. Both are seconds, so that either compares with plain numbers of seconds."""

import re

DAY_SECONDS = 86_400

_DAYS = r"(?P<days>-?[0-9]{1,6}) days?"
_CLOCK = r"(?P<hours>[0-9]{1,3}):(?P<minutes>[0-5][0-9])(?::(?P<seconds>[0-5][0-9](?:[.,][0-9]+)?))?"
_FORMS = (
    rf"(?P<minus>-)?{_CLOCK}(?: ?(?P<half>[ap])m)?",
    rf"{_DAYS}(?:,? \+?{_CLOCK})?",  # As pandas and Python write a duration: only the days have a sign.
    r"(?P<minus>-)?p(?P<days>-?[0-9]+)dt(?P<hours>[0-9]+)h(?P<minutes>[0-9]+)m(?P<seconds>[0-9]+(?:\.[0-9]+)?)s",
)
# Arrow runs this, to choose the values that are worth a call into Python.
TIME_LIKE = r"^-?(?:[0-9]{1,3}:[0-9]{2}|[0-9]+ day|p-?[0-9]+dt)"
_PATTERNS = [re.compile(form) for form in _FORMS]


def seconds(text: str) -> float | None:
    """The seconds in folded text such as "14:05", "2:05 pm" or "3 days 01:00:00"; None if it is no time."""
    found = next(filter(None, (pattern.fullmatch(text) for pattern in _PATTERNS)), None)
    if found is None:
        return None
    parts = {name: part for name, part in found.groupdict().items() if part}
    days, hours, minutes, rest = (
        float(parts.get(name, "0").replace(",", ".")) for name in ("days", "hours", "minutes", "seconds")
    )
    if "half" in parts:
        hours = hours % 12 + 12 * (parts["half"] == "p")
    total = days * DAY_SECONDS + hours * 3600 + minutes * 60 + rest
    return -total if "minus" in parts else total


def time_label(total: float) -> str:
    """Such as "14:05", "14:05:30" or "3 days 01:00"."""
    days, rest = divmod(round(abs(total), 6), DAY_SECONDS)
    clock = f"{rest // 3600:02.0f}:{rest % 3600 // 60:02.0f}"
    if rest % 60:
        clock += f":{rest % 60:09.6f}".rstrip("0").rstrip(".")
    parts = [f"{days:.0f} day{'s' * (days > 1)}" if days else "", clock if rest or not days else ""]
    return "-" * (total < 0) + " ".join(filter(None, parts))
