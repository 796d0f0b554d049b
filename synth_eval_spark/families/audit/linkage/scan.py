"""Link every synthetic row to every person. Only a bounded sample and bounded shortlists reach the driver."""

import logging
from collections.abc import Mapping, Sequence
from functools import partial

from synth_eval_spark.arrays import Ints
from synth_eval_spark.counting.counts import Common
from synth_eval_spark.engine.shuffle.joins import Join, Shuffle, Side, joined
from synth_eval_spark.engine.table import Table
from synth_eval_spark.engine.transport import summarise_each
from synth_eval_spark.families.audit.disguises.reading import Reading
from synth_eval_spark.families.audit.linkage import kernel, linking
from synth_eval_spark.families.audit.linkage.findings import Exposure
from synth_eval_spark.families.audit.linkage.linkage import Linkage
from synth_eval_spark.families.audit.linkage.plan import Plan, as_tables, pairs_to_list
from synth_eval_spark.families.audit.linkage.rarity import Rarity
from synth_eval_spark.families.audit.linkage.summed.scan import summed_linkages
from synth_eval_spark.families.audit.one_offs.scan import one_off_joins
from synth_eval_spark.families.audit.samples.scan import Samples, distinct_rows, draw_sample
from synth_eval_spark.families.base import Prepared
from synth_eval_spark.model.roles import TableId
from synth_eval_spark.model.summary import Summary
from synth_eval_spark.people.layout import OWN_COLUMNS
from synth_eval_spark.values.columns import Column

log = logging.getLogger(__name__)
Readings = Mapping[TableId, Sequence[Reading]]


def scan_exposure(
    run: Prepared, common: Common, limit: float, samples: Samples, readings: Readings
) -> dict[TableId, Exposure]:
    """`limit` is how many exposed people are allowed. Each reading is linked as a further table of its candidate."""
    tables, seed, pool = run.tables, run.settings.seed, samples.pool
    log.info("Linking every synthetic row to %s people", f"{sum(table.rows for table in pool):,}")
    sample = samples.for_rarity([column.kind == "numeric" for column in run.profile.columns])
    of_rows = [_rows_join(run, run.profile.columns, pool, sample, readings)]
    # A candidate may copy people and make up their rows, which would then drown out the likeness.
    if len(own := [run.profile.columns[place] for place in run.profile.views.get(OWN_COLUMNS, ())]) > 1:
        of_rows.append(_rows_join(run, own, pool, _sample(run, own, pool, common), {}))
    one_offs = one_off_joins(run, sample[0], samples.distinct_rows) if common.use_holdout else ()
    found = joined(*of_rows, *one_offs)
    found.insert(len(of_rows), list(summed_linkages(run, [table.id for table in pool])))
    linkages = [each for own in found for each in own]
    released, listed = [table.id for table in tables.released], pairs_to_list(len(run.profile.columns))
    return {table.id: Exposure.of(linkages, table.id, released, limit, listed, seed) for table in tables.candidates}


def _sample(run: Prepared, columns: list[Column], pool: list[Table], common: Common) -> tuple[Ints, Ints]:
    keys, numeric = [column.key for column in columns], [column.kind == "numeric" for column in columns]
    return draw_sample(pool, keys, numeric, distinct_rows(run, columns, pool, common), run.settings.seed)


def _rows_join(
    run: Prepared, columns: list[Column], pool: list[Table], sample: tuple[Ints, Ints], readings: Readings
) -> Join[list[Linkage]]:
    read = as_tables(readings)
    tables = {table.id: table for table in (*pool, *run.tables.candidates, *run.tables.released)}
    tables |= {table: tables[candidate] for table, (candidate, _) in read.items()}
    held = {
        name: tuple(place for place, column in enumerate(columns) if table.has(column.key))
        for name, table in tables.items()
    }
    keys = {name: [columns[place].key for place in places] for name, places in held.items() if places}
    numeric = [column.kind == "numeric" for column in columns]
    plan = Plan(
        [column.name for column in columns],
        {name: tables[name].rows for name in keys},
        {name: held[name] for name in keys},
        Rarity.learn(*sample, numeric, people=sum(table.rows for table in pool)),
        run.settings.seed,
        read,
    )

    def linkages(listed: Summary) -> list[Linkage]:
        fetched = summarise_each({name: (tables[name], keys[name], plan.fetcher(listed, name)) for name in keys})
        return list(plan.linkages(listed, {name: each[kernel.CODED] for name, each in fetched.items()}))

    sides = [Side(tables[name], keys[name], plan.fingerprinter(name)) for name in keys]
    shortlist = partial(linking.rarest_pairs, plan.kept_from_a_bucket, plan.listed)
    return Join(Shuffle("fingerprints", sides, linking.FINGERPRINT, plan.records), shortlist, linkages)
