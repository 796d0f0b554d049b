"""The exposure kernels on pandas tables. Spark's part, which is to bring equal things together, is played by a sort."""

from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from synth_eval_spark.engine.shuffle.buckets import Buckets, reduce_buckets, runs_in
from synth_eval_spark.engine.shuffle.dealing import Dealer, deal
from synth_eval_spark.families.audit.linkage import kernel
from synth_eval_spark.families.audit.linkage.findings import Exposure
from synth_eval_spark.families.audit.linkage.linking import FINGERPRINT, rarest_pairs
from synth_eval_spark.families.audit.linkage.plan import Plan, as_tables, rows_to_sample
from synth_eval_spark.families.audit.linkage.rarity import Rarity
from synth_eval_spark.families.audit.samples.kernel import FOR_RARITY, draw, for_rarity
from synth_eval_spark.model.roles import HOLDOUT, REAL, TableId
from synth_eval_spark.model.summary import Summary
from synth_eval_spark.values.canonical import Conventions
from synth_eval_spark.values.decoding import Batch, read_column


def as_an_engine_gives_it(column):
    array = pa.array(column.to_numpy(), from_pandas=True)
    return array.cast(pa.timestamp("us")) if pa.types.is_timestamp(array.type) else array


def batches(table, rows=60_000):
    for start in range(0, len(table), rows):
        part = table[start : start + rows]
        columns = [read_column(as_an_engine_gives_it(part[name]), Conventions()) for name in part]
        yield Batch(columns, np.ones(len(part), np.int64))


def summed(partials):
    states = {}
    for key, state in partials:
        states[key] = states[key] + state if key in states else state
    return Summary(states)


def joined(sides, layout, records, reducer):
    """Each side is a kernel that makes records, and its batches."""
    dealt = [
        rows
        for kernel, own in sides
        for rows in deal([Dealer(tuple(range(len(own[0].columns))), kernel, Buckets.for_records(records))], own)
    ]
    shuffled = pa.Table.from_batches(dealt).sort_by("bucket").to_batches(1000)
    return summed(reduce_buckets(reducer, layout, runs_in(shuffled)))


def sampled(pool, numeric, share, seed):
    summary = Summary()
    summary.add(draw({FOR_RARITY: share}, [], seed, batches(pool)))
    return for_rarity([summary], numeric)


def rarity_of(pool, seed=0):
    numeric = [pd.api.types.is_numeric_dtype(pool[name]) and pool[name].nunique() > 10 for name in pool]
    share = rows_to_sample(len(numeric)) / len(pool.drop_duplicates())
    return Rarity.learn(*sampled(pool, numeric, share, seed), numeric, people=len(pool))


def link(real, holdout, others, seed=0, batch_rows=60_000, readings=None):
    tables = {REAL: real, **({} if holdout is None else {HOLDOUT: holdout})}
    rarity, names = rarity_of(pd.concat(tables.values()), seed), list(real)
    read = as_tables(readings or {})
    tables |= others | {table: others[candidate] for table, (candidate, _) in read.items()}
    places = {table: tuple(map(names.index, frame)) for table, frame in tables.items()}
    plan = Plan(names, {table: len(frame) for table, frame in tables.items()}, places, rarity, seed, read)
    sides = [(plan.fingerprinter(table), list(batches(frame, batch_rows))) for table, frame in tables.items()]
    listed = joined(sides, FINGERPRINT, plan.records, partial(rarest_pairs, plan.kept_from_a_bucket, plan.listed))
    coded = {
        table: summed(plan.fetcher(listed, table)(batches(frame)))[kernel.CODED] for table, frame in tables.items()
    }
    return plan, list(plan.linkages(listed, coded))


def exposures(real, holdout, candidates, released=(), seed=0, limit=0, readings=None):
    earlier = {TableId("released", str(number)): table for number, table in enumerate(released)}
    own = {TableId("synthetic", name): table for name, table in candidates.items()}
    readings = {TableId("synthetic", name): each for name, each in (readings or {}).items()}
    plan, linkages = link(real, holdout, own | earlier, seed, readings=readings)
    return {table.name: Exposure.of(linkages, table, list(earlier), limit, plan.listed, seed) for table in own}
