"""Find columns that have changed places."""

from dataclasses import replace

import numpy as np

from synth_eval_spark.families.audit.disguises.sample import Sample, differ, quantiles, shares_up_to

_SHARES = (np.arange(16) + 0.5) / 16
_GROSS = 0.1  # What a move must take off a column's gap. A generator's errors can make like columns seem exchanged.


def sources(pool: Sample, own: Sample, differing: list[int]) -> dict[int, int]:
    """For each of the `differing` columns that another of them is distributed as it should be, that other's place."""
    if len(differing) < 2:
        return {}
    from scipy.optimize import linear_sum_assignment  # Slow to import.

    points = np.array([quantiles(pool[place].ordered, _SHARES) for place in differing])
    wanted = np.array([shares_up_to(pool[place].ordered, at) for place, at in zip(differing, points, strict=True)])
    gaps = np.array([np.abs(shares_up_to(own[place].ordered, points) - wanted).max(axis=1) for place in differing]).T
    moves = [(to, source) for to, source in enumerate(linear_sum_assignment(gaps)[1]) if to != source]
    found = {}
    for to, source in moves:
        place, other = differing[to], differing[source]
        moved = replace(own[other], is_quantity=pool[place].is_quantity)
        if len(moved.ordered) and not differ(pool[place], moved):
            found[place] = other, gaps[to, to] - gaps[to, source]
    # One column that fits another's place is a coincidence, unless its own place is filled too.
    while loose := [place for place, (other, _) in found.items() if other not in found]:
        found = {place: each for place, each in found.items() if place not in loose}
    is_sure = any(gain > _GROSS for _, gain in found.values())
    return {place: other for place, (other, _) in found.items()} if is_sure else {}
