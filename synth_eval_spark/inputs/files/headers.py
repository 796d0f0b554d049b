"""Whether supposed column names are really the first person of a file that has no header.

Names are printed everywhere, so the rule is that they must stand out from the values under them.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence, Set
from itertools import pairwise

from synth_eval_spark.errors import InputError
from synth_eval_spark.values.parsing import column_key

HEAD_ROWS = 150
_ENOUGH_ROWS = 20  # With fewer, even a true name may not stand out.
_MOSTLY = 0.8
_FEW_PATTERNS = 10
_SHORT_SERIES = 24  # As in months of follow-up: 1, 3, 6, 12, 24.
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")
_YEAR = re.compile(r"(19|20)\d\d")
# Column names are words, at most numbered as in "dx1" or "Q2_10". This finds codes, numbers and e-mail addresses.
_CODE = re.compile(r"^\W*\d|\d{3}|@|\d\D+\d+\D+\d")
# What pandas and Spark call a column whose name was empty, or that they numbered themselves.
_UNNAMED = re.compile(r"(Unnamed: \d+|_c\d+)?")
# Common column names: the last resort where names and values are all capitalised words, as with "Name" over "Anna".
_USUAL_NAME = re.compile(
    r"\D*(name|\b(id|first|last|address|street|city|town|county|country|region|state|job|title|notes?|text))s?", re.I
)

KnownNames = Sequence[Set[str]]  # The keys of the column names in the options, and of those in each other table.


class UnsureHeader(InputError):
    """The refusal of a table whose names may be a person. Names that are known from elsewhere can overturn it."""


def is_vouched_for(names: list[str], below: list[list[str]], known: KnownNames) -> bool:
    """Whether the options or another table use these names too, which shows that they are a header."""
    return any(_shares_names(names, below, each) for each in known)


def _shares_names(names: list[str], below: list[list[str]], known: Set[str]) -> bool:
    """A value can equal a name by chance, so half of the shorter list must agree."""
    named = {place: name for place, name in enumerate(names) if name}
    matched = {place: name for place, name in named.items() if column_key(name) in known}
    telling = (
        not _NUMBER.fullmatch(name) and not any(row[place : place + 1] == [name] for row in below)
        for place, name in matched.items()
    )
    return 2 * len(matched) >= min(len(named), len(known)) > 0 and (matched == named or any(telling))


def is_a_person(names: list[str], below: list[list[str]]) -> bool:
    """Whether the names look like one more row of data. `below` are the first rows under them, as trimmed text."""
    numbers = [name for name in names if _NUMBER.fullmatch(name)]
    series = numbers if _is_series(numbers) else list(filter(_YEAR.fullmatch, numbers))
    columns = [
        (name, cells)
        for place, name in enumerate(names)
        if name not in series and not _UNNAMED.fullmatch(name)
        if (cells := [row[place] for row in below if place < len(row) and row[place]])
    ]
    alike = [(name, cells) for name, cells in columns if not _stands_out(name, cells)]
    standing_out = len(columns) - len(alike) + _is_series(numbers)
    if values := sum(_is_a_value(name, cells) for name, cells in alike):
        return values >= standing_out
    return not standing_out and len(below) >= _ENOUGH_ROWS and _could_be_proper_nouns(alike)


def is_more_than_words(name: str) -> bool:
    return bool(_CODE.search(name))


def _is_series(numbers: list[str]) -> bool:
    """Whether the numbers are a series such as 0, 1 or 5, 10, 15, which many tables have as column names."""
    if not all(map(str.isdecimal, numbers)):
        return False
    gaps = [float(second) - float(first) for first, second in pairwise(numbers)]
    if len(gaps) < 2 or min(gaps) <= 0:
        return gaps == [1]
    # A person's id, age and weight may rise too, but not in even steps, in fives, or staying so small.
    return len(set(gaps)) == 1 or all(gap % 5 == 0 for gap in gaps) or float(numbers[-1]) <= _SHORT_SERIES


def _stands_out(name: str, cells: list[str]) -> bool:
    if name in cells:
        return False
    if _NUMBER.fullmatch(name) and (numbers := [float(cell) for cell in cells if _NUMBER.fullmatch(cell)]):
        spread = max(numbers) - min(numbers)
        return not min(numbers) - spread <= float(name) <= max(numbers) + spread
    lengths = list(map(len, cells))
    fits = min(lengths) - 1 <= len(name) <= max(lengths) + 1
    if not fits or _is_the_odd_one_out(str, name, cells):
        return True
    # Random codes have so many patterns that one more means nothing.
    is_random = _CODE.search(name) and len(set(map(_pattern, cells))) > _FEW_PATTERNS
    return not is_random and _is_the_odd_one_out(_pattern, name, cells)


def _is_the_odd_one_out(view: Callable[[str], str], name: str, cells: list[str]) -> bool:
    """Whether the name is like none of the cells, although nearly every cell is like another."""
    seen = Counter(map(view, cells))
    return view(name) not in seen and sum(rows for rows in seen.values() if rows > 1) >= _MOSTLY * len(cells)


def _pattern(text: str) -> str:
    """Both "12 High St" and "7 Mill Lane" are "9 Aa Aa"."""
    kinds = ("9" if each.isdigit() else "A" if each.isupper() else "a" if each.isalpha() else each for each in text)
    return re.sub(r"(.)\1+", r"\1", "".join(kinds))


def _is_a_value(name: str, cells: list[str]) -> bool:
    """Whether the name is like the values under it.

    It is one of them, or differs from half of them only in its digits, or it and half of them are codes.
    """
    stems = [re.sub(r"\d+", "9", text) for text in (name, *cells)]
    if name in cells or 2 * stems[1:].count(stems[0]) >= len(cells):
        return True
    return bool(_CODE.search(name) and 2 * len(list(filter(_CODE.search, cells))) >= len(cells))


def _could_be_proper_nouns(columns: list[tuple[str, list[str]]]) -> bool:
    def is_usual(name: str, cells: list[str]) -> bool:
        usual = _USUAL_NAME.fullmatch(name)
        return usual is not None and not any(cell.lower().endswith(usual[1].lower()) for cell in cells)

    return any(name != name.lower() or " " in name for name, _ in columns) and not any(
        is_usual(name, cells) for name, cells in columns
    )
