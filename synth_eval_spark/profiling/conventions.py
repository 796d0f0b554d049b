"""Settle, from the surveys, what each column holds and how each table spells it. What stays ambiguous is refused."""

import re
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_

from synth_eval_spark.engine.table import DURATION, Field, Table
from synth_eval_spark.errors import InputError
from synth_eval_spark.values.canonical import Holds, Reading, Shape
from synth_eval_spark.values.text import Clue
from synth_eval_spark.values.text_profile import MOST_WORDS, Survey

_DIGITS = [Shape.NUMBER, Shape.PADDED, Shape.BOOLEAN, Shape.TIME]


@dataclass(frozen=True)
class Nature:
    """What a column of the real table holds."""

    mostly: Holds  # "text" unless all but a few of its distinct values are numbers, dates or times.
    strays: int = 0  # Those few.
    codes: bool = False  # It has leading zeros.
    keep_zeros: bool = False
    code_width: int = 0
    dotted_codes: bool = False


def nature(field: Field, survey: Survey | None, numeric: bool) -> Nature:
    """`numeric` says that the user has declared it so."""
    if survey is None:
        is_number = field.type in ("bigint", "float", "double")
        return Nature("number" if is_number else "time" if field.type == DURATION else "date")
    numbers, dates = int(survey.distinct[_DIGITS].sum()), int(survey.distinct[Shape.DATE])
    strays = len(survey.words) + min(numbers, dates)
    mostly: Holds = "date" if dates > numbers else "time" if 2 * survey.distinct[Shape.TIME] > numbers else "number"
    if numeric:
        return Nature(mostly, strays)
    if mostly == "number" and survey.distinct[Shape.BOOLEAN] == numbers:
        mostly = "boolean"
    # Where all padded codes are as long as the shortest digits, a table that has lost the zeros still matches.
    one_width = survey.longest_padded == survey.shortest_digits
    codes = bool(survey.longest_padded)
    return Nature(
        mostly if strays <= MOST_WORDS and (numbers or dates) else "text",
        strays,
        codes,
        keep_zeros=codes and not one_width,
        code_width=survey.longest_padded if one_width else 0,
    )


def has_dotted_codes(survey: Survey, categorical: bool) -> bool:
    """A program writes fractions all to one length, or else without needless zeros. Codes are written neither way."""
    clues = survey.clues
    are_labels = categorical or len(survey.words) > MOST_WORDS or Clue.LETTER_BEFORE_A_CODE in clues
    if Clue.ZERO_BEFORE_A_CODE in clues:
        return are_labels or Clue.ONE_DECIMAL | Clue.MORE_DECIMALS in clues
    return are_labels and Clue.ONE_DECIMAL | Clue.ZERO_AFTER_A_CODE in clues


def kept_its_codes(survey: Survey | None) -> bool:
    """Whether a column can't have been through a program that took its dotted codes for numbers."""
    # Only zeros can show that: a spreadsheet leaves V45.81 as it is while it turns 038.90 into 38.9.
    return survey is not None and has_dotted_codes(survey, categorical=True)


def settle(table: Table, key: str, surveys: dict[str, Survey], real: Nature, first: Reading, strict: bool) -> Reading:
    """Without `strict`, for a column that the user has declared to be categories, what is ambiguous stays a word."""
    reading = replace(first, keep_zeros=real.keep_zeros, code_width=real.code_width, dotted_codes=real.dotted_codes)
    if key not in surveys or real.mostly == "text":
        return reading
    own = surveys[key].clues
    # A file is written one way, so its other columns of numbers and dates may settle what this one leaves open.
    others = reduce(or_, (each.clues for each in surveys.values() if len(each.words) <= MOST_WORDS), Clue(0))
    place = f"Column {table.fields[key].name!r} of {table} ({table.input.source})"
    try:
        if real.mostly == "date":
            return replace(reading, day_first=_day_first(own, others, place, table))
        return replace(reading, decimal=table.reader.decimal or _decimal(own, others, place, table))
    except InputError:
        if strict:
            raise
        return reading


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


def unreadable_rows(table: Table, key: str, survey: Survey | None, holds: Holds) -> int:
    """Rows of a numeric column that hold something else."""
    if survey is None:
        return table.rows * ((nature(table.fields[key], None, True).mostly == "date") != (holds == "date"))
    return int(survey.rows[[Shape.WORD, *(_DIGITS if holds == "date" else [Shape.DATE])]].sum())
