"""The strict end of the attacker's curve: the people at the top of its ranking.

A good generator's top is often three real people to one of the holdout's, since the attacker has learnt to seek out
just that. So the odds that count as confident here are higher than the linkage's, whose ranking is not learnt.
"""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from math import ceil

import numpy as np

from synth_eval_spark.arrays import Array, Floats
from synth_eval_spark.families.audit.curve import CROSS_FITTING
from synth_eval_spark.families.audit.linkage.ranking import ALARM, DetectionCurve, Pairs
from synth_eval_spark.families.audit.ranked import Ranked
from synth_eval_spark.model.chance import wilson

_NOTHING: Array = np.zeros(0)
_NO_PAIRS = Pairs(*[_NOTHING] * len(fields(Pairs)))  # The attacker ties no one to a row.
# People count if the odds are surely over four to one, or if they look like ten to one and are surely over three.
_ODDS = ((4, 4, 1e-3), (10, 3, 5e-3))  # As seen, to be beaten, and the p-value for that.


class _Top(DetectionCurve):
    @cached_property
    def p_values(self) -> Floats:
        from scipy.special import betainc

        p_values = super().p_values
        out = np.flatnonzero(p_values < 1)
        found, controls, is_sure = self.found[out], self.controls[out], np.zeros(len(out), bool)
        for seen, beaten, level in _ODDS:
            odds = beaten * self.odds
            is_sure |= (found >= seen * self.odds * (controls + 0.5)) & (
                betainc(found, controls + 1, odds / (1 + odds)) < level
            )
        p_values[out[~is_sure]] = 1
        return p_values


@dataclass(frozen=True)
class Surest:
    """How many of real's people are named beyond chance, where they are far more frequent than the holdout's."""

    people: int  # 0 if there is no such place.
    low: int
    high: int

    @classmethod
    def of(cls, ranked: Ranked, real_people: int) -> "Surest":
        found, controls = np.cumsum(ranked.real), np.cumsum(ranked.holdout)
        targets = int(found[-1])
        curve = _Top(_NO_PAIRS, found, controls, targets / int(controls[-1]))
        depth = curve.best_depth(ALARM)
        if depth is None:
            return cls(0, 0, ceil(_among_all(curve.not_ruled_out(), targets, real_people)[1]))
        # The folds depend on each other, so the counts are worth less than as many independent people.
        fewer = replace(curve, found=found / CROSS_FITTING, controls=controls / CROSS_FITTING)  # type: ignore[arg-type]
        (low,), (high,) = np.multiply(CROSS_FITTING, fewer.bounds(np.array([depth])))
        people = round((found[depth] - curve.by_chance[depth]) * real_people / targets)
        low, high = _among_all(max(low, 1), targets, real_people)[0], _among_all(high, targets, real_people)[1]
        return cls(people, max(int(low), 1), min(max(ceil(high), people), real_people))


def _among_all(count: float, targets: int, people: int) -> tuple[float, float]:
    """The interval for a count among the targets, as one of all people. Those who were not asked about are unknown."""
    low, high = wilson(count / targets, targets)
    return count + low * (people - targets), count + high * (people - targets)
