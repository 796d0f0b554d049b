"""The most of real's values that a candidate would hold by chance, by each of four controls.

- The holdout: Fisher's exact test of real's matches against those of the holdout's values. It explains at most a tenth
  of an identifier's values, unless they count up from about 1: beyond that, the generator saw it. More is allowed where
  real's own people share values.
- Decoys, for scattered numbers: the same test, against values that differ from a real one in the last digit and belong
  to no one. They are no guide if the holdout's values are found too, as happens with a check digit.
- The spread of real's own digits, for long numbers: how often two of them share half of their digits.
- Real's own repeats, where it has under 100 values.

With no control at all, 1% is allowed.
"""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np

_FOR_A_CHECK_DIGIT = 10  # With one, numbers that agree in the other digits are equal.
_MOST_WHO_AGREE = 0.1  # In a half that varies less, the other half is distinct only because the numbers are.


@dataclass(frozen=True)
class Tally:
    """How many of some distinct values were found."""

    found: int
    among: int

    @property
    def rate(self) -> float:
        return self.found / self.among if self.among else 0.0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.found + other.found, self.among + other.among)

    def __sub__(self, other: "Tally") -> "Tally":
        return Tally(self.found - other.found, self.among - other.among)


@dataclass(frozen=True)
class Spread:
    """Of some distinct long numbers: the pairs that agree in every other digit, and those that agree in the rest."""

    values: int
    pairs: tuple[float, float]

    def chance(self) -> float | None:
        """A bound on the chance that a fresh number equals a given one, if these are spread enough to tell."""
        possible = max(self.values * (self.values - 1) / 2, 1)
        odd, even = ((pairs + 2 * pairs**0.5 + 3) / possible for pairs in self.pairs)
        return _FOR_A_CHECK_DIGIT * odd * even if max(odd, even) < _MOST_WHO_AGREE else None


def most_of_rare_events(expected: float, alarms: float) -> int:
    from scipy.stats import poisson

    return int(poisson.isf(alarms, expected))


def most_beside(control: Tally, among: int, alarms: float) -> int:
    """The most found among so many values that Fisher's exact test allows, if each is as likely as a control's."""
    from scipy.stats import hypergeom  # Slow to import, and only tables with identifiers need it.

    def is_too_many(found: int) -> bool:
        return bool(hypergeom.cdf(control.found, among + control.among, found + control.found, control.among) <= alarms)

    return bisect_left(range(among + 1), True, key=is_too_many) - 1 if control.found < control.among else among


def most_given_repeats(distinct: int, repeats: int, size_ratio: float, alarms: float) -> int:
    """The most of real's values that new people would have too, given how seldom real's own people share one.

    A short list of values gives many matches, but also repeats within real. A long one gives neither. A count is too
    many if no length of list makes both it and so few repeats plausible.
    """
    from scipy.stats import binom

    rows = distinct + repeats
    if rows < 2:
        return distinct
    lengths = distinct * np.geomspace(1, 10 * rows * size_ratio, 200)
    expected_repeats = rows - lengths * (1 - (1 - 1 / lengths) ** rows)
    so_few = binom.cdf(repeats, rows - 1, np.clip(expected_repeats / (rows - 1), 0, 1))
    match = 1 - np.exp(-size_ratio * rows / lengths)

    def is_too_many(found: int) -> bool:
        return bool((so_few * binom.sf(found - 1, distinct, match)).max() <= alarms)

    return bisect_left(range(distinct + 1), True, key=is_too_many) - 1
