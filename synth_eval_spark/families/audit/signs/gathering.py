"""The passes that the signs need, and the signs that follow from them. It is told how to look at each table."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from typing import NamedTuple

from synth_eval_spark.families.audit.signs.coding import Coder, Rows
from synth_eval_spark.families.audit.signs.evidence import Cells, Signs, closeness, matches
from synth_eval_spark.families.audit.signs.following import subsets_to_follow
from synth_eval_spark.families.audit.signs.kernel import Matcher, Nearest, Seen, Tallies
from synth_eval_spark.families.audit.signs.subsets import Chooser, Places, Subset
from synth_eval_spark.families.audit.signs.surprise import Surprise
from synth_eval_spark.threads import concurrently

Look = Callable[[Matcher], Seen]  # One pass over one table.


class Pool(NamedTuple):
    """Real and the holdout, and what is known of their columns."""

    looks: Sequence[Look]
    people: int
    known: Places = ()  # The quasi-identifiers.
    secrets: Places = ()
    groups: Sequence[Places] = ()  # Columns that a copy is likely to keep together.


@dataclass(frozen=True)
class Gathered:
    """Signs take far more memory than counts, so they are made for one table at a time."""

    cells: list[Cells]
    nearest: Nearest  # Among the pool.
    seen: Mapping[Hashable, Seen]
    followed: Mapping[Hashable, tuple[list[Cells], Tallies]]

    def signs(self, table: Hashable) -> Signs:
        """Those that every table has."""
        return matches(self.cells, self.seen[table].tallies) | closeness(self.nearest, self.seen[table].nearest)

    def own_signs(self, table: Hashable) -> Signs:
        """From the subsets that were followed for this table alone."""
        return matches(*self.followed[table]) if table in self.followed else Signs({})


def gather(targets: Rows, pool: Pool, looks: Mapping[Hashable, Look], seed: int) -> Gathered:
    coder = Coder.learn(targets)
    surprise = Surprise.of(targets, coded := coder(targets))
    subsets = Chooser(coder, surprise, pool.people, seed).choose(pool.known, pool.secrets, pool.groups)
    passes = _Passes(Matcher(coder, coded, surprise.exact, subsets), surprise, pool, looks)
    cells, nearest, seen = passes.run(subsets, dict.fromkeys(looks, subsets))
    wanted = {table: subsets_to_follow(nearest, each.nearest, len(targets.keys)) for table, each in seen.items()}
    return Gathered(cells, nearest, seen, passes.follow({table: own for table, own in wanted.items() if own}))


@dataclass(frozen=True)
class _Passes:
    matcher: Matcher
    surprise: Surprise
    pool: Pool
    looks: Mapping[Hashable, Look]

    def run(
        self, of_pool: list[Subset], wanted: Mapping[Hashable, list[Subset]]
    ) -> tuple[list[Cells], Nearest, dict[Hashable, Seen]]:
        jobs = [(look, replace(self.matcher, subsets=of_pool, is_pool=True)) for look in self.pool.looks]
        jobs += [(self.looks[table], replace(self.matcher, subsets=own)) for table, own in wanted.items()]
        seen, sides = concurrently(lambda job: job[0](job[1]), jobs), len(self.pool.looks)
        pooled = reduce(add, seen[:sides])
        counted = zip(of_pool, pooled.tallies.counts, strict=True)
        cells = [Cells.of(subset, self.matcher.targets, self.surprise, people) for subset, people in counted]
        return cells, pooled.nearest, dict(zip(wanted, seen[sides:], strict=True))

    def follow(self, wanted: Mapping[Hashable, list[Subset]]) -> dict[Hashable, tuple[list[Cells], Tallies]]:
        if not wanted:
            return {}
        cells, _, seen = self.run(list(dict.fromkeys(each for own in wanted.values() for each in own)), wanted)
        by_subset = {each.subset: each for each in cells}
        return {table: ([by_subset[each] for each in own], seen[table].tallies) for table, own in wanted.items()}
