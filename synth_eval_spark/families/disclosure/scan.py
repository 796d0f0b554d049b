"""What the synthetic rows of a class teach about its real people. One shuffle brings each class together."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import isnan

from synth_eval_spark.config.settings import Settings
from synth_eval_spark.counting.class_scan import has_few_combinations
from synth_eval_spark.engine.run_tables import Tables
from synth_eval_spark.engine.shuffle.joins import Join, Shuffle, Side
from synth_eval_spark.engine.table import Table
from synth_eval_spark.engine.transport import Selection
from synth_eval_spark.errors import InputError
from synth_eval_spark.families.disclosure import lessons
from synth_eval_spark.families.disclosure.formulas import Sums
from synth_eval_spark.families.disclosure.kernel import OTHERS_TURN, REAL_SOURCE, REALS_TURN, Recorder, layout_for
from synth_eval_spark.families.disclosure.offers import Secret
from synth_eval_spark.model.roles import TableId
from synth_eval_spark.model.summary import Summary
from synth_eval_spark.profiling.subgroups import generalisation_of
from synth_eval_spark.values.canonical import MISSING, Conventions
from synth_eval_spark.values.cells import CategoryCells
from synth_eval_spark.values.columns import Column, Profile
from synth_eval_spark.values.parsing import column_key


def disclosure_join(
    tables: Tables, profile: Profile, settings: Settings, warn: Callable[[str], None]
) -> Join[dict[TableId, Sums]]:
    selection, (known, sensitive) = Selection(), map(profile.named, (settings.quasi_identifiers, settings.sensitive))
    views = [selection.view(each.key, generalisation_of(each, settings)) for each in known]
    known_keys, places = list(selection.keys), [selection.view(each.key).position for each in sensitive]
    recorder, grouped = Recorder(views, places), has_few_combinations([*known, *sensitive], tables.real)
    sides = [
        Side(table, selection.keys, partial(recorder.of_rows, source), OTHERS_TURN if source else REALS_TURN, grouped)
        for source, table in enumerate(tables.all, REAL_SOURCE)
    ]
    most = len(sensitive) * sum(table.rows for table in tables.all)
    if tables.population:
        sides.append(_population(tables.population, known_keys, recorder, settings.population_count))
        most += tables.population.rows
    reducer = lessons.Lessons(list(map(_secret, sensitive)), len(tables.others))
    shuffle = Shuffle("secrets", sides, layout_for(len(sensitive)), most)
    return Join(shuffle, reducer, partial(_sums, tables, settings, warn))


def _sums(tables: Tables, settings: Settings, warn: Callable[[str], None], found: Summary) -> dict[TableId, Sums]:
    tables.real.expect_rows(round(found[lessons.SEEN]))
    people = found[lessons.PEOPLE] if tables.population else tables.real.rows
    if isnan(people) or not people:
        count = settings.population_count
        raise InputError(f"Column {count!r} of the population table should hold a count of 0 or more in every row.")
    if tables.population and found[lessons.COVERED] < tables.real.rows:
        warn(
            "Some classes have fewer people in the population table than in real. Those count as no larger than in "
            "real, which can only raise the risk. Check that both tables code the quasi-identifiers alike."
        )
    return {
        table.id: Sums(
            correct=found[lessons.CORRECT.at(source)].tolist(),
            certain=found[lessons.CERTAIN.at(source)].tolist(),
            learnt_by_sample=float(found[lessons.BY_SAMPLE.at(source)]),
            learnt_by_population=float(found[lessons.BY_POPULATION.at(source)]),
            population=float(people),
        )
        for source, table in enumerate(tables.others, 1)
    }


def _secret(column: Column) -> Secret:
    keys = column.cells.keys.tolist() if isinstance(column.cells, CategoryCells) else []
    last = [MISSING, *(() if isinstance(column.cells, CategoryCells) else column.cells.words)]
    rows = [*zip(keys, column.real_rows, strict=False), *zip(last, column.real_rows[-len(last) :], strict=True)]
    obvious = tuple(key for key, count in rows if 2 * count >= column.real_rows.sum())
    return Secret(column.cells, obvious, column.clusters)


def _population(table: Table, keys: list[str], recorder: Recorder, count: str | None) -> Side:
    if count:
        field = replace(
            table.fields[column_key(count)], conventions=Conventions(decimal=table.reader.decimal or ".", only="number")
        )
        table, keys = replace(table, fields=table.fields | {column_key(count): field}), [*keys, column_key(count)]
    return Side(table, keys, partial(recorder.of_population, len(keys) - 1 if count else None), OTHERS_TURN, True)
