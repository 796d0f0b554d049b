"""Search every person's rare values. Only a bounded number of hits reach the driver."""

from collections.abc import Iterator, Sequence

import numpy as np

from synth_eval_spark.arrays import Ints
from synth_eval_spark.config.settings import Settings
from synth_eval_spark.engine.shuffle.joins import Join, Shuffle, Side
from synth_eval_spark.engine.table import Table
from synth_eval_spark.families.audit.linkage.linkage import Linkage
from synth_eval_spark.families.audit.linkage.ranking import FEWEST_FOR_A_HOLDOUT, Pool
from synth_eval_spark.families.audit.linkage.rarity import Places
from synth_eval_spark.families.audit.one_offs import kernel, views
from synth_eval_spark.families.audit.one_offs.plan import Plan
from synth_eval_spark.families.audit.samples.scan import draw_sample
from synth_eval_spark.families.base import Prepared
from synth_eval_spark.model.roles import HOLDOUT, REAL
from synth_eval_spark.people.layout import OWN_COLUMNS
from synth_eval_spark.people.related import History
from synth_eval_spark.values.columns import Column
from synth_eval_spark.values.parsing import column_key
from synth_eval_spark.values.person_ids import PERSON


def one_off_joins(run: Prepared, sample: Ints, distinct_rows: int) -> Iterator[Join[list[Linkage]]]:
    """For a run with a usable holdout. `sample` is of the pool's distinct rows, in the evaluated columns."""
    yield from _of_people(run, sample, distinct_rows)
    for history in run.related.histories:
        yield from _of_their_rows(run, history)


def _may_be_rare(column: Column | None) -> bool:
    return column is None or column.distinct is None or column.distinct >= FEWEST_FOR_A_HOLDOUT


def _declared(keys: list[str], *settings: Settings) -> Iterator[Places]:
    known = {column_key(name) for each in settings for name in each.quasi_identifiers}
    return views.declared(keys, known, {column_key(name) for each in settings for name in each.sensitive})


def _of_people(run: Prepared, values: Ints, distinct_rows: int) -> Iterator[Join[list[Linkage]]]:
    columns, tables = run.profile.columns, run.tables
    # The other columns of a table of people only sum up their rows, which are searched as they are.
    own = run.profile.views.get(OWN_COLUMNS, ()) if run.related.histories else range(len(columns))
    wanted: list[Places] = [(place,) for place in own if _may_be_rare(columns[place])]
    wanted += _declared([column.key for column in columns], run.settings)
    pool, numeric = Pool(tables.real.rows, tables[HOLDOUT].rows), [column.kind == "numeric" for column in columns]
    sample = views.Sample(values, np.arange(values.shape[1]), values.shape[1] / distinct_rows)
    if chosen := views.learn(wanted, pool.people - distinct_rows >= FEWEST_FOR_A_HOLDOUT, numeric, sample):
        searched = [tables.real, tables[HOLDOUT], *tables.candidates, *tables.released]
        yield _search(run, searched, [column.name for column in columns], numeric, chosen, is_clustered=False)


def _of_their_rows(run: Prepared, history: History) -> Iterator[Join[list[Linkage]]]:
    people, part = history.people, history.part
    in_rows = people.layout.in_rows(part)
    columns = list({column_key(each.name): each for each in (*people.layout.own_in_rows(part), *in_rows)}.values())
    keys, numeric = [column_key(each.name) for each in columns], [each.numeric for each in columns]
    places = [keys.index(column_key(each.name)) for each in in_rows]
    wanted: list[Places] = [(place,) for place in places if _may_be_rare(columns[place].source)]
    wanted += (own for own in _declared(keys, run.settings, people.layout.sources[part].settings) if {*own} & {*places})
    ids = [REAL, HOLDOUT, *(table.id for table in (*run.tables.candidates, *run.tables.released))]
    tables = [table for each in ids if (table := people.rows(part, each, columns)) and table.fields]
    pool = [table for table in tables if table.id in (REAL, HOLDOUT)]
    if wanted and len(pool) == 2:
        rows = sum(table.rows for table in pool)
        values, _ = draw_sample(pool, [*keys, PERSON], [*numeric, False], rows, run.settings.seed)
        chosen = views.learn(wanted, False, numeric, views.Sample(values[:-1], values[-1], values.shape[1] / rows))
        yield _search(run, tables, [each.name for each in columns], numeric, chosen, is_clustered=True)


def _search(
    run: Prepared,
    tables: Sequence[Table],
    names: list[str],
    numeric: list[bool],
    chosen: list[views.View],
    is_clustered: bool,
) -> Join[list[Linkage]]:
    keys = list(map(column_key, names))
    held = {table: tuple(place for place, key in enumerate(keys) if table.has(key)) for table in tables}
    held = {table: places for table, places in held.items() if places}
    rows, places = {table.id: table.rows for table in held}, {table.id: own for table, own in held.items()}
    size = run.related.headcounts if is_clustered else rows
    plan = Plan(names, numeric, chosen, rows, places, Pool(size[REAL], size[HOLDOUT]), size, is_clustered)
    sides = [
        Side(table, [*(keys[place] for place in own), *[PERSON] * is_clustered], plan.rare_values(table.id))
        for table, own in held.items()
    ]
    shuffle = Shuffle("rare values", sides, kernel.VALUE, plan.records)
    return Join(shuffle, plan.tallying, lambda found: [plan.linkage(found)])
