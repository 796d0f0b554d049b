"""Warnings about values that could not be read as the real table's kinds require."""

from collections.abc import Callable
from typing import NamedTuple

from synth_eval_spark.config.settings import Settings
from synth_eval_spark.engine.table import Table
from synth_eval_spark.errors import listed
from synth_eval_spark.model.roles import REAL, TableId
from synth_eval_spark.profiling.conventions import has_dotted_codes
from synth_eval_spark.profiling.text_scan import TextProfiles
from synth_eval_spark.secrecy.suppression import hides_missing, is_small
from synth_eval_spark.values.band_labels import rule_for
from synth_eval_spark.values.canonical import Notation
from synth_eval_spark.values.columns import Column
from synth_eval_spark.values.parsing import column_key
from synth_eval_spark.values.text import as_strings, fold
from synth_eval_spark.values.text_profile import MOST_WORDS, TextProfile

_MOSTLY = 0.8
_MANY_NUMBERS = 100
_MOST_NAMED_SINGLY = 4


class _Misread(NamedTuple):
    table: Table
    column: Column
    rows: str  # As it may be shown.


def warn_of_misreads(
    tables: list[Table],
    text_profiles: TextProfiles,
    columns: list[Column],
    unreadable: dict[tuple[TableId, str], int],
    settings: Settings,
    warn: Callable[[str], None],
) -> None:
    declared = set(map(column_key, settings.kinds))
    by_words: dict[tuple[str, ...], list[_Misread]] = {}
    for column in columns:
        real = text_profiles[REAL].get(column.key)
        if real and column.kind != "numeric" and column.key not in declared and _is_mostly_numbers(real):
            warn(
                f"Column {column.name!r} is mostly numbers or dates, but has more than {MOST_WORDS} distinct words "
                f"among them, so it is read as {column.kind}. If it is a quantity, list the words in `missing`, or "
                "declare it numeric in `kinds`."
            )
        for table in tables:
            if rows := unreadable.get((table.id, column.name)):
                count = _count(rows, column, unreadable.get((REAL, column.name), 0), settings.min_cell)
                texts = text_profiles[table.id].get(column.key)
                unread = texts and texts.without(table.fields[column.key].conventions.words)
                words = safe_words(unread, real, settings.min_cell)
                by_words.setdefault(tuple(words), []).append(_Misread(table, column, count))
    for marker, misreads in by_words.items():
        for warning in _warnings(f" ({listed(marker)})" if marker else "", misreads):
            warn(warning)


def _warnings(quoted: str, misreads: list[_Misread]) -> list[str]:
    """One missing marker in many places is one fault."""
    if len(misreads) <= _MOST_NAMED_SINGLY:
        return [
            f"{count} values in column {column.name!r} of {table} are not {column.holds}s{quoted}, "
            "and count as missing."
            for table, column, count in misreads
        ]
    columns = listed(dict.fromkeys(each.column.name for each in misreads))
    tables = ", ".join(dict.fromkeys(str(each.table) for each in misreads))
    return [
        f"Some values are not numbers or dates{quoted}, and count as missing: in {columns} of {tables}. "
        "If they do mean missing, list them in `missing`."
    ]


def _count(rows: int, column: Column, in_real: int, min_cell: int) -> str:
    """A candidate's count can be a real count that it copied, so what is hidden is hidden in every table."""
    if rows < min_cell:
        return f"Fewer than {min_cell}"
    # The distribution counts these and the empty cells together, so this count would give that of the empty ones.
    empty = column.missing_rows - in_real
    tells = in_real >= min_cell and (is_small(empty, min_cell) or hides_missing(column, min_cell))
    return f"At least {min_cell}" if tells else f"{rows:,}"


def _is_mostly_numbers(texts: TextProfile) -> bool:
    quantities, words = (
        texts.distinct[[Notation.NUMBER, Notation.DATE, Notation.TIME]].sum(),
        texts.distinct[Notation.WORD],
    )
    has_many = quantities > _MANY_NUMBERS or quantities > 10 * words
    is_mostly = has_many and quantities >= _MOSTLY * (quantities + words)
    return bool(len(texts.words) > MOST_WORDS and is_mostly and not has_dotted_codes(texts, categorical=False))


def safe_words(texts: TextProfile | None, real: TextProfile | None, min_cell: int) -> list[str]:
    """Words that are common in this table, and not rare in real: a generator may repeat a rare one many times."""
    in_real = real.words if real else {}
    if texts is None or len(in_real) > MOST_WORDS:
        return []
    common = [word for word, rows in texts.words.items() if min(rows, in_real.get(word, rows)) >= min_cell]
    return common[: MOST_WORDS + 1]


def band_rules(candidates: list[Table], columns: list[Column]) -> dict[tuple[TableId, str], str]:
    """Where a candidate has labels such as 20-24 in place of numbers, the rule for `coarsened` that fits them."""
    found = {}
    for column in (each for each in columns if each.holds == "number"):
        for table in (each for each in candidates if each.has(column.key)):
            spellings = table.fields[column.key].vocabulary
            if spellings and (rule := rule_for(as_strings(fold(spellings.texts)), column.whole)):
                found[table.id, column.name] = rule
    return found
