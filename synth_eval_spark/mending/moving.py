"""The arithmetic of smoothing and clipping, and of keeping dates in order."""

from dataclasses import dataclass

import numpy as np

from synth_eval_spark.arrays import Array, Floats, Ints


@dataclass(frozen=True, repr=False)
class Shape:
    """Where a column's values lie. Each knot is halfway between two neighbouring values, so it is nobody's own."""

    knots: Floats
    ranks: Floats  # The share of the values that are below each knot.
    heaps: Floats  # Values that many share. They stay.
    unit: float  # Of which every value is a multiple, or 0.
    spread: float = 0  # Of the noise, in rank. With none, only the tails move.

    def moved(self, numbers: Floats, noise: Floats) -> Floats:
        """Nothing lands beyond the outer knots. It is NaN where the value stays."""
        if self.spread:
            ranks = np.interp(numbers, self.knots, self.ranks) + self.spread * noise
            new = np.interp(folded(ranks, self.ranks[0], self.ranks[-1]), self.ranks, self.knots)
        else:
            inside = numbers.clip(self.knots[0], self.knots[-1])
            new = np.where(inside == numbers, np.nan, inside)
        low, high = _up(self.knots[0], self.unit), -_up(-self.knots[-1], self.unit)
        return np.where(np.isin(numbers, self.heaps), np.nan, rounded(new, self.unit).clip(low, high))


def rounded(numbers: Floats, unit: float) -> Floats:
    if not unit:
        return numbers
    # Dividing by 100 gives the double that is nearest to a decimal, which multiplying by 0.01 may not.
    return np.round(numbers / unit) * unit if unit >= 1 else np.round(numbers * round(1 / unit)) / round(1 / unit)


def _up(numbers: Floats, unit: float) -> Floats:
    nearest = rounded(numbers, unit)
    return rounded(nearest + unit * (nearest < numbers), unit)


def folded(numbers: Floats, low: Floats, high: Floats) -> Floats:
    """Reflected at the ends, which may be infinite. Stopping there would heap values on the ends themselves."""
    with np.errstate(invalid="ignore"):
        once = np.where(numbers < low, 2 * low - numbers, np.where(numbers > high, 2 * high - numbers, numbers))
        width = high - low
        again = high - np.abs((once - low) % (2 * width) - width)
    return np.where((once < low) | (once > high), np.where(width > 0, again, low), once)


def in_order(old: list[Floats], new: list[Floats], fixed: list[Floats], people: Ints, unit: float) -> list[Floats]:
    """Columns as near to `new` as they can be while each person's values, the `fixed` ones too, keep their order.

    Equal values stay equal, and different ones different. `new` is NaN where a value is to stay.
    """
    before = np.concatenate([*old, *fixed])
    wanted = np.concatenate([*new, *(np.full(len(people), np.nan) for _ in fixed)])
    present = np.flatnonzero(~np.isnan(before))
    owners = np.tile(people, len(old) + len(fixed))[present]
    # A point is one of a person's distinct values. Complex numbers sort by person, and then by value.
    pairs: Array = owners + 1j * before[present]
    points, first, point_of = np.unique(pairs, return_index=True, return_inverse=True)
    targets = wanted[present][first]
    targets[point_of[np.isnan(wanted[present])]] = np.nan
    after = before.copy()
    after[present] = _between_the_fixed(points.real, points.imag, targets, unit)[point_of]
    return np.split(after, len(old) + len(fixed))[: len(old)]


def _between_the_fixed(owners: Floats, values: Floats, targets: Floats, unit: float) -> Floats:
    """A run of one person's moving points is sorted into the gap between the fixed ones on either side."""
    moving, result = np.flatnonzero(~np.isnan(targets)), values.copy()
    if not len(moving):
        return result
    is_first = np.r_[True, (np.diff(moving) > 1) | (np.diff(owners[moving]) != 0)]
    run, starts = np.cumsum(is_first) - 1, np.flatnonzero(is_first)
    first, last = moving[starts][run], moving[np.r_[starts[1:], len(moving)] - 1][run]
    owner, value = np.r_[owners, np.nan], np.r_[values, np.nan]  # So that both ends have a neighbour.
    below = np.where(owner[first - 1] == owners[moving], value[first - 1], -np.inf)
    above = np.where(owner[last + 1] == owners[moving], value[last + 1], np.inf)
    # A unit is set aside for each later point, and given back after sorting, so that no two meet.
    apart = (moving - first) * unit
    low, high = -_up(-below, unit) + unit, _up(above, unit) - (last - first + 1) * unit
    placed = rounded(folded(targets[moving] - apart, low, high), unit)
    placed = rounded(placed[np.lexsort((placed, run))] + apart, unit)
    result[moving] = np.where(low <= high, placed, values[moving])
    return result
