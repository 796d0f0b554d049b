"""How many people a candidate lets an attacker pick out, alone or with earlier releases."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from synth_eval_spark.families.audit.linkage.linkage import Linkage
from synth_eval_spark.families.audit.linkage.power import Planting
from synth_eval_spark.families.audit.linkage.ranking import ALARM, DetectionCurve, Pairs, Pool
from synth_eval_spark.model.roles import TableId

_WORTH_SAYING = 2e-3  # A p-value under this is said, even under a pass.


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

    @classmethod
    def of(cls, linkage: Linkage, tables: tuple[TableId, ...], curve: DetectionCurve) -> "Finding":
        alarm = curve.best_depth(ALARM)
        depth = curve.best_depth(_WORTH_SAYING) if alarm is None else alarm
        if depth is None:
            return cls(linkage, tables, curve, None, False, 0, 0, int(np.ceil(curve.not_ruled_out())))
        (low,), (high,) = curve.bounds(np.array([depth]))
        people = round(curve.found[depth] - curve.by_chance[depth])
        cutoff = max(linkage.hits[table].cutoff for table in tables if table in linkage.hits)
        if np.isfinite(cutoff) and 2 * depth > len(curve.found):  # The shortlist is full of them, so there may be more.
            high = linkage.pool.people
        low = 0 if alarm is None else max(int(low), 1)
        return cls(linkage, tables, curve, depth, alarm is not None, people, low, max(int(np.ceil(high)), people))

    @property
    def least_bits(self) -> float:
        """Of the pairs that are suspect."""
        depth = self.curve.widest_depth(ALARM if self.is_alarm else _WORTH_SAYING)
        return np.inf if depth is None else float(self.curve.ranking.bits[depth])


def _findings(linkages: Sequence[Linkage], tables: tuple[TableId, ...], seed: int) -> Iterator[Finding]:
    for linkage in linkages:
        if hits := [linkage.hits[table] for table in tables if table in linkage.hits]:
            ranking = Pairs.together([each.pairs for each in hits]).ranked(seed)
            for curve in linkage.pool.curves(ranking, [(each.rows, each.lookalikes) for each in hits]):
                yield Finding.of(linkage, tables, curve)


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
        alone = list(_findings(linkages, (table,), seed))
        together = list(_findings(linkages, (table, *released), seed)) if released else []
        has_leak = any(each.is_alarm and not each.linkage.text for each in alone)
        plantings = (Planting.into(each, each.hits[table], has_leak, limit, seed) for each in linkages if each.probed)
        smallest = min(filter(None, (each.smallest_seen(most) for each in plantings)), default=None)
        return cls(alone, together, list(_findings(linkages, tuple(released), seed)), smallest)

    @property
    def pool(self) -> Pool:
        return self.alone[0].linkage.pool

    @property
    def findings(self) -> list[Finding]:
        return self.alone + self.together + self.earlier
