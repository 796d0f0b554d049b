"""From what the passes counted to signs: numbers for each target that are higher if it was likelier trained on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from synth_eval_spark.arrays import Array, Ints
from synth_eval_spark.families.audit.signs import loops
from synth_eval_spark.families.audit.signs.coding import Coded
from synth_eval_spark.families.audit.signs.counting import index_of
from synth_eval_spark.families.audit.signs.kernel import NO_ROW, STEPS_IN_A_BIT, Nearest, Tallies
from synth_eval_spark.families.audit.signs.subsets import Subset
from synth_eval_spark.families.audit.signs.surprise import Surprise

_SUMS = ("alone", "among a few", "among many", "at most")
_OWN_SIGNS = ("value", "declared", "row", "followed")  # A match in one of these can settle the matter by itself.
_RAREST = 3  # People in a cell.
_FARTHEST = 4 * loops.MISMATCH


@dataclass(frozen=True)
class Signs:
    """Each row has one sign for every target."""

    broad: dict[tuple[str, str], Array]  # By the kind of sign, and which one of that kind.
    narrow: list[Array] = field(default_factory=list)  # Matrices of signs that are each about one subset.
    subsets: list[Subset] = field(default_factory=list)  # For each row of those, in turn.

    def __or__(self, other: "Signs") -> "Signs":
        """Both sets. Their names must differ."""
        return Signs(self.broad | other.broad, self.narrow + other.narrow, self.subsets + other.subsets)

    def __add__(self, other: "Signs") -> "Signs":
        """The same signs from two tables, whose evidence adds up."""
        broad = {name: sign + other.broad[name] for name, sign in self.broad.items()}
        return Signs(broad, [own + its for own, its in zip(self.narrow, other.narrow, strict=True)], self.subsets)

    def marked(self, mark: str) -> "Signs":
        return replace(self, broad={(kind, f"{which} {mark}"): sign for (kind, which), sign in self.broad.items()})


@dataclass(frozen=True)
class Cells:
    """The targets' cells in one subset, and the pool's people in each."""

    subset: Subset
    of_targets: Array
    people: Array
    strata: Array

    @classmethod
    def of(cls, subset: Subset, targets: Coded, surprise: Surprise, people: Array) -> "Cells":
        cells, people = index_of(subset, targets).cells, people.astype(np.uint32)
        bits = np.sum([surprise(term.place, term.bands) for term in subset.terms], axis=0)
        return cls(subset, cells, people, loops.strata_of(people[cells], bits))


def matches(pool: Sequence[Cells], made: Tallies) -> Signs:
    """Rare values that turn up, parts of rows that do, and combinations that are commoner than they should be."""
    if not pool:
        return Signs({})
    targets = len(pool[0].of_targets)
    sums: dict[str, Array] = {each.subset.kind: np.zeros((len(_SUMS), targets), np.float32) for each in pool}
    evidence = np.empty((len(pool), targets), np.float32)
    rare: list[Array] = []
    subsets = [each.subset for each in pool]
    one_offs: dict[tuple[str, str], Array] = {}
    for cells, rows, own in zip(pool, made.counts, evidence, strict=True):
        kind = cells.subset.kind
        loops.weigh_matches(cells.of_targets, cells.strata, cells.people, rows.astype(np.uint32), own, sums[kind])
        if kind in _OWN_SIGNS:
            for people, sign in _rare_matches(cells, rows):
                rare.append(sign)
                subsets.append(cells.subset)
                one_offs[kind, "one-offs"] = one_offs.get((kind, "one-offs"), 0) + sign / people**2
    broad = {(kind, which): sign for kind, own in sums.items() for which, sign in zip(_SUMS, own, strict=True)}
    return Signs(broad | one_offs, [evidence, np.array(rare, np.float32).reshape(-1, targets)], subsets)


def _rare_matches(cells: Cells, rows: Array) -> Iterator[tuple[int, Array]]:
    """One row can settle it for someone who is alone in a cell, and two for two people. More add nothing."""
    for people in range(1, _RAREST + 1):
        if (has_so_many := cells.people == people).any():
            share = np.minimum(rows, people) / np.float32(people)
            yield people, (has_so_many * (share - share[has_so_many].mean()))[cells.of_targets]


def closeness(pool: Nearest, made: Nearest) -> Signs:
    """The closest synthetic rows, against the closest other people (after Chen and colleagues, 2020)."""
    signs: dict[tuple[str, str], Array] = {}
    for kind, others, own in (
        ("likeness", surprise_of(pool.by_surprise), surprise_of(made.by_surprise)),
        ("distance", _nearness(pool.by_distance), _nearness(made.by_distance)),
    ):
        signs |= {
            (kind, "closest"): own[:, 0],
            (kind, "against the closest person"): own[:, 0] - others[:, 0],
            (kind, "against the closest people"): own[:, 0] - others.mean(axis=1),
            (kind, "all against the closest people"): (own - others).mean(axis=1),
            (kind, "against the next row"): own[:, 0] - own[:, 1],
        }
    return Signs(signs)


def surprise_of(entries: Ints) -> Array:
    return (np.maximum(entries >> 32, 0) / STEPS_IN_A_BIT).astype(np.float32)


def _nearness(entries: Ints) -> Array:
    squared = np.where(entries == NO_ROW, _FARTHEST, np.minimum(-(entries >> 32), _FARTHEST))
    return -np.log(squared / loops.MISMATCH + 1e-4).astype(np.float32)
