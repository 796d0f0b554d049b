"""How strongly a row suggests that it was made from a person: the evidence of record linkage (Fellegi and Sunter)."""

from dataclasses import dataclass

import numpy as np

from synth_eval_spark.arrays import Array, Flags, Floats
from synth_eval_spark.families.audit.linkage.rarity import Categories, Places, Rarity, Scale

_REDRAWN = 0.1  # The chance that a copy has changed a value outright.
_MOVED = 0.5  # The chance that it has moved a quantity out of its code, by a step of any size.
_UNTOUCHED = 0.5  # The chance that a quantity which is still in its code is the very same.
_NEAR = 1 / 8  # A quantity agrees if at most this share of the pool lies between the two values.


@dataclass(frozen=True)
class Agreement:
    bits: Floats  # For each pair: log2 of how much likelier it is if the row is a copy than if it is a stranger's.
    columns: Flags  # For each column and pair, whether they agree.

    @classmethod
    def of(cls, rarity: Rarity, people: Array, rows: Array, equal: Flags, places: Places) -> "Agreement":
        """From the codes of the two sides of each pair, and whether their values are `equal`."""
        bits, agree = np.zeros(people.shape[1]), np.zeros(people.shape, bool)
        for place in places:
            odds, agree[place] = _odds(rarity.scales[place], people[place], rows[place], equal[place])
            bits += np.log2(_REDRAWN + (1 - _REDRAWN) * odds)
        for link in rarity.links:
            bits -= link.overlap(people) * (agree[link.first] & agree[link.second])
        return cls(bits, agree)


def _odds(scale: Scale, person: Array, row: Array, equal: Flags) -> tuple[Floats, Flags]:
    same, rarer = person == row, 2 ** scale.finer[person]
    if isinstance(scale.coder, Categories):
        # A value that hardly anyone has, in place of a common one, is as likely a mask on a copy as a stranger's own.
        is_masked = (row >= len(scale.coder.keys)) & (person < len(scale.coder.keys))
        return np.where(is_masked, 1, (same & equal) * rarer / scale.shares[person]), same & equal
    up_to = np.cumsum(scale.shares)
    low, high = np.minimum(person, row), np.maximum(person, row)
    between = up_to[high] - up_to[low] + scale.shares[low]
    is_comparable = high < len(scale.shares) - 1  # Missing is near nothing.
    # Steps of every order of size are equally likely, so the odds fall as one over the share in between.
    orders = 2 * np.log(len(scale.shares))
    moved = is_comparable * _MOVED / (orders * between)
    odds = moved + same * (1 - _MOVED) * (1 + equal * _UNTOUCHED * (rarer - 1)) / scale.shares[person]
    return odds, same | (is_comparable & (between <= _NEAR))
