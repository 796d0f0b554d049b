"""Add up each pair's hits in Spark. Only bounded shortlists of the strongest pairs reach the driver."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from pyspark.sql import functions as F

from synth_eval_spark.arrays import Floats
from synth_eval_spark.engine.partials import PARTIAL_SCHEMA, partials
from synth_eval_spark.engine.running import run_kernel
from synth_eval_spark.engine.shuffle.joins import Shuffle, Side, joined_rows
from synth_eval_spark.engine.shuffle.merging import merged
from synth_eval_spark.engine.table import Table
from synth_eval_spark.families.audit.linkage import linking
from synth_eval_spark.families.audit.linkage.fingerprints import Fingerprints
from synth_eval_spark.families.audit.linkage.linkage import Hits, Linkage, weighed
from synth_eval_spark.families.audit.linkage.plan import pairs_to_list, sources
from synth_eval_spark.families.audit.linkage.ranking import Pool
from synth_eval_spark.families.audit.linkage.rarity import Rarity
from synth_eval_spark.families.audit.linkage.summed.kernel import RowFingerprinter
from synth_eval_spark.families.audit.linkage.summed.phrases import phrase_fingerprints
from synth_eval_spark.families.audit.samples.scan import draw_sample
from synth_eval_spark.families.base import Prepared
from synth_eval_spark.model.roles import HOLDOUT, REAL, TableId
from synth_eval_spark.people.related import Given, History
from synth_eval_spark.values.columns import Column
from synth_eval_spark.values.parsing import column_key
from synth_eval_spark.values.person_ids import PERSON

# Lookalikes count as controls even if they are 3 bits less alike. This makes that half the sum of a person's hits.
_BITS_FOR_A_DOUBLING = 3


@dataclass(frozen=True)
class _Summing:
    run: Prepared
    pool: list[TableId]

    def linkages(
        self,
        sides: list[Side],
        records: float,
        keys: dict[TableId, tuple[str, ...]],
        compared: str,
        bits: Callable[[Floats], Floats],
        is_clustered: bool,
        text: str | None = None,
    ) -> Iterator[Linkage]:
        """`keys` has, for each table that gave fingerprints, the columns that stand for a row.

        With a holdout, text gives a second linkage, by the phrases that a few rows share.
        """
        with_shared = bool(text) and HOLDOUT in keys
        size = self.run.related.headcounts  # Orphans can be linked too, so the people whom they name count.
        reducer = partial(linking.every_pair, is_clustered, with_shared)
        shuffle = Shuffle(f"pairs by {compared}", sides, linking.FINGERPRINT, records)
        pairs = joined_rows(shuffle, reducer, linking.PAIR_SCHEMA)
        sums = pairs.groupBy("source", "person", "side", "row").agg(F.sum("bits").alias("bits"))
        shortlist = partial(partials, partial(linking.strongest_sums, pairs_to_list(len(self.run.profile.columns))))
        (listed,) = merged([run_kernel(sums, shortlist, PARTIAL_SCHEMA)])
        lists = listed.under(linking.ALIKE)
        synthetic = {table: source for table, source in sources(keys).items() if table not in self.pool}

        def hits(table: TableId, source: int, lookalikes: linking.Shortlist) -> Hits:
            own = lists.get(source, linking.NO_PAIRS)
            return Hits.of_sums(own, lookalikes, size[table], keys[table], compared, bits)

        pool = Pool(size[REAL], size[HOLDOUT] if HOLDOUT in keys else 0)
        alike = lists.get(linking.LOOKALIKES, linking.NO_PAIRS)
        alone = {table: hits(table, source, alike) for table, source in synthetic.items()}
        yield Linkage(pool, alone, weighed(linking.NO_PAIRS), 0, text)
        if with_shared:
            shared = {table: hits(table, linking.shared(n), linking.NO_PAIRS) for table, n in synthetic.items()}
            yield Linkage.needing_a_holdout(pool, shared, text)


def summed_linkages(run: Prepared, pool: list[TableId]) -> Iterator[Linkage]:
    summing = _Summing(run, pool)
    for history in run.related.histories:
        yield from _link_histories(summing, history)
    for given in run.related.given:
        yield from _link_texts(summing, given)


def _link_histories(summing: _Summing, history: History) -> Iterator[Linkage]:
    people, part = history.people, history.part
    columns, layouts, unrounded = people.layout.for_linking(part)
    keys, seed = [column_key(each.name) for each in columns], summing.run.settings.seed
    others = [table.id for table in (*summing.run.tables.candidates, *summing.run.tables.released)]
    tables = [
        table for each in (*summing.pool, *others) if (table := people.rows(part, each, columns)) and table.fields
    ]
    if not people.layout.in_rows(part):
        return
    pool, numeric = tables[: len(summing.pool)], [each.numeric for each in columns]
    rows = sum(table.rows for table in pool)
    sample, repeats = draw_sample(pool, [*keys, PERSON], [*numeric, False], rows, seed)
    rarity = Rarity.learn(sample[:-1], repeats, numeric, repeats.sum() / len(np.unique(sample[-1])))
    fingerprints = Fingerprints.choose(rarity, layouts, rows, pairs_to_list(1), seed, 1 / len(set(layouts)))
    records = (1 + len(fingerprints.each)) * sum(table.rows for table in tables)
    source = sources(table.id for table in tables)

    def side(table: Table) -> Side:
        places = tuple(place for place, key in enumerate(keys) if key in table.fields)
        exact = tuple(each for each in unrounded if set(each) <= set(places))
        fingerprinter = RowFingerprinter(fingerprints.within(places), source[table.id], places, exact)
        return Side(table, [*(keys[place] for place in places), PERSON], fingerprinter)

    title, ids = people.layout.sources[part].title, {table.id: (PERSON,) for table in tables}
    yield from summing.linkages(list(map(side, tables)), records, dict(ids), title, _bits_of_a_sum, is_clustered=True)


def _bits_of_a_sum(sums: Floats) -> Floats:
    return _BITS_FOR_A_DOUBLING * np.log2(sums)


def _link_texts(summing: _Summing, given: Given) -> Iterator[Linkage]:
    tables = given.tables
    synthetic = (*tables.candidates, *tables.released)
    offered = {table: texts for table in synthetic if (texts := _could_hold_notes(table, given))}
    for column in given.profile.texts if offered else ():
        pool = {tables[table]: [column.key] for table in summing.pool if tables[table].has(column.key)}
        yield from _link_phrases(summing, given, column, pool | offered)


def _link_phrases(
    summing: _Summing, given: Given, column: Column, searched: dict[Table, list[str]]
) -> Iterator[Linkage]:
    owners = given.owners
    others = [*owners.keys, *(each.key for each in given.profile.columns)]
    keys = {table: (*texts, *filter(table.has, others)) for table, texts in searched.items()}
    records = sum(table.rows * len(texts) for table, texts in searched.items()) * column.words_per_row
    source = sources(table.id for table in searched)
    sides = [
        Side(table, keys[table], partial(phrase_fingerprints, source[table.id], len(texts), owners))
        for table, texts in searched.items()
    ]
    identity = {table.id: owners.identified_by(own) for table, own in keys.items()}
    return summing.linkages(sides, records, identity, column.name, np.copy, owners.is_clustered, column.name)


def _could_hold_notes(table: Table, given: Given) -> list[str]:
    """Notes may have moved to another column of free text, or to one of a new name."""
    texts, ignored = {each.key for each in given.profile.texts}, set(map(column_key, given.settings.ignore))
    return [
        key
        for key, field in table.fields.items()
        if field.type == "string" and key not in ignored and (key in texts or key not in given.tables.real.fields)
    ]
