"""Whether supposed column names are a header, or the first person of a file that has none.

Names are printed everywhere, so a file's first row is accepted only on evidence. Being unlike the values under it is
little, since an unusual person is that too.

- Enough alone: a word over numbers, dates or e-mail addresses, unless it stands for a missing one; a usual column name
  in one of about 30 languages; a series (dx1, dx2; 0, 1, 2); single letters throughout; or, over every column, a word
  that no row has, if each column holds a few common values.
- Enough in two or three columns: a word that could also be a value ("Price", "doctor"); a name that is usual in part;
  snake_case; or a long word over codes such as F and M.
- Enough in five: a word that no row has, over categories.

The evidence must outweigh the names that recur under themselves, or are like their column's numbers or codes. The row
is also refused if it has numbers that do not count up, or if a quarter of its words recur.
"""

import re
from collections import Counter
from collections.abc import Sequence, Set
from itertools import pairwise
from string import ascii_lowercase

from synth_eval_spark.errors import InputError
from synth_eval_spark.inputs.files.column_words import naming
from synth_eval_spark.values.parsing import column_key

HEAD_ROWS = 150
_MOSTLY = 0.8
_ENOUGH_ROWS = 20  # With fewer, a category's values may all differ, or lack a common one.
_ROWS_FOR_A_VALUE = 10  # On average, in a short list of categories.
_SHORT_SERIES = 24  # As in months of follow-up: 1, 3, 6, 12, 24.
# What one column can add to the evidence, of which 1 is enough.
_FULL, _HALF, _SLIGHT = 1, 0.5, 0.2
_ENOUGH_ALONE = 0.3  # For a table of one column.
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")
_YEAR = re.compile(r"(19|20)\d\d")
# Column names are words, at most numbered as in "dx1" or "Q2_10". This finds codes, numbers and e-mail addresses.
_CODE = re.compile(r"^\W*\d|\d{3}|@|\d\D+\d+\D+\d")
_ADDRESS = re.compile(r"\S@\S+\.")
_SHORT_NAME = re.compile(r"[^\W\d]+\d{1,3}(_\d+)?")  # As in x1 or Q2_10.
_WORD = re.compile(r"[^\W\d_]{3}|[^\W\x00-\u052f]")  # Beyond the alphabets, one character can be a word.
# What pandas and Spark call a column whose name was empty, or that they numbered themselves.
_UNNAMED = re.compile(r"(Unnamed: \d+|_c\d+)?")
# How programs and questionnaires name columns: home_town, homeTown, "Where do you live?".
_STYLES = re.compile(r"[^\W_]_[^\W_]"), re.compile(r"^[a-z]{3,}[A-Z][a-z]"), re.compile(r"\w.*\?$")
# What a person has in place of a number.
_NO_NUMBER = re.compile(
    r"\W*(n\W?[ad]|nan|null|none|nil|no|never|missing|unk|unknown|refused|declined|withheld|pending|tb[acd]|dead"
    r"|deceased|not .*|keine?|unbekannt|k\W*a|inconnue?|aucune?|desconocid[oa]|ninguno|onbekend|)\W*",
    re.IGNORECASE,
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


def is_a_header(names: list[str], below: list[list[str]]) -> bool:
    """Whether there is evidence that these are names. `below` are the first rows under them, as trimmed text."""
    columns = _columns(names, below)
    if _are_places(columns) or _are_letters(columns) or all(_heads_a_short_list(*each) for each in columns):
        return True
    evidence, alike = _weighed(columns)
    return evidence >= (_ENOUGH_ALONE if len(columns) == 1 else _FULL) and evidence > alike


def shows_a_person(names: list[str], below: list[list[str]]) -> bool:
    """For a format that stores its names. Someone chose those, so it takes a sign that they are values."""
    columns = _columns(names, below)
    evidence, alike = _weighed(columns)
    if is_a_header(names, below) or (evidence >= max(alike, _FULL) and not any(map(_CODE.search, names))):
        return False
    return bool(alike) or any(_ADDRESS.search(name) or _is_one_more_name(name, cells) for name, cells in columns)


def _columns(names: list[str], below: list[list[str]]) -> list[tuple[str, list[str]]]:
    return [
        (name, [row[place] for row in below if place < len(row) and row[place]])
        for place, name in enumerate(names)
        if not _UNNAMED.fullmatch(name)
    ]


def _weighed(columns: list[tuple[str, list[str]]]) -> tuple[float, int]:
    """The evidence that these are names, and how many of them are like the values under them."""
    numbers = [(name, cells) for name, cells in columns if _NUMBER.fullmatch(name)]
    series = numbers if _is_series([name for name, _ in numbers]) else []
    others = [each for each in columns if each not in series]
    weights = [_weight(*each) for each in others]
    evidence = sum(weight for weight in weights if weight > 0) + _heads_other_numbers(series) + _are_numbered(others)
    return round(evidence, 6), sum(weight < 0 for weight in weights)


def _are_places(columns: list[tuple[str, list[str]]]) -> bool:
    """Whether all of the names count up from 0 or 1, alone or after one letter, as V1, V2 and V3 do."""
    first = re.fullmatch("([A-Za-z]?)[01]", columns[0][0]) if columns else None
    if not first:
        return False
    numbers = [name.removeprefix(first[1]) for name, _ in columns if name.startswith(first[1])]
    return len(numbers) == len(columns) and (_is_series(numbers) or (len(numbers) == 1 and bool(first[1])))


def _heads_a_short_list(name: str, cells: list[str]) -> bool:
    """Whether a few values fill the column, and the name is like none. Hardly any person is so in every column."""
    seen = Counter(cells)
    is_short = bool(seen) and min(seen.values()) > 1 and len(cells) >= max(_ENOUGH_ROWS, _ROWS_FOR_A_VALUE * len(seen))
    return is_short and _weight(name, cells) > 0 and not _CODE.search(name)


def _is_one_more_name(name: str, cells: list[str]) -> bool:
    """Whether the values mostly differ, as people's names do, and some have as many words as this one."""
    differ = len(cells) >= _ENOUGH_ROWS and 2 * len(set(cells)) > len(cells)
    return differ and len(name.split()) in {len(cell.split()) for cell in cells} and _weight(name, cells) < _HALF


def _are_letters(columns: list[tuple[str, list[str]]]) -> bool:
    """No one is known by single letters, but they are a row of answers if each recurs, unless they go a, b, c."""
    letters = "".join(name for name, _ in columns)
    if not (re.fullmatch("[A-Za-z]+", letters) and len(set(letters)) == len(letters) == len(columns)):
        return False
    return letters.lower() in ascii_lowercase or not all(name in cells for name, cells in columns)


def _weight(name: str, cells: list[str]) -> float:
    """The evidence that one name is a name, or -1 if it is like the values under it."""
    meaning = naming(name, [cell for cell in cells if cell != name])
    if _recurs(name, cells):
        return -1
    if _is_a_word_over_figures(name, [cell for cell in cells if not _NO_NUMBER.fullmatch(cell)]):
        # A code such as V45 can stand among numbers too.
        is_a_code = any(map(str.isdigit, name)) and not _WORD.search(name)
        return (
            0
            if _NO_NUMBER.fullmatch(name) or not any(map(str.isalpha, name))
            else meaning + (_HALF if is_a_code else _FULL)
        )
    if _is_like_the_codes(name, cells):
        return 0 if _YEAR.fullmatch(name) else -1
    is_styled = any(style.search(name) and not any(map(style.search, cells)) for style in _STYLES)
    return max(meaning, _HALF * (is_styled and not _CODE.search(name))) + _as_a_new_category(name, cells)


def _most(flags: list[bool]) -> bool:
    return bool(flags) and sum(flags) >= _MOSTLY * len(flags)


def _is_a_word_over_figures(name: str, cells: list[str]) -> bool:
    if not any(map(str.isdigit, name)):
        return not _is_a_figure(name) and _most(list(map(_is_a_figure, cells)))
    # With digits of its own, it is told only from values without letters.
    is_a_word = bool(_SHORT_NAME.fullmatch(name) or _WORD.search(name)) and not _ADDRESS.search(name)
    return is_a_word and _most([_is_a_figure(cell) and not any(map(str.isalpha, cell)) for cell in cells])


def _is_a_figure(text: str) -> bool:
    """A number, a date, an e-mail address, or a code that is mostly digits."""
    return bool(_ADDRESS.search(text)) or sum(map(str.isdigit, text)) >= max(sum(map(str.isalpha, text)), 1)


def _recurs(name: str, cells: list[str]) -> bool:
    """pandas and Spark number a name that they meet twice, as in "yes.1"."""
    folded = name.casefold()
    return not {folded, re.sub(r"\.?\d+$", "", folded)}.isdisjoint(map(str.casefold, cells))


def _is_like_the_codes(name: str, cells: list[str]) -> bool:
    """It differs from half of them only in its digits, or it and half of them are codes."""
    stems = [re.sub(r"\d+", "9", text) for text in (name, *cells)]
    alike = max(stems[1:].count(stems[0]), len(list(filter(_CODE.search, cells))) if _CODE.search(name) else 0)
    return bool(cells) and 2 * alike >= len(cells)


def _as_a_new_category(name: str, cells: list[str]) -> float:
    """For a name that no row has, over values that recur. Few people have a long word where all others have F or M."""
    seen = Counter(cells)
    if not _most([seen[cell] > 1 for cell in cells]):
        return 0
    is_much_longer = max(map(len, cells)) <= min(3, len(name) - 2) and not _NO_NUMBER.fullmatch(name)
    return _HALF if is_much_longer else _SLIGHT


def _heads_other_numbers(series: list[tuple[str, list[str]]]) -> bool:
    """Whether a series of numbers is unlike the numbers under it. Two of a person's can follow each other by chance."""

    def is_beyond(name: str, cells: list[str]) -> bool:
        numbers = [float(cell) for cell in cells if _NUMBER.fullmatch(cell)] or [float("inf")]
        spread = max(numbers) - min(numbers)
        return not min(numbers) - spread <= float(name) <= max(numbers) + spread

    if len(series) > 2:
        return _most([name not in cells for name, cells in series])
    return bool(series) and all(is_beyond(*each) for each in series)


def _are_numbered(columns: list[tuple[str, list[str]]]) -> bool:
    """Whether two names follow each other, as dx1 and dx2 do, over values that are not of that series."""
    found = {
        (parts[1], int(parts[2]))
        for name, cells in columns
        if (parts := re.fullmatch(r"(\D+)(\d{1,3})", name))
        if not any(re.fullmatch(rf"{re.escape(parts[1].rstrip('.'))}[.\d]*", cell) for cell in cells)
    }
    return any((stem, number + 1) in found for stem, number in found)


def _is_series(numbers: list[str]) -> bool:
    """Whether the numbers are a series such as 0, 1 or 5, 10, 15, which many tables have as column names."""
    if not all(map(str.isdecimal, numbers)):
        return False
    gaps = [float(second) - float(first) for first, second in pairwise(numbers)]
    if len(gaps) < 2 or min(gaps) <= 0:
        return gaps == [1] or numbers == ["0"]
    # A person's id, age and weight may rise too, but not in even steps, in fives, or staying so small.
    return len(set(gaps)) == 1 or all(gap % 5 == 0 for gap in gaps) or float(numbers[-1]) <= _SHORT_SERIES
