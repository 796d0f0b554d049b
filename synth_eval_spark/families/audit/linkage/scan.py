"""Link every synthetic row to every person. Only a bounded sample and bounded shortlists reach the driver."""

import logging
from functools import partial

from pyspark.sql import functions as F

from synth_eval_spark.counting.counts import Common
from synth_eval_spark.engine.partials import PARTIAL_SCHEMA
from synth_eval_spark.engine.shuffle.buckets import BUCKET_SCHEMA
from synth_eval_spark.engine.shuffle.grouping import group_and_join
from synth_eval_spark.engine.table import Table
from synth_eval_spark.engine.transport import merged, stacked, summarise_each, transform
from synth_eval_spark.families.audit.linkage import kernel, linking
from synth_eval_spark.families.audit.linkage.findings import Exposure
from synth_eval_spark.families.audit.linkage.linkage import Linkage
from synth_eval_spark.families.audit.linkage.plan import Plan, pairs_to_list
from synth_eval_spark.families.audit.linkage.rarity import Rarity
from synth_eval_spark.families.audit.linkage.sampling import draw_sample
from synth_eval_spark.families.audit.linkage.summed.scan import summed_linkages
from synth_eval_spark.families.base import Prepared
from synth_eval_spark.model.roles import HOLDOUT, TableId
from synth_eval_spark.people.layout import OWN_COLUMNS
from synth_eval_spark.values.columns import Column
from synth_eval_spark.values.generalise import EVERYONE

log = logging.getLogger(__name__)


def scan_exposure(run: Prepared, common: Common, limit: float) -> dict[TableId, Exposure]:
    """`limit` is how many exposed people are allowed."""
    tables, seed = run.tables, run.settings.seed
    # A holdout that was set aside may share people with real, who would then seem to be no one's alone.
    pool = [tables.real, *([tables[HOLDOUT]] if common.use_holdout else [])]
    log.info("Linking every synthetic row to %s people", f"{sum(table.rows for table in pool):,}")
    # A candidate may copy people and make up their rows, which would then drown out the likeness.
    own = [run.profile.columns[place] for place in run.profile.views.get(OWN_COLUMNS, ())]
    linkages = []
    for columns in (run.profile.columns, *([own] if len(own) > 1 else [])):
        linkages += _link_rows(run, columns, pool, _distinct_rows(run, columns, pool, common))
    linkages += summed_linkages(run, [table.id for table in pool])
    released, listed = [table.id for table in tables.released], pairs_to_list(len(run.profile.columns))
    return {table.id: Exposure.of(linkages, table.id, released, limit, listed, seed) for table in tables.candidates}


def _distinct_rows(run: Prepared, columns: list[Column], pool: list[Table], common: Common) -> int:
    """Of the pool."""
    if run.profile.whole_row:  # Whole histories were counted, and people with different ones can have one summary.
        hashes = (F.xxhash64(*(table.fields[each.key].slot for each in columns)) for table in pool)
        return stacked(table.frame.select(own) for table, own in zip(pool, hashes, strict=True)).distinct().count()
    if common.use_holdout:
        both = common.whole_rows[HOLDOUT, EVERYONE]
        return int(both.count @ (both.real + both.synthetic > 0))
    classes = next(each for (_, subgroup), each in common.whole_rows.items() if subgroup == EVERYONE)
    return int(classes.count @ (classes.real > 0))


def _link_rows(run: Prepared, columns: list[Column], pool: list[Table], distinct_rows: int) -> list[Linkage]:
    seed = run.settings.seed
    held = {
        table: tuple(place for place, column in enumerate(columns) if table.has(column.key))
        for table in (*pool, *run.tables.candidates, *run.tables.released)
    }
    keys = {table: [columns[place].key for place in places] for table, places in held.items() if places}
    every, numeric = [column.key for column in columns], [column.kind == "numeric" for column in columns]
    plan = Plan(
        [column.name for column in columns],
        {table.id: table.rows for table in keys},
        {table.id: held[table] for table in keys},
        Rarity.learn(*draw_sample(pool, every, numeric, distinct_rows, seed), numeric),
        seed,
    )
    fingerprinted = (transform(table, keys[table], plan.fingerprinter(table.id), BUCKET_SCHEMA) for table in keys)
    shortlist = partial(linking.shortlist_bucket, plan.kept_from_a_bucket, plan.listed)
    (listed,) = merged([group_and_join(fingerprinted, plan.records, linking.FINGERPRINT, shortlist, PARTIAL_SCHEMA)])
    fetches = {
        table.id: (table, keys[table], partial(kernel.fetch, plan.rarity, held[table], plan.wanted(listed, table.id)))
        for table in keys
    }
    return list(plan.linkages(listed, {table: each[kernel.CODED] for table, each in summarise_each(fetches).items()}))
