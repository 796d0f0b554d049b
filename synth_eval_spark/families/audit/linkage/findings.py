"""How many people a candidate lets an attacker pick out, alone or with earlier releases."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from synth_eval_spark.arrays import Ints, digest, run_starts
from synth_eval_spark.families.audit.linkage.linkage import Hits, Linkage
from synth_eval_spark.families.audit.linkage.power import Planting
from synth_eval_spark.families.audit.linkage.ranking import (
    ALARM,
    FEWEST_FOR_A_HOLDOUT,
    SAMPLED,
    DetectionCurve,
    Pairs,
    Pool,
)
from synth_eval_spark.model.roles import TableId

_WORTH_SAYING = 2e-3  # A p-value under this is said, even under a pass.
RankedBy = Literal["best pair", "sum", "one group"]  # A sum is over tables, and a group is one of `Hits.groups`.


@dataclass(frozen=True)
class Finding:
    """One curve, at the depth where most people stand out."""

    linkage: Linkage
    tables: tuple[TableId, ...]
    curve: DetectionCurve
    depth: int | None  # None if no one does.
    is_alarm: bool
    people: int  # Beyond chance.
    low: int
    high: int
    tries: int = 1  # It is one of so many curves, which share one curve's false alarms.
    ranked_by: RankedBy = "best pair"

    @classmethod
    def of(
        cls,
        linkage: Linkage,
        tables: tuple[TableId, ...],
        curve: DetectionCurve,
        tries: int = 1,
        ranked_by: RankedBy = "best pair",
    ) -> "Finding":
        alarm = curve.best_depth(ALARM / tries)
        depth = curve.best_depth(_WORTH_SAYING / tries) if alarm is None else alarm
        if depth is None:
            return cls(linkage, tables, curve, None, False, 0, 0, int(np.ceil(curve.not_ruled_out())))
        (low,), (high,) = curve.bounds(np.array([depth]))
        people = round(curve.found[depth] - curve.by_chance[depth])
        cutoff = max(linkage.hits[table].cutoff for table in tables if table in linkage.hits)
        is_full = np.isfinite(cutoff) and 2 * depth > len(curve.found)
        if is_full or (curve.ranking.shortlisted[: depth + 1] == SAMPLED).any():  # There may be more than were listed.
            high = linkage.pool.people
        low, high = 0 if alarm is None else max(int(low), 1), max(int(np.ceil(high)), people)
        return cls(linkage, tables, curve, depth, alarm is not None, people, low, high, tries, ranked_by)

    def suspects(self, table: TableId) -> Ints:
        """The places of those of one table's pairs that stand out, the strongest first."""
        return self.down_to(self.curve.widest_depth((ALARM if self.is_alarm else _WORTH_SAYING) / self.tries), table)

    def down_to(self, depth: int | None, table: TableId) -> Ints:
        if depth is None or table not in self.tables or table not in self.linkage.hits:
            return np.arange(0)
        pairs, top_pairs = self.linkage.hits[table].pairs, self.curve.ranking[: depth + 1]
        order = np.argsort(-pairs.bits, kind="stable")
        pairs = pairs[order]
        if self.ranked_by == "best pair":
            return order[(pairs.bits >= top_pairs.bits[-1]) & np.isin(pairs.person, top_pairs.person)]
        if self.ranked_by == "one group":
            return order[np.isin(digest([pairs.person, pairs.row], 0), digest([top_pairs.person, top_pairs.row], 0))]
        best = np.sort(np.unique(pairs.person, return_index=True)[1])
        return order[best[np.isin(pairs.person[best], top_pairs.person)]]


def _findings(linkages: Sequence[Linkage], tables: tuple[TableId, ...], seed: int) -> Iterator[Finding]:
    linkages = [each for each in linkages if any(table in each.hits for table in tables)]
    readings = sum(bool(each.reading) for each in linkages)
    for linkage in linkages:
        hits, pool = [linkage.hits[table] for table in tables if table in linkage.hits], linkage.pool
        pairs, tries = Pairs.together([each.pairs for each in hits]), readings if linkage.reading else 1
        if linkage.has_lookalikes:
            curves = list(pool.curves(pairs.ranked(seed), [(each.rows, each.lookalikes) for each in hits]))
        else:
            curves = [pool.against_the_holdout(pairs.ranked(seed))]
        yield from (Finding.of(linkage, tables, curve, tries) for curve in curves)
        if len(hits) > 1 and pool.holdout:
            summed = pool.against_the_holdout(pool.added_up([each.pairs for each in hits], seed))
            yield Finding.of(linkage, tables, summed, tries, "sum")
        groups = _groups(hits)
        for curve in (pool.against_the_holdout(pairs[own].ranked(seed)) for own in groups):
            if curve.best_depth(_WORTH_SAYING / len(groups)) is not None:
                yield Finding.of(linkage, tables, curve, len(groups), "one group")


def _groups(hits: list[Hits]) -> list[Ints]:
    """The places of each group's pairs, among all the tables'. One too small to raise the alarm is not tried."""
    groups = []
    for labels in map(np.concatenate, zip(*(each.groups for each in hits), strict=True)):
        order = np.argsort(labels, kind="stable")
        groups += np.split(order, run_starts(labels[order])[1:])
    return [each for each in groups if len(each) >= FEWEST_FOR_A_HOLDOUT]


def strongest(findings: Sequence[Finding]) -> Finding:
    """The one that is sure of the most people. Of equals, the first."""
    return max(findings, key=lambda each: (each.low, each.people))


@dataclass(frozen=True)
class Exposure:
    """All that was found of one candidate."""

    alone: list[Finding]
    together: list[Finding]  # With the earlier releases, if there are any.
    earlier: list[Finding]  # Those, without the candidate.
    smallest_seen: int | None

    @classmethod
    def of(
        cls,
        linkages: Sequence[Linkage],
        table: TableId,
        released: Sequence[TableId],
        limit: float,
        most: int,
        seed: int,
    ) -> "Exposure":
        """`limit` is how many exposed people are allowed, and `most` the length of a shortlist."""
        linkages = [each for each in linkages if table in each.hits or not each.reading]
        alone = list(_findings(linkages, (table,), seed))
        together = list(_findings(linkages, (table, *released), seed)) if released else []
        has_leak = any(each.is_alarm and each.linkage.has_lookalikes and not each.linkage.text for each in alone)
        plantings = (Planting.into(each, each.hits[table], has_leak, limit, seed) for each in linkages if each.probed)
        smallest = min(filter(None, (each.smallest_seen(most) for each in plantings)), default=None)
        earlier = _findings([each for each in linkages if not each.reading], tuple(released), seed)
        return cls(alone, together, list(earlier), smallest)

    @property
    def pool(self) -> Pool:
        return self.alone[0].linkage.pool

    @property
    def findings(self) -> list[Finding]:
        return self.alone + self.together + self.earlier
