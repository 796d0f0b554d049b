"""Share the attacker's evidence out among the columns, and tell from it which kind of leak this is.

It rests on how well each sign tells the sides apart by itself. The attacker's weights would not do: of several signs
that say the same, it needs only one, so a whole copied row would be blamed on any one column.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from synth_eval_spark.arrays import Floats
from synth_eval_spark.families.audit.attacker import Sides, strengths, tail
from synth_eval_spark.families.audit.signs.evidence import Signs
from synth_eval_spark.families.audit.signs.subsets import Places, Subset

_NOTICED, _SURE = 2.5, 4.0  # Standard errors.
_ROUNDS = 4
_WORTH_NAMING = 0.1  # Of the evidence in the worst column's values.
_ONE_PART, _MUCH = 0.85, 0.065  # Of all the evidence.
_EXACT_PARTS = ("declared", "pair", "part", "followed")


@dataclass(frozen=True)
class Blame:
    shares: Floats  # For each column. They add up to 1, or to 0 if no sign tells anything.
    kind: Literal["rows", "values", "parts"] | None  # None if no sign is sure.
    places: Places = ()  # The columns at fault, the worst first. Whole rows have none.


def blame(signs: Signs, sides: Sides, columns: int, is_near_enough: bool) -> Blame:
    """`is_near_enough` says that plain distance would fail the candidate, whatever became of its exact values."""
    by_subset: dict[Subset, float] = {}
    for subset, strength in zip(signs.subsets, strengths(signs.narrow, sides).tolist(), strict=True):
        by_subset[subset] = max(by_subset.get(subset, 0.0), strength)
    distances = [sign for (kind, _), sign in signs.broad.items() if kind == "distance"]
    distance = strengths([np.array([*distances, *map(tail, distances)])], sides).max()
    shares = _shares(by_subset, columns)
    values, parts, rows = (
        {each.places: strength for each, strength in by_subset.items() if each.kind in kinds and strength > _SURE}
        for kinds in (("value",), _EXACT_PARTS, ("row",))
    )
    is_copied = any(len(places) > columns / 2 for places in rows)
    part = _strongest_part({places: each for places, each in parts.items() if len(places) <= max(columns / 2, 2)})
    if part and not is_copied and parts[part] > max(2 * distance, 1.2 * max(values.values(), default=0)):
        if shares[list(part)].sum() >= _ONE_PART:
            return Blame(shares, "parts", tuple(sorted(part, key=lambda place: -shares[place])))
        # Values that many share leak beside whichever columns they were drawn by, so there are many such parts.
        return Blame(
            shares,
            "values",
            tuple(place for place in np.argsort(-shares).tolist() if shares[place] >= min(_MUCH, shares.max())),
        )
    if values and not (is_copied or is_near_enough):
        worth = (own for own in sorted(values, key=values.__getitem__, reverse=True))
        least = _WORTH_NAMING**0.5 * max(values.values())
        return Blame(shares, "values", tuple(own[0] for own in worth if values[own] >= least))
    return Blame(shares, "rows" if max([distance, *by_subset.values()]) > _SURE else None)


def _strongest_part(parts: dict[Places, float]) -> Places:
    """Of those that tell about as much, the longest: a column that can be added for nothing came along too."""
    best = max(parts.values(), default=0)
    return max((places for places in parts if parts[places] > 0.95 * best), key=len, default=())


def _shares(by_subset: dict[Subset, float], columns: int) -> Floats:
    """A subset's evidence goes mostly to those of its columns that have most from the other subsets."""
    telling: Sequence[Subset] = [each for each, strength in by_subset.items() if strength > _NOTICED]
    if not telling:
        return np.zeros(columns)
    has = np.array([np.isin(np.arange(columns), each.places) for each in telling])
    evidence, shares = np.array([by_subset[each] ** 2 - _NOTICED**2 for each in telling]), np.ones(columns)
    for _ in range(_ROUNDS):
        shares = shares * ((evidence / (has @ shares)) @ has)
    return shares / shares.sum()
