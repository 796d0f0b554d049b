"""Bands that are written out, such as 20-24, 20 to 24, [20, 25), 85+ and <5."""

import math
import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from synth_eval_spark.values.parsing import plain_numbers

_UNIT = r"(?: ?(?:years?|yrs?|y|months?|days?))?"
_LOW, _HIGH = (rf"[$€£¥]?(?P<{end}>-?(?:[0-9](?:[0-9.,]*[0-9])?k?|inf)){_UNIT}" for end in ("low", "high"))
_FORMS = [
    re.compile(form)
    for form in (
        rf"(?P<opening>[\[(]) ?{_LOW} ?(?:, |[;,]) ?{_HIGH} ?(?P<closing>[\])])",
        rf"{_LOW} ?(?:-|to|\.\.) ?(?P<under>under |less than |< ?)?{_HIGH}",
        rf"{_LOW} ?(?:\+|plus|(?:and|or|&) (?:over|above|more|older|up)){_UNIT}",
        rf"(?:>=|≥|(?P<over>>|over|above|more than)) ?{_LOW}",
        rf"(?:<=|≤|up to|(?P<under><|under|below|less than)) ?{_HIGH}",
        rf"{_HIGH} (?:and|or|&) (?:under|below|less|fewer|younger)",
    )
]
_MOST_CUTS_ADVISED = 30


class Span(NamedTuple):
    low: float
    high: float
    lacks_low: bool
    lacks_high: bool
    is_loose: bool  # It does not say whether it has its upper end: people write 20-25 for [20, 25).

    def first(self, whole: bool) -> float:
        """Among fractions an end is one value of countless, so whether it belongs makes no odds."""
        return self.low + (whole and self.lacks_low)

    def end(self, whole: bool) -> float:
        """Where the next band starts."""
        return self.high + (whole and not self.lacks_high)


@lru_cache(maxsize=2**12)
def span_of(text: str, decimal: str = ".") -> Span | None:
    """For folded text."""
    found = next(filter(None, (form.fullmatch(text) for form in _FORMS)), None)
    if not found:
        return None
    parts = found.groupdict()
    low, high = _number(parts.get("low", "-inf"), decimal), _number(parts.get("high", "inf"), decimal)
    if not low <= high or low == math.inf or high == -math.inf or (math.isinf(low) and math.isinf(high)):
        return None
    lacks_high = parts.get("closing") == ")" or bool(parts.get("under"))
    is_loose = "low" in parts and "closing" not in parts and not lacks_high
    return Span(low, high, parts.get("opening") == "(" or bool(parts.get("over")), lacks_high, is_loose)


def _number(text: str, decimal: str) -> float:
    if text.endswith("inf"):
        return float(text)
    point, comma = plain_numbers(text.removesuffix("k"))
    plain = (comma or point) if decimal == "," else (point or comma)
    return float(plain or "nan") * (1000 if text.endswith("k") else 1)


def rule_for(labels: Iterable[str], whole: bool) -> str | None:
    """The rule, in YAML, that gives these bands. None unless there are several, and they don't overlap."""
    spans = sorted(set(filter(None, map(span_of, labels))))
    if len(spans) < 2 or any(one.high > other.low for one, other in pairwise(spans)):
        return None
    cuts = [span.first(whole) for span in spans[1:]]
    width = min((after - cut for cut, after in pairwise(cuts)), default=0)
    is_even = width and all(round(cut / width, 9) % 1 == 0 for cut in cuts)
    if is_even and all(span.high - span.low <= width for span in spans):
        return f"{{band: {width:.12g}}}"
    return f"{{bands: [{', '.join(f'{cut:.12g}' for cut in cuts)}]}}" if len(cuts) <= _MOST_CUTS_ADVISED else None
