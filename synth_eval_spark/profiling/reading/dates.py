"""Find the columns of dates that are known only in part, such as 1974-03, and how the user's options treat them.

A column stays text or numbers if it has only years, only financial years (2011-12), or codes of the same shape
(1234-05). One that is declared categorical, or that `by` groups by without a `date` in `generalise`, stays text unless
another table has dates there.

A `where` that treats the column as text sees it as real writes it, and so do all rules and analyses if one of them
does. Comparing it with a number is refused. So is ordering it as text, or a `prefix` of it, where the year does not
come first.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from synth_eval_spark.config.settings import Settings
from synth_eval_spark.engine.run_tables import Tables
from synth_eval_spark.engine.table import Table
from synth_eval_spark.errors import InputError
from synth_eval_spark.model.roles import REAL
from synth_eval_spark.profiling.conventions import contents
from synth_eval_spark.profiling.text_scan import (
    TextProfiles,
    as_text,
    first_conventions,
    profile_as_text,
    with_conventions,
)
from synth_eval_spark.values.canonical import Notation
from synth_eval_spark.values.parsing import column_key
from synth_eval_spark.values.text import Clue
from synth_eval_spark.values.text_profile import TextProfile

_MOST_OTHER_SPELLINGS = 30  # With more, a column is not worth reading again to see if it holds dates.
_DATES_FOR_A_CODE = 10  # Among fewer dates than this, a value such as 1234-05 shows that they are all codes.


def find_partial_dates(
    tables: Tables, keys: Sequence[str], profiles: TextProfiles, settings: Settings
) -> tuple[Tables, TextProfiles]:
    """Where real holds dates, any table may write them in part. Its column is then profiled again, as dates."""
    kinds = dict.fromkeys(_groupings(settings), "categorical")
    kinds |= {column_key(name): kind for name, kind in settings.kinds.items()}
    opened, profiles = {table.id: table for table in tables.opened}, {name: dict(own) for name, own in profiles.items()}
    for key in keys:
        real, kind = profiles[REAL].get(key), kinds.get(key)
        holders = [table for table in opened.values() if table.has(key)]
        # A declared category stays text, unless that would keep a copy with full dates from matching.
        may_be_dates = kind in (None, "numeric") or any(_holds_dates(each, key, profiles, kind) for each in holders)
        if real and may_be_dates and _is_shaped_like_dates(real, kind):
            again = _as_dates(tables.real, key, real, settings)
            if not _are_dates(tables.real, key, real, again, kind):
                continue
            profiles[REAL][key] = again
        elif not _holds_dates(tables.real, key, profiles, kind):
            continue
        for table in holders:
            own = profiles[table.id].get(key)
            if own is None and contents(table.fields[key], None, False).mostly == "number":  # It may hold years.
                table = as_text(table, key)
            if table.id != REAL and table.fields[key].type == "string" and (own is None or own.like_dates):
                profiles[table.id][key] = _as_dates(table, key, own, settings)
            opened[table.id] = with_conventions(table, key, partial_dates=True)
    return Tables.of(opened.values()), profiles


def _groupings(settings: Settings) -> Iterator[str]:
    """The keys of the columns in which each value is to be a group. As dates, their months would be put in bands."""
    for name in filter(None, [settings.by, *(analysis.by for analysis in settings.analyses.values())]):
        rule = settings.generalisation(name)
        if not (rule and rule.date):
            yield column_key(name)


def _holds_dates(table: Table, key: str, profiles: TextProfiles, kind: str | None) -> bool:
    return contents(table.fields[key], profiles[table.id].get(key), kind == "numeric").mostly == "date"


def _as_dates(table: Table, key: str, known: TextProfile | None, settings: Settings) -> TextProfile:
    conventions = replace(first_conventions(table, settings.missing), partial_dates=True)
    return profile_as_text(table, key, conventions, known)


def _is_shaped_like_dates(texts: TextProfile, kind: str | None) -> bool:
    dates = texts.distinct[Notation.DATE] + texts.like_dates
    others = texts.distinct.sum() - texts.distinct[Notation.MISSING] - dates
    has_few_others = others <= (dates if kind == "numeric" else _MOST_OTHER_SPELLINGS)
    return bool(texts.like_dates and dates > texts.like_years and has_few_others)


def _are_dates(real: Table, key: str, before: TextProfile, after: TextProfile, kind: str | None) -> bool:
    """Some value must be surely a date, and few may be codes or numbers."""
    field = real.fields[key]
    if contents(field, before, kind == "numeric").mostly == "date":
        return True
    is_sure = before.distinct[Notation.DATE] or Clue.PARTIAL_DATE in after.clues
    codes = after.distinct[[Notation.NUMBER, Notation.PADDED]].sum() + sum(word[0].isdigit() for word in after.words)
    are_few = kind == "numeric" or _DATES_FOR_A_CODE * codes <= after.distinct[Notation.DATE]
    return bool(is_sure and are_few and contents(field, after, kind == "numeric").mostly == "date")


def is_seen_as_text(name: str, clues: Clue, settings: Settings, warn: Callable[[str], None]) -> bool:
    """Whether conditions treat a column of partial dates as its text, as `born like '1974%'` does.

    Uses that would give a wrong answer without an error are refused.
    """
    about = f"Column {name!r} holds dates known in part, such as months"
    rule = settings.generalisation(name)
    if rule and rule.prefix and Clue.YEAR_LAST in clues:
        raise InputError(f"{about}, so `generalise` can't take a prefix of it. Give `date: year` or `date: month`.")
    if not (settings.where or settings.rules or settings.analyses):
        return False
    from synth_eval_spark.config.sql.uses import Use, uses_of  # It loads sqlglot.

    where = uses_of(name, [settings.where or ""])
    # These apply once `where` has. An outcome that is no SQL is a column's name.
    later = uses_of(name, [*settings.rules.values(), *(each.where or "" for each in settings.analyses.values())])
    later |= uses_of(name, [each.outcome for each in settings.analyses.values()]) - {Use.UNKNOWN}
    fix = "Compare it with a date, as in >= DATE '1980-01-01', or take its year(...)."
    if Use.UNKNOWN in where | later:
        raise InputError(f"{about}, and a condition on it could not be parsed. Check it, or write it more plainly.")
    if Use.NUMBER in where | later:
        raise InputError(f"{about}, but a condition takes it for a number. {fix}")
    if Clue.YEAR_LAST in clues and Use.ORDER_OF_TEXT in where | later:
        raise InputError(f"{about}, but a condition orders it as text, which is not the order of time. {fix}")
    if any(Use.FULL_DATE in each and Use.TEXT not in each for each in (where, later)):
        warn(f"{about}. A condition compares each as its first day.")
    return Use.TEXT in (later or where)
