"""The driver's part in linking whole rows: what to ask of each pass, and what to make of the answers."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial

import numpy as np

from synth_eval_spark.arrays import Flags, Ints
from synth_eval_spark.engine.partials import SummaryKernel
from synth_eval_spark.engine.shuffle.buckets import Buckets
from synth_eval_spark.families.audit.disguises.reading import Reading
from synth_eval_spark.families.audit.linkage.agreement import Agreement
from synth_eval_spark.families.audit.linkage.fingerprints import MOST, Fingerprints
from synth_eval_spark.families.audit.linkage.kernel import Coded, Fingerprinter, fetch
from synth_eval_spark.families.audit.linkage.linkage import (
    Hits,
    Linkage,
    lookalikes_of,
    most_by_chance,
    weighed,
    with_foreseen,
)
from synth_eval_spark.families.audit.linkage.linking import (
    ALIKE,
    EQUAL,
    FIRST_TABLE,
    HOLDOUT_SIDE,
    LOOKALIKES,
    NO_PAIRS,
    PROBES,
    REAL_SIDE,
    Shortlist,
)
from synth_eval_spark.families.audit.linkage.ranking import Lookalikes, Pairs, Pool
from synth_eval_spark.families.audit.linkage.rarity import Places, Rarity
from synth_eval_spark.model.roles import HOLDOUT, REAL, TableId
from synth_eval_spark.model.summary import Key, Summary
from synth_eval_spark.values.parsing import column_key

_SAMPLED, _LISTED, _CELLS = 32_000, 20_000, 2_000_000
_BESIDE_THE_ATTACKER = 1_600_000  # Fingerprints of the pool.
_LISTED_PER_PROBE = 5


def rows_to_sample(columns: int) -> int:
    return min(_SAMPLED, _CELLS // columns)


def pairs_to_list(columns: int) -> int:
    """For each table. This bounds what the driver holds, and the people who can be counted."""
    return min(_LISTED, _CELLS // columns)


def sources(tables: Iterable[TableId]) -> dict[TableId, int]:
    return {
        table: {REAL: REAL_SIDE, HOLDOUT: HOLDOUT_SIDE}.get(table, n) for n, table in enumerate(tables, FIRST_TABLE)
    }


def as_tables(readings: Mapping[TableId, Sequence[Reading]]) -> dict[TableId, tuple[TableId, Reading]]:
    """Each reading with its candidate, under an id of its own that no user's table can have."""
    return {
        TableId(table.role, f"{table.name}\0{number}"): (table, reading)
        for table, own in readings.items()
        for number, reading in enumerate(own)
    }


@dataclass(frozen=True)
class Plan:
    names: list[str]  # Of the evaluated columns.
    rows: Mapping[TableId, int]  # Of the pool's tables and the synthetic ones.
    places: Mapping[TableId, Places]
    rarity: Rarity
    seed: int
    readings: Mapping[TableId, tuple[TableId, Reading]] = field(default_factory=dict)  # From `as_tables`.

    def reading(self, table: TableId) -> Reading | None:
        return self.readings[table][1] if table in self.readings else None

    def fetcher(self, listed: Summary, table: TableId) -> SummaryKernel:
        return partial(fetch, self.rarity, self.places[table], self.wanted(listed, table), self.reading(table))

    @property
    def listed(self) -> int:
        return pairs_to_list(len(self.names))

    @property
    def probed(self) -> int:
        return min(self.listed // _LISTED_PER_PROBE, self.rows[REAL])

    @cached_property
    def fingerprints(self) -> Fingerprints:
        people = self.rows[REAL] + self.rows.get(HOLDOUT, 0)
        # With a holdout, the attacker looks at much of a middling pool too, and the two share the time.
        most = min(max(_BESIDE_THE_ATTACKER // people, MOST // 2), MOST) if HOLDOUT in self.rows else MOST
        return Fingerprints.choose(
            self.rarity, list(self.places.values()), people, self.listed, self.seed, with_exact=True, most=most
        )

    @property
    def records(self) -> int:
        """Readings are left out. They differ from one try of a mend to the next, and real's buckets must not."""
        return (1 + len(self.fingerprints)) * sum(rows for own, rows in self.rows.items() if own not in self.readings)

    @property
    def kept_from_a_bucket(self) -> int:
        """Twice a bucket's share of the shortlist's hits, if each pair is found by every fingerprint."""
        hits = self.listed * (1 + len(self.fingerprints))
        return min(self.listed, 100 + 2 * hits // Buckets.for_records(self.records).count)

    def fingerprinter(self, table: TableId) -> Fingerprinter:
        probed, places = self.probed / self.rows[REAL] if table == REAL else 0.0, self.places[table]
        source = sources(self.rows)[table]
        return Fingerprinter(self.fingerprints.within(places), source, places, probed, self.seed, self.reading(table))

    def wanted(self, listed: Summary, table: TableId) -> Ints:
        """The digests of its rows that are in a shortlist."""
        lists = [(source, each.pairs) for key in (ALIKE, EQUAL) for source, each in listed.under(key).items()]
        if table in (REAL, HOLDOUT):
            parts = [pairs["person"] for _, pairs in lists]
            parts += [pairs["row"] for source, pairs in lists if source == LOOKALIKES]
        else:
            parts = [pairs["row"] for source, pairs in lists if source == sources(self.rows)[table]]
        return np.unique(np.concatenate([np.empty(0, np.int64), *parts]))

    def linkages(self, listed: Summary, coded: Mapping[TableId, Coded]) -> Iterator[Linkage]:
        """One of rows that are alike, one of those that are equal, and one for each reading."""
        people = coded[REAL] + coded[HOLDOUT] if HOLDOUT in coded else coded[REAL]
        pool = Pool(self.rows[REAL], self.rows.get(HOLDOUT, 0))

        def weigh(key: Key[Shortlist], source: int, rows: Coded, places: Places) -> tuple[Pairs, float, Flags]:
            shortlist = listed.get(key.at(source)) or NO_PAIRS
            (theirs, their_tags), (own, tags) = people.of(shortlist.pairs["person"]), rows.of(shortlist.pairs["row"])
            found = Agreement.of(self.rarity, theirs, own, their_tags == tags, places)
            return weighed(shortlist, found.bits), shortlist.cutoff, found.columns[list(places)]

        whole = self.places[REAL]
        ceiling = most_by_chance(weigh(ALIKE, LOOKALIKES, people, whole)[0], pool)
        exact_probes = weigh(EQUAL, PROBES, people, whole)[0]

        @cache
        def lookalikes(key: Key[Shortlist], places: Places) -> Lookalikes:
            pairs, cutoff, _ = weigh(key, LOOKALIKES, people, places)
            found = lookalikes_of(pairs[(pairs.person != pairs.row) | (pairs.bits <= ceiling)], cutoff)
            return with_foreseen(found, exact_probes, self.probed, pool) if places == whole else found

        def hits(key: Key[Shortlist], table: TableId, source: int) -> Hits:
            places = self.places[table]
            pairs, cutoff, agree = weigh(key, source, coded[table], places)
            names = tuple(self.names[place] for place in places)
            return Hits(
                pairs, cutoff, lookalikes(key, places), self.rows[table], tuple(map(column_key, names)), names, agree
            )

        source = sources(self.rows)
        plain = [table for table, n in source.items() if n >= FIRST_TABLE and table not in self.readings]
        found = {key: {table: hits(key, table, source[table]) for table in plain} for key in (ALIKE, EQUAL)}
        for key, each in found.items():
            yield Linkage(pool, each, weigh(key, PROBES, people, whole)[0], self.probed)
        released = {table: each for table, each in found[ALIKE].items() if table.role == "released"}
        for table, (candidate, reading) in self.readings.items():
            each = {candidate: hits(ALIKE, table, source[table])} | released
            yield Linkage(pool, each, weighed(NO_PAIRS), 0, reading=reading.name)
