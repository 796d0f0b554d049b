"""Profile the real table: each column's kind and cells, and how every table is to be read."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from synth_eval_spark.arrays import Floats
from synth_eval_spark.config.settings import Settings
from synth_eval_spark.engine.memory import figures
from synth_eval_spark.engine.run_tables import Tables
from synth_eval_spark.engine.table import Table
from synth_eval_spark.engine.transport import summarise
from synth_eval_spark.errors import InputError
from synth_eval_spark.model.roles import REAL
from synth_eval_spark.model.summary import Finish
from synth_eval_spark.profiling.commonest import Commonest, scan_commonest
from synth_eval_spark.profiling.conventions import contents, has_dotted_codes, kept_its_codes, settle, unreadable_rows
from synth_eval_spark.profiling.facts import IDENTIFIER_SHARE, Facts
from synth_eval_spark.profiling.first_read import read_first
from synth_eval_spark.profiling.keys import scan_constancy
from synth_eval_spark.profiling.misreads import band_rules, safe_words, warn_of_misreads
from synth_eval_spark.profiling.reading.dates import find_partial_dates, is_seen_as_text
from synth_eval_spark.profiling.reading.respelling import respell
from synth_eval_spark.profiling.text_scan import TextProfiles, first_conventions, settle_timestamps
from synth_eval_spark.profiling.unnamed.scan import UndeclaredKey, scan_unnamed
from synth_eval_spark.values.canonical import EXACT_WHOLE, NOT_COMPARED, Notation
from synth_eval_spark.values.cells import CategoryCells, NumberCells
from synth_eval_spark.values.columns import LEAST_VALUES, Column, Profile, Unit
from synth_eval_spark.values.decoding import Batch, read_column
from synth_eval_spark.values.histogram import HISTOGRAM, NUMBER_PROFILE, histograms, number_profile
from synth_eval_spark.values.parsing import column_key
from synth_eval_spark.values.text import Clue, word_keys
from synth_eval_spark.values.text_profile import TextProfile

_NEARLY_CONSTANT = 0.9


def scan_profile(
    tables: Tables, keys: Sequence[str], settings: Settings, warn: Callable[[str], None], kept: ExitStack | None = None
) -> tuple[Tables, Profile]:
    """Returns the tables again, now knowing how to read those of the columns that they have.

    Until `kept` is closed, a large one is read from its snapshot.
    """
    tables, text_profiles = read_first(tables, keys, settings.missing, kept)
    tables = settle_timestamps(tables, keys, text_profiles, warn)
    tables, text_profiles = find_partial_dates(tables, keys, text_profiles, settings)
    facts = _first_facts(tables.real, keys, text_profiles[REAL], settings)
    _find_dotted_codes(tables.opened, text_profiles, facts, warn)
    # A column that no candidate has is profiled only to learn whether it is an identifier.
    offered = {key for key in keys if not tables.candidates or any(table.has(key) for table in tables.candidates)}
    tables = Tables.of(
        _with_conventions(table, text_profiles[table.id], facts, offered, settings) for table in tables.opened
    )
    _scan_numbers(tables.real, facts, settings)
    _count_distinct(tables.real, facts)
    tables, text_profiles, changed = respell(tables, facts, text_profiles, warn)
    _scan_numbers(tables.real, changed, settings)
    numerics = [each for each in facts if each.kind == "numeric"]
    tables = Tables.of(_only_quantities(table, numerics) for table in tables.opened)
    real = tables.real
    _find_commonest(real, list(filter(_needs_commonest, facts)))
    _find_keys(real, facts, settings)
    unnamed = UndeclaredKey() if settings.person else scan_unnamed(real, facts, settings)
    min_rows = max(_min_rows(real, facts, settings.min_cell, column_key(settings.person or "")), unnamed.min_rows)
    columns = [
        _column(real, each, min_rows, bool(settings.person))
        for each in facts
        if each.key in offered or each.kind in NOT_COMPARED
    ]
    columns = [_for_conditions(column, text_profiles[REAL].get(column.key), settings, warn) for column in columns]
    unreadable = {
        (table.id, each.name): unreadable_rows(table, each.key, text_profiles[table.id].get(each.key), each.holds)
        for table in tables.opened
        for each in columns
        if each.kind == "numeric" and table.has(each.key)
    }
    warn_of_misreads(tables.opened, text_profiles, columns, unreadable, settings.showing(min_rows), warn)
    evaluated = [column for column in columns if column.kind not in NOT_COMPARED]
    identifiers = [column for column in columns if column.kind in NOT_COMPARED]
    profile = Profile(evaluated, identifiers, unreadable, min_rows, Unit("rows", min_rows), likely_key=unnamed.key)
    return tables, replace(profile, band_rules=band_rules(tables.candidates, evaluated))


def _for_conditions(
    column: Column, texts: TextProfile | None, settings: Settings, warn: Callable[[str], None]
) -> Column:
    if texts is None or not texts.clues & (Clue.PARTIAL_DATE | Clue.YEAR_ALONE):
        return column
    return replace(column, seen_as_text=is_seen_as_text(column.name, texts.clues, settings, warn))


def _first_facts(
    real: Table, keys: Sequence[str], text_profiles: dict[str, TextProfile], settings: Settings
) -> list[Facts]:
    kinds = {column_key(name): kind for name, kind in settings.kinds.items()}
    named = (*settings.quasi_identifiers, *settings.sensitive, settings.by, settings.order)
    declared = set(map(column_key, filter(None, named)))
    facts = []
    for key in keys:
        found = contents(real.fields[key], text_profiles.get(key), kinds.get(key) == "numeric")
        facts.append(Facts(key, real.fields[key].name, kinds.get(key), key in declared, text_profiles.get(key), found))
    return facts


def _find_dotted_codes(
    tables: list[Table], text_profiles: TextProfiles, facts: list[Facts], warn: Callable[[str], None]
) -> None:
    """If one table has lost the zeros of its codes, all are read without them, so that a copy still matches."""
    for each in facts:
        is_quantity = each.given == "numeric" or each.contents.mostly == "date"
        if is_quantity or not (each.texts and has_dotted_codes(each.texts, each.given is not None)):
            continue
        holders = [(table, text_profiles[table.id].get(each.key)) for table in tables]
        if lost := [table for table, texts in holders if table.has(each.key) and not kept_its_codes(texts)]:
            warn(
                f"Column {each.name!r} holds codes such as 038.90, but {lost[0]} has them as numbers, without such "
                "zeros. So they are read as numbers in every table. Save that column as text."
            )
        else:
            each.contents = replace(each.contents, mostly="text", codes=True, dotted_codes=True)


def _with_conventions(
    table: Table,
    text_profiles: dict[str, TextProfile],
    facts: list[Facts],
    offered: set[str],
    settings: Settings,
) -> Table:
    fields, first = dict(table.fields), first_conventions(table, settings.missing)
    for each in facts:
        if table.has(each.key):
            strict = each.key in offered and each.given in (None, "numeric")
            own = replace(first, partial_dates=fields[each.key].conventions.partial_dates)
            conventions = settle(table, each.key, text_profiles, each.contents, own, strict)
            vocabulary = text_profiles[each.key].vocabulary if each.key in text_profiles else None
            fields[each.key] = replace(fields[each.key], conventions=conventions, vocabulary=vocabulary)
    return replace(table, fields=fields)


def _only_quantities(table: Table, facts: list[Facts]) -> Table:
    fields = dict(table.fields)
    for each in facts:
        if table.has(each.key):
            conventions = replace(fields[each.key].conventions, only=each.contents.mostly)
            fields[each.key] = replace(fields[each.key], conventions=conventions)
    return replace(table, fields=fields)


def _scan_numbers(real: Table, facts: list[Facts], settings: Settings) -> None:
    chosen = [each for each in facts if each.may_be_numeric]
    if not chosen:
        return
    sensitive = set(map(column_key, settings.sensitive))
    secrets = frozenset(place for place, each in enumerate(chosen) if each.key in sensitive)
    shrink = partial(number_profile, settings.bins, secrets, rows=real.rows, min_cell=settings.min_cell)
    finish = Finish(HISTOGRAM, NUMBER_PROFILE, shrink)
    real = _only_quantities(real, chosen)
    profiles = summarise({real: (real, histograms)}, [each.key for each in chosen], finish)[real].under(NUMBER_PROFILE)
    for place, each in enumerate(chosen):
        each.numbers = profiles[place]
        if each.given == "numeric" and each.present and not profiles[place].rows:
            name = real.fields[each.key].name
            raise InputError(f"`kinds` makes {name!r} numeric, but it holds no number or date. Declare it categorical.")


def _count_distinct(real: Table, facts: list[Facts]) -> None:
    """The profile has this for most columns. Whole numbers that could be identifiers are otherwise counted exactly."""
    uncounted = []
    for each in facts:
        numbers = each.numbers
        is_large = bool(each.is_whole and numbers and np.abs(numbers.edges).max(initial=0) >= EXACT_WHOLE)
        if numbers and numbers.distinct is not None and not is_large:
            each.distinct = numbers.distinct
        elif each.texts:
            each.distinct = int(each.texts.distinct.sum() - each.texts.distinct[Notation.MISSING])
        elif numbers and (is_large or _has_room_to_be_unique(each, numbers.edges)):
            uncounted.append(each)
    if uncounted:
        counts = figures(real, (f"count(distinct {real.fields[each.key].sql})" for each in uncounted))
        for each, distinct in zip(uncounted, counts, strict=True):
            each.distinct = distinct


def _has_room_to_be_unique(facts: Facts, edges: Floats) -> bool:
    return (facts.may_identify or facts.given == "identifier" or facts.is_long) and float(
        np.ptp(edges)
    ) + 1 >= _least_distinct(facts)


def _least_distinct(facts: Facts) -> float:
    """The fewest values that an identifier with placeholders can have."""
    return IDENTIFIER_SHARE * (1 - facts.placeholder_share) * facts.filled


def _needs_commonest(facts: Facts) -> bool:
    """Commonest values give a categorical's cells, an identifier's placeholders, and the people with most rows."""
    if facts.kind == "numeric":
        return (
            facts.may_identify and facts.is_long and (facts.distinct or 0) >= max(_least_distinct(facts), LEAST_VALUES)
        )
    return facts.kind == "categorical" or not facts.is_unique


def _find_keys(real: Table, facts: list[Facts], settings: Settings) -> None:
    """Numeric quasi-identifiers are no guide: one person's age differs from row to row."""
    declared = set(map(column_key, settings.quasi_identifiers))
    known = [each.key for each in facts if each.key in declared and each.kind == "categorical" and _varies(each)]
    doubtful = {
        each.key: each
        for each in facts
        if each.may_identify
        and each.kind not in NOT_COMPARED
        and each.has_few_rows_for_a_value
        and not each.seldom_repeats
    }
    for key in scan_constancy(real, list(doubtful), known, settings.person):
        doubtful[key].fixes_the_person = True


def _varies(facts: Facts) -> bool:
    return facts.commonest is not None and facts.commonest.rows.max(initial=0) < _NEARLY_CONSTANT * facts.present


def _min_rows(real: Table, facts: list[Facts], min_cell: int, person: str) -> int:
    """Where people have several rows, the busiest few could fill a cell of `min_cell` rows by themselves."""
    keys = [
        each
        for each in facts
        if each.key == person or each.is_unsettled_key or (each.given == "identifier" and not each.is_unique)
    ]
    _find_commonest(real, [each for each in keys if each.commonest is None])
    busiest = (int(each.commonest.rows[: min_cell - 1].sum()) for each in keys if each.commonest)
    return max([min_cell, *(rows + 1 for rows in busiest)])


def _find_commonest(real: Table, facts: list[Facts]) -> None:
    for each in facts:
        field, few = (
            real.fields[each.key],
            each.numbers.few if each.numbers and each.contents.mostly == "number" else {},
        )
        if field.vocabulary:
            each.commonest = Commonest.of(
                Batch([read_column(field.vocabulary.texts, field.conventions)], field.vocabulary.rows)
            )
        elif each.texts is None and few and max(map(abs, few)) < EXACT_WHOLE:
            values = read_column(pa.array(list(few)), field.conventions)
            each.commonest = Commonest.of(Batch([values], np.array(list(few.values()))))
    unknown = [each for each in facts if each.commonest is None]
    for each, commonest in zip(unknown, scan_commonest(real, [(each.key, None) for each in unknown]), strict=True):
        each.commonest = commonest


def _column(real: Table, facts: Facts, min_cell: int, by_person: bool) -> Column:
    field, numbers = real.fields[facts.key], facts.numbers
    common = partial(
        Column,
        field.name,
        facts.kind,
        facts.holds,
        whole=facts.is_whole,
        distinct=facts.distinct,
        long=facts.is_long,
        kind_given=facts.given is not None,
    )
    if facts.kind == "numeric" and numbers:
        # Rows that are arranged by person carry only a numeric column's numbers, so there a word has no cell.
        kept = {word: facts.texts.words[word] for word in field.conventions.words if facts.texts and not by_person}
        bands = NumberCells(numbers.edges, field.type == "float", tuple(word_keys(pa.array(list(kept), pa.string()))))
        real_rows = bands.rows(numbers.edge_rows, real.rows - numbers.rows, tuple(kept.values()))
        words = tuple(safe_words(facts.texts, facts.texts, min_cell))
        common = partial(common, clusters=numbers.clusters, quintiles=numbers.quintiles, landmarks=numbers.landmarks)
        return common(bands, real_rows, words=words)
    top = facts.commonest or Commonest(np.empty(0, np.int64), (), np.empty(0, np.int64))
    cells = CategoryCells(top.keys)
    real_rows = cells.rows(top.rows, facts.present, real.rows - facts.present)
    is_secret = facts.kind in NOT_COMPARED or facts.may_name_people
    labels = tuple(f"(value {rank + 1})" for rank in range(len(top.labels))) if is_secret else top.labels
    return common(
        cells,
        real_rows,
        labels,
        unnamed=is_secret,
        unsettled_key=facts.is_unsettled_key,
        identifies=facts.kind == "identifier" or (facts.kind == "text" and facts.is_unique),
        words_per_row=1 + facts.texts.word_count / real.rows if facts.texts and facts.has_notes else 0,
    )
