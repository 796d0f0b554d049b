"""Whether the generator was given the holdout's values too, which would blind the attacker.

A synthetic value that real lacks is either one that only the holdout has, or one that no one has. How often two people
share a value says how these two should compare. A generator that hands out the whole pool's values has hardly any of
the second kind.
"""

from collections.abc import Iterator

import numpy as np

from synth_eval_spark.arrays import Array, Floats
from synth_eval_spark.families.audit.signs.evidence import Cells
from synth_eval_spark.families.audit.signs.kernel import Tallies
from synth_eval_spark.families.audit.targets import Targets
from synth_eval_spark.model.facts import Sizes

_FEWEST = 20  # Of the holdout's own values.
_TIMES_CHANCE = 10  # A generator that favours likely values hits people's a few times as often as people do.
_SURELY = 4  # Standard errors.


def columns_with_its_values(targets: Targets, pool: list[Cells], made: Tallies, sizes: Sizes) -> Iterator[int]:
    """By place."""
    for cells, rows in zip(pool, made.counts, strict=True):
        if cells.subset.kind == "value":
            (place,) = cells.subset.places
            people, own = cells.people[cells.of_targets], rows[cells.of_targets]
            if _has_too_many(targets, targets.rows.numbers[place], np.maximum(people, 1), own, sizes):
                yield place


def _has_too_many(targets: Targets, numbers: Floats, people: Array, rows: Array, sizes: Sizes) -> bool:
    """`people` and `rows` are those that have each target's value."""
    sides, outsiders = targets.sides, sizes.holdout or 0
    is_hit = (people == 1) & (sides.holdout > 0) & (rows > 0)
    if is_hit.sum() < _FEWEST:
        return False
    on_the_holdout = outsiders / sides.holdout.sum() * rows[is_hit].sum() * (1 - 2 / np.sqrt(is_hit.sum()))
    each = rows / people
    on_no_ones = (
        sizes.candidate - _least_total(each, sides.real, sizes.real) - _least_total(each, sides.holdout, outsiders)
    )
    asked, pool = sides.real + sides.holdout, sizes.real + outsiders
    alone, in_twos = (int(asked[people == count].sum()) for count in (1, 2))
    # Good and Turing's estimate. It is too low for serial numbers, which never repeat although they are close together.
    chance = max((in_twos + _SURELY * np.sqrt(in_twos + 4)) / alone, _filled(numbers, asked.sum() / pool))
    return bool(on_the_holdout > _TIMES_CHANCE * chance * outsiders / pool * (max(on_no_ones, 0) + _FEWEST))


def _least_total(each: Floats, asked: Array, people: int) -> float:
    """The lower bound for a sum over all of one side's people, from those who were asked about."""
    mean = np.average(each, weights=asked)
    variance = np.average((each - mean) ** 2, weights=asked) * (1 / asked.sum() - 1 / people)
    return float(people * (mean - _SURELY * np.sqrt(max(variance, 0))))


def _filled(numbers: Floats, share_asked: float) -> float:
    """The odds that a number of the column's precision is someone's, where its numbers typically lie."""
    gaps = np.diff(np.unique(numbers[~np.isnan(numbers)]) / 2)
    if not len(gaps):
        return 0.0
    filled = gaps.min() / np.median(gaps) / share_asked
    return float(filled / (1 - filled)) if filled < 1 else np.inf
