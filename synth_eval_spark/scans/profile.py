"""Profile the real table: each column's kind and cells, and how every table is to be read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa

from synth_eval_spark.config.base import column_key
from synth_eval_spark.config.settings import Kind, Settings
from synth_eval_spark.errors import InputError
from synth_eval_spark.kernels.cells import CategoryCells, NumberCells
from synth_eval_spark.kernels.decoding import Batch, SmallWholes, read_column
from synth_eval_spark.kernels.histogram import FEW_VALUES, NumberProfile, histograms, number_profile
from synth_eval_spark.kernels.survey import Survey
from synth_eval_spark.kernels.values import EXACT_WHOLE, Holds, Shape
from synth_eval_spark.scans.commonest import Commonest, scan_commonest
from synth_eval_spark.scans.conventions import Nature, nature, settle, unreadable_rows
from synth_eval_spark.scans.misreads import safe_words, warn_of_misreads
from synth_eval_spark.scans.ranges import scan_ranges
from synth_eval_spark.scans.spellings import first_reading, scan_spellings, settle_timestamps
from synth_eval_spark.scans.transport import summarise
from synth_eval_spark.summaries import Column, Profile
from synth_eval_spark.tables.table import Table, Tables
from synth_eval_spark.threads import all_at_once

_IDENTIFIER_VALUES = 100
_IDENTIFIER_SHARE = 0.99


@dataclass
class _Facts:
    """What is known of one real column, filled in as the scans go."""

    key: str
    given: Kind | None
    declared: bool
    survey: Survey | None
    nature: Nature
    numbers: NumberProfile | None = None
    distinct: int | None = None
    commonest: Commonest | None = None

    @property
    def may_be_numeric(self) -> bool:
        is_quantity = self.nature.mostly in ("number", "date") and not self.nature.codes
        return self.survey is None or (is_quantity and self.given in (None, "numeric"))

    @property
    def present(self) -> int:
        """Rows that are not missing."""
        if self.survey is not None:
            return int(self.survey.rows.sum() - self.survey.rows[Shape.MISSING])
        return self.numbers.rows if self.numbers else 0

    @property
    def is_whole(self) -> bool:
        return self.numbers is not None and self.numbers.whole and self.nature.mostly == "number"

    @property
    def may_identify(self) -> bool:
        open_to_it = self.given is None and not self.declared and self.present >= _IDENTIFIER_VALUES
        return open_to_it and (self.is_whole or self.numbers is None)

    @property
    def kind(self) -> Kind:
        if self.given:
            return self.given
        if self.may_identify and (self.distinct or 0) >= _IDENTIFIER_SHARE * self.present:
            return "identifier"
        if self.numbers is None or not self.numbers.rows:
            return "categorical"
        few = self.distinct is not None and self.distinct <= FEW_VALUES
        return "categorical" if few and (self.is_whole or self.nature.strays) else "numeric"

    @property
    def holds(self) -> Holds:
        is_mixed = self.kind != "numeric" and (self.nature.strays or self.nature.codes)
        return "text" if is_mixed else self.nature.mostly


def scan_profile(
    tables: Tables, keys: Sequence[str], settings: Settings, warn: Callable[[str], None]
) -> tuple[Tables, Profile]:
    """Returns the tables again, now knowing how to read those of the columns that they have."""
    surveys, *ranges = all_at_once(
        partial(scan_spellings, tables.with_population, keys, settings.missing),
        *(partial(scan_ranges, table, keys) for table in tables.with_population),
    )
    every = settle_timestamps(tables.with_population, keys, surveys, warn)
    facts = _first_facts(every[0], keys, surveys[0], settings)
    every = [_with_readings(*each, facts, settings) for each in zip(every, surveys, ranges, strict=True)]
    _scan_numbers(_only_quantities(every[0], [each for each in facts if each.may_be_numeric]), facts, settings)
    _count_distinct(every[0], facts)
    numeric = [each for each in facts if each.kind == "numeric"]
    every = [_only_quantities(table, numeric) for table in every]
    _find_commonest(every[0], [each for each in facts if each.kind == "categorical"])
    columns = [_column(every[0], each, settings.min_cell) for each in facts]
    unreadable = {
        (number, every[0].fields[each.key].name): unreadable_rows(table, each.key, found.get(each.key), each.holds)
        for number, (table, found) in enumerate(zip(every, surveys, strict=True))
        for each in numeric
        if table.has(each.key)
    }
    warn_of_misreads(every, surveys, columns, unreadable, settings, warn)
    evaluated = [column for column in columns if column.kind != "identifier"]
    identifiers = [column for column in columns if column.kind == "identifier"]
    return tables.replaced(every), Profile(evaluated, identifiers, unreadable)


def _first_facts(real: Table, keys: Sequence[str], surveys: dict[str, Survey], settings: Settings) -> list[_Facts]:
    kinds = {column_key(name): kind for name, kind in settings.kinds.items()}
    declared = {column_key(name) for name in (*settings.quasi_identifiers, *settings.sensitive, settings.by or "")}
    facts = []
    for key in keys:
        found = nature(real.fields[key], surveys.get(key), kinds.get(key) == "numeric")
        facts.append(_Facts(key, kinds.get(key), key in declared, surveys.get(key), found))
    return facts


def _with_readings(
    table: Table, surveys: dict[str, Survey], ranges: dict[str, SmallWholes], facts: list[_Facts], settings: Settings
) -> Table:
    fields, first = dict(table.fields), first_reading(table, settings.missing)
    for each in facts:
        if table.has(each.key):
            reading = settle(table, each.key, surveys, each.nature, first, strict=each.given in (None, "numeric"))
            spellings = surveys[each.key].spellings if each.key in surveys else None
            fields[each.key] = replace(
                fields[each.key], reading=reading, spellings=spellings, wholes=ranges.get(each.key)
            )
    return replace(table, fields=fields)


def _only_quantities(table: Table, facts: list[_Facts]) -> Table:
    fields = dict(table.fields)
    for each in facts:
        if table.has(each.key):
            reading = replace(fields[each.key].reading, only=each.nature.mostly)
            fields[each.key] = replace(fields[each.key], reading=reading)
    return replace(table, fields=fields)


def _scan_numbers(real: Table, facts: list[_Facts], settings: Settings) -> None:
    chosen = [each for each in facts if each.may_be_numeric]
    if not chosen:
        return
    sensitive = set(map(column_key, settings.sensitive))
    secrets = frozenset(place for place, each in enumerate(chosen) if each.key in sensitive)
    finish = partial(number_profile, settings.bins, secrets)
    profiles = summarise({0: (real, histograms)}, [each.key for each in chosen], finish)[0]
    for place, each in enumerate(chosen):
        each.numbers = profiles[place]
        if each.given == "numeric" and each.present and not profiles[place].rows:
            name = real.fields[each.key].name
            raise InputError(f"`kinds` makes {name!r} numeric, but it holds no number or date. Declare it categorical.")


def _count_distinct(real: Table, facts: list[_Facts]) -> None:
    """The profile has this for most columns. Whole numbers that could be identifiers are otherwise counted exactly."""
    uncounted = []
    for each in facts:
        numbers = each.numbers
        is_large = bool(each.is_whole and numbers and np.abs(numbers.edges).max(initial=0) >= EXACT_WHOLE)
        if numbers and numbers.distinct is not None and not is_large:
            each.distinct = numbers.distinct
        elif each.survey:
            each.distinct = int(each.survey.distinct.sum() - each.survey.distinct[Shape.MISSING])
        elif numbers and (
            is_large or (each.may_identify and np.ptp(numbers.edges) + 1 >= _IDENTIFIER_SHARE * each.present)
        ):
            uncounted.append(each)
    if uncounted:
        counts = real.frame.selectExpr(*(f"count(distinct {real.fields[each.key].sql})" for each in uncounted))
        for each, distinct in zip(uncounted, counts.collect()[0], strict=True):
            each.distinct = distinct


def _find_commonest(real: Table, facts: list[_Facts]) -> None:
    for each in facts:
        field, few = real.fields[each.key], each.numbers.few if each.numbers and each.nature.mostly == "number" else {}
        if field.spellings:
            each.commonest = Commonest.of(
                Batch([read_column(field.spellings.texts, field.reading)], field.spellings.rows)
            )
        elif each.survey is None and few and max(map(abs, few)) < EXACT_WHOLE:
            values = read_column(pa.array(list(few)), field.reading)
            each.commonest = Commonest.of(Batch([values], np.array(list(few.values()))))
    unknown = [each for each in facts if each.commonest is None]
    for each, commonest in zip(unknown, scan_commonest(real, [(each.key, None) for each in unknown]), strict=True):
        each.commonest = commonest


def _column(real: Table, facts: _Facts, min_cell: int) -> Column:
    field, numbers = real.fields[facts.key], facts.numbers
    common = partial(Column, field.name, facts.kind, facts.holds, whole=facts.is_whole)
    if facts.kind == "numeric" and numbers:
        real_rows = np.r_[numbers.edge_rows, 0, 0, real.rows - numbers.rows]
        words = tuple(safe_words(facts.survey, facts.survey, min_cell))
        return common(
            NumberCells(numbers.edges, field.type == "float"), real_rows, clusters=numbers.clusters, words=words
        )
    top = facts.commonest or Commonest(np.empty(0, np.int64), (), np.empty(0, np.int64))
    real_rows = np.r_[top.rows, facts.present - top.rows.sum(), real.rows - facts.present]
    return common(CategoryCells(top.keys), real_rows, top.labels)
