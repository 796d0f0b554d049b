"""Link every synthetic row to every person. Only a bounded sample and bounded shortlists reach the driver."""

import logging
from functools import partial

from pyspark.sql import functions as F

from synth_eval_spark.counting.counts import Common
from synth_eval_spark.engine.buckets import BUCKET_SCHEMA, Buckets
from synth_eval_spark.engine.fetching import collect_arrow
from synth_eval_spark.engine.grouping import group_and_join
from synth_eval_spark.engine.partials import PARTIAL_SCHEMA, partials
from synth_eval_spark.engine.table import Table
from synth_eval_spark.engine.transport import merged, run_kernel, stacked, summarise_each, transform
from synth_eval_spark.families.base import Prepared
from synth_eval_spark.families.copies.exposure import kernel, linking
from synth_eval_spark.families.copies.exposure.findings import Exposure
from synth_eval_spark.families.copies.exposure.linkage import Hits, Linkage, weighed
from synth_eval_spark.families.copies.exposure.phrases import phrase_prints
from synth_eval_spark.families.copies.exposure.plan import Plan, pairs_to_list, rows_to_sample, sources
from synth_eval_spark.families.copies.exposure.ranking import Pool
from synth_eval_spark.families.copies.exposure.rarity import Rarity
from synth_eval_spark.model.roles import HOLDOUT, REAL, TableId
from synth_eval_spark.values.columns import Column
from synth_eval_spark.values.generalise import EVERYONE
from synth_eval_spark.values.parsing import column_key

log = logging.getLogger(__name__)


def scan_exposure(run: Prepared, common: Common, limit: float) -> dict[TableId, Exposure]:
    """`limit` is how many exposed people are allowed."""
    tables, seed = run.tables, run.settings.seed
    # A holdout that was set aside may share people with real, who would then seem to be no one's alone.
    pool = [tables.real, *([tables[HOLDOUT]] if common.use_holdout else [])]
    log.info("Linking every synthetic row to %s people", f"{sum(table.rows for table in pool):,}")
    linkages = _link_rows(run, pool, _distinct_rows(common))
    for column in run.profile.texts:
        linkages += _link_phrases(run, [table for table in pool if table.has(column.key)], column)
    released, listed = [table.id for table in tables.released], pairs_to_list(len(run.profile.columns))
    return {table.id: Exposure.of(linkages, table.id, released, limit, listed, seed) for table in tables.candidates}


def _distinct_rows(common: Common) -> int:
    """Of the pool."""
    if common.use_holdout:
        both = common.whole_rows[HOLDOUT, EVERYONE]
        return int(both.count @ (both.real + both.synthetic > 0))
    classes = next(each for (_, subgroup), each in common.whole_rows.items() if subgroup == EVERYONE)
    return int(classes.count @ (classes.real > 0))


def _learn_rarity(pool: list[Table], columns: list[Column], distinct_rows: int, seed: int) -> Rarity:
    numeric, keys = [column.kind == "numeric" for column in columns], [column.key for column in columns]
    draw = partial(kernel.sample, numeric, rows_to_sample(len(columns)) / distinct_rows, seed)
    drawn = stacked(transform(table, keys, draw, kernel.SAMPLE_SCHEMA) for table in pool)
    distinct = drawn.groupBy("digest").agg(F.min("row").alias("row"), F.sum("repeats").alias("repeats"))
    return Rarity.learn(*kernel.unpacked(collect_arrow(distinct)), numeric)


def _link_rows(run: Prepared, pool: list[Table], distinct_rows: int) -> list[Linkage]:
    columns, seed = run.profile.columns, run.settings.seed
    held = {
        table: tuple(place for place, column in enumerate(columns) if table.has(column.key))
        for table in (*pool, *run.tables.candidates, *run.tables.released)
    }
    keys = {table: [columns[place].key for place in places] for table, places in held.items() if places}
    plan = Plan(
        [column.name for column in columns],
        {table.id: table.rows for table in keys},
        {table.id: held[table] for table in keys},
        _learn_rarity(pool, columns, distinct_rows, seed),
        seed,
    )
    prints = (transform(table, keys[table], plan.printer(table.id), BUCKET_SCHEMA) for table in keys)
    shortlist = partial(linking.shortlist_bucket, plan.kept_from_a_bucket, plan.listed)
    (listed,) = merged([group_and_join(prints, plan.records, linking.PRINT, shortlist, PARTIAL_SCHEMA)])
    fetches = {
        table.id: (table, keys[table], partial(kernel.fetch, plan.rarity, held[table], plan.wanted(listed, table.id)))
        for table in keys
    }
    return list(plan.linkages(listed, {table: each[kernel.CODED] for table, each in summarise_each(fetches).items()}))


def _link_phrases(run: Prepared, pool: list[Table], column: Column) -> list[Linkage]:
    searched = {table: [column.key] for table in pool}
    for table in (*run.tables.candidates, *run.tables.released):
        if texts := _could_hold_notes(table, run):
            searched[table] = texts
    if len(searched) == len(pool):
        return []
    others = [each.key for each in run.profile.columns]
    keys = {table: (*texts, *filter(table.has, others)) for table, texts in searched.items()}
    records = sum(table.rows * len(texts) for table, texts in searched.items()) * column.words_per_row
    source, buckets = sources(table.id for table in searched), Buckets.for_records(records)
    prints = (
        transform(table, keys[table], partial(phrase_prints, buckets, source[table.id], len(texts)), BUCKET_SCHEMA)
        for table, texts in searched.items()
    )
    pairs = group_and_join(prints, records, linking.PRINT, linking.every_pair, linking.PAIR_SCHEMA)
    sums = pairs.groupBy("source", "person", "side", "row").agg(F.sum("bits").alias("bits"))
    shortlist = partial(partials, partial(linking.strongest_sums, pairs_to_list(len(others))))
    (listed,) = merged([run_kernel(sums, shortlist, PARTIAL_SCHEMA)])
    lists, rows = listed.under(linking.ALIKE), {table.id: table.rows for table in pool}
    twins = lists.get(linking.TWINS, linking.NO_PAIRS)
    hits = {
        table.id: Hits.of_phrases(
            lists.get(source[table.id], linking.NO_PAIRS), twins, table.rows, keys[table], column.name
        )
        for table in searched
        if table not in pool
    }
    return [Linkage(Pool(rows[REAL], rows.get(HOLDOUT, 0)), hits, weighed(linking.NO_PAIRS), 0, column.name)]


def _could_hold_notes(table: Table, run: Prepared) -> list[str]:
    """Notes may have moved to another column of free text, or to one of a new name."""
    texts, ignored = {each.key for each in run.profile.texts}, set(map(column_key, run.settings.ignore))
    return [
        key
        for key, field in table.fields.items()
        if field.type == "string" and key not in ignored and (key in texts or key not in run.tables.real.fields)
    ]
