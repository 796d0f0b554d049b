"""Settle, from the text profiles, what each column holds and how each table writes it.

What stays ambiguous is refused.

Codes with leading zeros are categories, and if all have one width, a table that lost the zeros still matches. A column
holds codes with a point, such as ICD-9's, if it has leading zeros and decimals of mixed length. Either a leading zero
or a needless last one is enough if it also has codes such as V45.81, or four words, or is declared categorical.
"""

import re
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_

from synth_eval_spark.engine.table import DURATION, Field, Table
from synth_eval_spark.errors import InputError
from synth_eval_spark.values.canonical import Conventions, Notation, ValueType
from synth_eval_spark.values.text import Clue
from synth_eval_spark.values.text_profile import MOST_WORDS, TextProfile

_DIGITS = [Notation.NUMBER, Notation.PADDED, Notation.BOOLEAN, Notation.TIME]


@dataclass(frozen=True)
class Contents:
    """What a column of the real table holds."""

    mostly: ValueType  # "text" unless all but a few of its distinct values are numbers, dates or times.
    strays: int = 0  # How many distinct values are not what it mostly holds.
    codes: bool = False  # It has leading zeros.
    keep_zeros: bool = False
    code_width: int = 0
    dotted_codes: bool = False


def contents(field: Field, texts: TextProfile | None, numeric: bool) -> Contents:
    """`numeric` says that the user has declared it so."""
    if texts is None:
        is_number = field.type in ("bigint", "float", "double")
        return Contents("number" if is_number else "time" if field.type == DURATION else "date")
    numbers, dates = int(texts.distinct[_DIGITS].sum()), int(texts.distinct[Notation.DATE])
    strays = len(texts.words) + min(numbers, dates)
    mostly: ValueType = (
        "date" if dates > numbers else "time" if 2 * texts.distinct[Notation.TIME] > numbers else "number"
    )
    if numeric:
        return Contents(mostly, strays)
    if mostly == "number" and texts.distinct[Notation.BOOLEAN] == numbers:
        mostly = "boolean"
    # Where all padded codes are as long as the shortest digits, a table that has lost the zeros still matches.
    one_width = texts.longest_padded == texts.shortest_digits
    codes = bool(texts.longest_padded)
    return Contents(
        mostly if strays <= MOST_WORDS and (numbers or dates) else "text",
        strays,
        codes,
        keep_zeros=codes and not one_width,
        code_width=texts.longest_padded if one_width else 0,
    )


def has_dotted_codes(texts: TextProfile, categorical: bool) -> bool:
    """A program writes fractions all to one length, or else without needless zeros. Codes are written neither way."""
    clues = texts.clues
    are_labels = categorical or len(texts.words) > MOST_WORDS or Clue.LETTER_BEFORE_A_CODE in clues
    if Clue.ZERO_BEFORE_A_CODE in clues:
        return are_labels or Clue.ONE_DECIMAL | Clue.MORE_DECIMALS in clues
    return are_labels and Clue.ONE_DECIMAL | Clue.ZERO_AFTER_A_CODE in clues


def kept_its_codes(texts: TextProfile | None) -> bool:
    """Whether a column can't have been through a program that took its dotted codes for numbers."""
    # Only zeros can show that: a spreadsheet leaves V45.81 as it is while it turns 038.90 into 38.9.
    return texts is not None and has_dotted_codes(texts, categorical=True)


def settle(
    table: Table, key: str, text_profiles: dict[str, TextProfile], real: Contents, first: Conventions, strict: bool
) -> Conventions:
    """Without `strict`, for a column that the user has declared to be categories, what is ambiguous stays a word."""
    conventions = replace(first, keep_zeros=real.keep_zeros, code_width=real.code_width, dotted_codes=real.dotted_codes)
    if key not in text_profiles or real.mostly == "text":
        return conventions
    own = text_profiles[key].clues
    # A file is written one way, so its other columns of numbers and dates may settle what this one leaves open.
    others = reduce(or_, (each.clues for each in text_profiles.values() if len(each.words) <= MOST_WORDS), Clue(0))
    place = f"Column {table.fields[key].name!r} of {table} ({table.input.source})"
    try:
        if real.mostly == "date":
            return replace(conventions, day_first=_day_first(own, others, place, table))
        return replace(conventions, decimal=table.reader.decimal or _decimal(own, others, place, table))
    except InputError:
        if strict:
            raise
        return conventions


def _choice(own: Clue, others: Clue, first: Clue, second: Clue) -> bool | None:
    clues = own & (first | second) or others & (first | second)
    return {first: True, second: False}.get(clues)


def _day_first(own: Clue, others: Clue, place: str, table: Table) -> bool | None:
    option = table.option("date_format")
    if own & Clue.SHORT_YEAR:
        raise InputError(
            f"{place} has dates with two-digit years. Give their form as {option}, such as %d/%m/%y, which reads 69 to "
            "99 as 1969 to 1999. If they are not dates, declare the column categorical in `kinds`."
        )
    day_first = _choice(own, others, Clue.DAY_FIRST, Clue.MONTH_FIRST)
    if stated := re.match(r"%(d)\W*%m|%m\W*%d", table.reader.date_format or ""):
        day_first = bool(stated[1])
        if own & (Clue.MONTH_FIRST if day_first else Clue.DAY_FIRST):
            raise InputError(
                f"{place} has dates with the day and month in the other order than {option} says. Correct it."
            )
    if day_first is None and own & Clue.UNSURE_DATE:
        raise InputError(
            f"{place} has ambiguous dates: like 03/04/2020, they could have the day or the month first. "
            f"Set {option} to %d/%m/%Y or %m/%d/%Y."
        )
    return day_first


def _decimal(own: Clue, others: Clue, place: str, table: Table) -> str:
    point = _choice(own, others, Clue.POINT, Clue.COMMA)
    # Files with semicolons come from places where 1.234 is often a thousand and more. In other tables, another
    # column's 1,2 may be a list of codes, so it raises the doubt but can't settle it.
    has_semicolons = table.separator == ";"
    doubtful = has_semicolons or point is False
    if point is False and not has_semicolons and not own & Clue.COMMA:
        point = None
    if point is None and (own & Clue.UNSURE_COMMA or (own & Clue.UNSURE_POINT and doubtful)):
        raise InputError(
            f"{place} has ambiguous numbers: in 1,234 or 1.234, the mark could be for decimals or for thousands. "
            f"Set {table.option('decimal')} to the decimal mark, '.' or ','."
        )
    return "," if point is False else "."


def unreadable_rows(table: Table, key: str, texts: TextProfile | None, holds: ValueType) -> int:
    """Rows of a numeric column that hold something else than its numbers and real's words."""
    if texts is None:
        return table.rows * ((contents(table.fields[key], None, True).mostly == "date") != (holds == "date"))
    others = texts.without(table.fields[key].conventions.words).rows
    return int(others[[Notation.WORD, *(_DIGITS if holds == "date" else [Notation.DATE])]].sum())
