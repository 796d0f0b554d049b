"""The driver's part in the search for one-offs: what to ask of the shuffle, and how much each hit says."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from math import ceil

import numpy as np

from synth_eval_spark.arrays import Floats, Ints
from synth_eval_spark.engine.shuffle.buckets import Buckets
from synth_eval_spark.families.audit.linkage.linkage import NO_LOOKALIKES, Hits, Linkage
from synth_eval_spark.families.audit.linkage.linking import A_FEW, FIRST_TABLE, REAL_SIDE
from synth_eval_spark.families.audit.linkage.plan import sources
from synth_eval_spark.families.audit.linkage.ranking import SAMPLED, Pairs, Pool
from synth_eval_spark.families.audit.linkage.rarity import Places
from synth_eval_spark.families.audit.one_offs.kernel import HELD, HIT, KINDS, SHARED, TALLY, RareValues, Tally, Tallying
from synth_eval_spark.families.audit.one_offs.views import View
from synth_eval_spark.model.roles import TableId
from synth_eval_spark.model.summary import Summary
from synth_eval_spark.values.parsing import column_key
from synth_eval_spark.values.person_ids import PERSON

_LISTED, _FEWEST_FOR_A_STRATUM, _MOST_FOR_A_STRATUM = 100_000, 300, 20_000
_NEXT_TO_NONE = 0.01  # A whole one would put the small regions at the ends of a range last, where they belong first.


@dataclass(frozen=True)
class Plan:
    names: list[str]  # Of the columns.
    numeric: list[bool]
    views: list[View]
    rows: Mapping[TableId, int]  # Of the pool's tables and the synthetic ones.
    places: Mapping[TableId, Places]
    pool: Pool
    headcounts: Mapping[TableId, int]
    is_clustered: bool  # A person may have many rows.

    @property
    def records(self) -> int:
        return len(self.views) * sum(self.rows.values())

    @cached_property
    def view_of_region(self) -> Ints:
        return np.repeat(np.arange(len(self.views)), [view.regions for view in self.views])

    def rare_values(self, table: TableId) -> RareValues:
        source = sources(self.rows)[table]
        return RareValues(tuple(self.views), self.numeric, source, self.places[table], self.is_clustered)

    @property
    def tallying(self) -> Tallying:
        most = min(max(_LISTED // len(self.view_of_region), _FEWEST_FOR_A_STRATUM), _MOST_FOR_A_STRATUM)
        keep = min(most, 5 + ceil(2 * most / Buckets.for_records(self.records).count))
        only_shared = np.array([view.only_shared for view in self.views])[self.view_of_region]
        return Tallying(only_shared, self.is_clustered, keep, most)

    def linkage(self, found: Summary) -> Linkage:
        regions = len(self.view_of_region)
        held = np.zeros((regions, A_FEW), np.int64) if found.get(HELD) is None else found[HELD]
        nothing = Tally(np.zeros(regions * len(KINDS), np.int64), np.empty(0, HIT), 0)
        hits = {
            table: self._hits(table, held, found.get(TALLY.at(source)) or nothing)
            for table, source in sources(self.rows).items()
            if source >= FIRST_TABLE
        }
        return Linkage.needing_a_holdout(self.pool, hits)

    def _hits(self, table: TableId, held: Ints, tally: Tally) -> Hits:
        listed, strata = tally.listed, tally.listed["stratum"].astype(np.int64)
        bits = -np.log2(by_chance(held, tally.counts, self.pool.odds(self.headcounts[table])))[strata]
        is_whole = np.bincount(strata, minlength=len(tally.counts)) == tally.counts
        shortlisted = np.where(is_whole[strata], bits, SAMPLED)
        pairs = Pairs(listed["person"].copy(), listed["row"].copy(), listed["side"] == REAL_SIDE, bits, shortlisted)
        keys = (PERSON,) if self.is_clustered else tuple(column_key(self.names[place]) for place in self.places[table])
        views = tuple(tuple(self.names[place] for place in view.places) for view in self.views)
        groups = self.view_of_region[strata // len(KINDS)], strata
        no_columns = np.zeros((0, len(pairs)), bool)
        return Hits(pairs, -np.inf, NO_LOOKALIKES, self.headcounts[table], keys, (), no_columns, views, groups)


def by_chance(held: Ints, hits: Ints, odds: float) -> Floats:
    """For each stratum, how often chance hits a value. It only orders the strata, and never looks at anyone's side.

    That is no more often than this table did. Nor, unless it favours some values, than fresh people would, which
    follows from how many values two people share (Good and Turing).
    """
    alone, by_kind = held[:, :1] + 1, hits.reshape(len(held), len(KINDS)) + 1
    chance = np.minimum(by_kind, odds * (held[:, 1:2] + _NEXT_TO_NONE)) / alone
    chance[:, SHARED] = by_kind[:, SHARED] / (held[:, 1:].sum(axis=1) + 1)
    return np.asarray(chance.ravel())
