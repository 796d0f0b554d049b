"""Tables with one row for each person, which the privacy families scan as they would any table."""

from contextlib import ExitStack
from dataclasses import replace
from functools import partial

import numpy as np

from synth_eval_spark.arrays import Ints
from synth_eval_spark.config.settings import Settings
from synth_eval_spark.engine.keeping import keep
from synth_eval_spark.engine.memory import made_once, with_frame
from synth_eval_spark.engine.run_tables import Tables
from synth_eval_spark.engine.running import run_kernel
from synth_eval_spark.engine.table import Field, Table, slot_names
from synth_eval_spark.engine.transport import summarise
from synth_eval_spark.model.summary import Finish
from synth_eval_spark.people import derived
from synth_eval_spark.people.arranging import Arranged, stored_name
from synth_eval_spark.people.census import IN_CELLS, count_values
from synth_eval_spark.people.derived import Derived
from synth_eval_spark.people.layout import views
from synth_eval_spark.people.rows import MAIN
from synth_eval_spark.values.cells import CategoryCells, NumberCells
from synth_eval_spark.values.columns import Column, Profile, Unit
from synth_eval_spark.values.histogram import HISTOGRAM, NUMBER_PROFILE, NumberProfile, number_profile
from synth_eval_spark.values.parsing import column_key
from synth_eval_spark.values.person_ids import PERSON

_HISTORY = Derived("\0history", False, derived.history, "content", ())
_IDS = Derived(PERSON, False, derived.ids, "person", ())
_NO_CELLS = CategoryCells(np.empty(0, np.int64))


def person_tables(arranged: Arranged, settings: Settings, kept: ExitStack) -> tuple[Tables, Profile]:
    declared = {column_key(name) for name in (*settings.quasi_identifiers, *settings.sensitive, settings.by or "")}
    columns, given = arranged.layout.of_people(declared), arranged.tables[MAIN]
    generalised = set(map(column_key, settings.generalise))
    made = [_table(arranged, main, [*columns, _HISTORY, _IDS], generalised, kept) for main in given.of_people]
    tables = Tables.of([*made, *filter(None, [given.population])])
    history = Column(_HISTORY.name, "categorical", "number", _NO_CELLS, np.array([tables.real.rows, 0]))
    profiled = _profile(tables.real, columns, settings)
    compared = views([each for each in columns if any(column.name == each.name for column in profiled)])
    unit = Unit("people", settings.min_cell)
    return tables, Profile(profiled, [], {}, settings.min_cell, unit, whole_row=history, views=compared)


def _table(arranged: Arranged, main: Table, columns: list[Derived], generalised: set[str], kept: ExitStack) -> Table:
    """A column that is generalised stays as it was written, since a prefix or a mapping needs its text."""
    usable = {column_key(each.name): each for each in columns if arranged.can_make(main.id, each)}
    made = {key: each for key, each in usable.items() if key not in generalised}
    fields = [Field(each.name, "", "double" if each.numeric else "bigint") for each in made.values()]
    stored = []
    for part, source in enumerate(arranged.layout.sources):
        for place, column in enumerate(source.columns):
            if column.key in generalised and column.key in usable and (given := arranged.given(part, main.id)):
                stored.append((part, stored_name(part, place)))
                fields.append(replace(given.fields[column.key], vocabulary=None, wholes=None))
    fields = [replace(field, slot=slot) for field, slot in zip(fields, slot_names(len(fields)), strict=True)]
    kernel = partial(derived.person_rows, len(arranged.tables), [each.make for each in made.values()], stored)
    schema = ", ".join(f"{each.slot} {each.type}" for each in fields)
    keeping = partial(keep, run_kernel(arranged.frames[main.id], kernel, schema))
    frame, memory = made_once("people", arranged.asked(main.id, kernel, schema), keeping, kept)
    counted = replace(main.input, rows=arranged.census[main.id].people)
    by_key = {PERSON if field.name == PERSON else column_key(field.name): field for field in fields}
    return with_frame(Table(counted, frame, by_key, main.reader), frame, memory)


def _profile(real: Table, columns: list[Derived], settings: Settings) -> list[Column]:
    """Cells are cut, and counted, by people. A summary that no real person has, such as a gap, is left out."""
    keys, sensitive = [column_key(each.name) for each in columns], set(map(column_key, settings.sensitive))
    secrets = frozenset(place for place, key in enumerate(keys) if key in sensitive)
    shrink = partial(number_profile, settings.bins, secrets, rows=real.rows, min_cell=settings.min_cell)
    finish = Finish(HISTOGRAM, NUMBER_PROFILE, shrink)
    cells = [each.source.cells if each.source and not each.numeric else None for each in columns]
    found = summarise({real: (real, partial(count_values, cells))}, keys, finish)[real]
    profiled = []
    for place, each in enumerate(columns):
        like = each.source or Column(each.name, "numeric", "number", _NO_CELLS, np.empty(0, np.int64))
        column = replace(like, name=each.name, words_per_row=0, made_from=each.needs[0])
        if each.numeric:
            column = _with_bands(column, found[NUMBER_PROFILE.at(place)], real.rows)
        else:
            column = _commonest_first(column, found[IN_CELLS.at(place)])
        if column.missing_rows < real.rows or (each.source and each.source.name == each.name):
            profiled.append(column)
    return profiled


def _with_bands(column: Column, numbers: NumberProfile, people: int) -> Column:
    bands = NumberCells(numbers.edges)
    real_rows = bands.rows(numbers.edge_rows, people - numbers.rows)
    column = replace(column, clusters=numbers.clusters, distinct=numbers.distinct, landmarks=numbers.landmarks)
    return replace(column, cells=bands, real_rows=real_rows)


def _commonest_first(column: Column, people: Ints) -> Column:
    assert isinstance(column.cells, CategoryCells)
    order = np.argsort(-people[column.cells.inside], kind="stable")
    labels, real_rows = tuple(column.labels[cell] for cell in order), np.r_[people[order], people[column.cells.rest :]]
    return replace(column, cells=CategoryCells(column.cells.keys[order]), labels=labels, real_rows=real_rows)
