"""How small a leak a run could see: plant exact copies in a ranking, and count how many it takes to raise the alarm.

A sample of real rows, the *probes*, goes through the same steps as if they were copies. Random sets of them are then
added to the candidate's ranking, and the test is run again.
"""

from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from synth_eval_spark.families.audit.linkage.linkage import Hits, Linkage
from synth_eval_spark.families.audit.linkage.ranking import ALARM, Pairs, Pool

_DRAWS = 60
_MOST_MISSES = 3  # Fewer than the one in ten that is promised, since a few draws only estimate the rate.
_PRECISION = 1.04
_FEWEST = 4
# The copies are planted among one candidate's chance hits, which may help them. Another may need this many times more.
_MARGIN = 1.3


@dataclass(frozen=True)
class Planting:
    pool: Pool
    ranking: Pairs  # Without a leak.
    hits: Hits  # The candidate's.
    probes: Pairs  # Those that would make the shortlist.
    share: float  # Of real's people, those whose copy would.
    limit: float
    seed: int

    @classmethod
    def into(cls, linkage: Linkage, hits: Hits, has_leak: bool, limit: float, seed: int) -> "Planting":
        pool = linkage.pool
        ranking = _by_chance(pool, hits, seed) if has_leak else hits.pairs.ranked(seed)
        probes = linkage.probes[linkage.probes.shortlisted > (hits.lookalikes.cutoff if has_leak else hits.cutoff)]
        return cls(pool, ranking, hits, probes, min(len(probes) / linkage.probed, 1), limit, seed)

    def smallest_seen(self, most_listed: int) -> int | None:
        """None if not even a table of nothing but copies would be seen, or only by more hits than are listed."""
        most = int(min(self.pool.real, self.hits.rows, most_listed / self.share)) if self.share else 0
        missed, seen = _FEWEST, 2 * _FEWEST
        while not self._is_seen(seen := min(seen, most)):
            if seen == most:
                return None
            missed, seen = seen, 2 * seen
        while seen > missed * _PRECISION + 1:
            middle = (missed + seen) // 2
            missed, seen = (missed, middle) if self._is_seen(middle) else (middle, seen)
        return min(ceil(seen * _MARGIN), most)

    def _is_seen(self, copied: int) -> bool:
        rng, misses = np.random.default_rng(self.seed), 0
        for found in rng.binomial(copied, self.share, _DRAWS).tolist():
            misses += not (found and self._raises_alarm(self.probes[rng.integers(0, len(self.probes), found)]))
            if misses > _MOST_MISSES:
                return False
        return True

    def _raises_alarm(self, new_pairs: Pairs) -> bool:
        # Further down than this, too few of the people are planted ones for them to stand out.
        top_pairs = self.ranking[: 2 * len(new_pairs) + 100]
        # A person who is planted must not count again where chance had found them.
        mixed = Pairs.together([top_pairs[~np.isin(top_pairs.person, new_pairs.person)], new_pairs])
        ranking = mixed[np.argsort(-mixed.bits, kind="stable")[: 2 * len(new_pairs) + 100]]
        curves = self.pool.curves(ranking, [(self.hits.rows, self.hits.lookalikes)])
        depths = ((curve, curve.best_depth(ALARM)) for curve in curves)
        return any(depth is not None and curve.bounds(np.array([depth]))[0][0] > self.limit for curve, depth in depths)


def _by_chance(pool: Pool, hits: Hits, seed: int) -> Pairs:
    """A leak fills the top of its own ranking. The lookalikes show what a table of its size would give without one."""
    rng, lookalikes = np.random.default_rng(seed), hits.lookalikes.pairs[::-1]
    drawn = lookalikes[np.repeat(np.arange(len(lookalikes)), rng.poisson(pool.odds(hits.rows), len(lookalikes)))]
    return replace(drawn, is_real=rng.random(len(drawn)) < pool.real / pool.people)
