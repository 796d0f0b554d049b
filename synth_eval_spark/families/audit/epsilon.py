"""The least ε of differential privacy that could have given the attacker's curve.

Under ε-differential privacy, whoever the attacker names is at most e^ε times likelier to be real's than anyone is, and
the number that it gets right is at most binomial (Steinke, Nasr and Jagielski, arXiv 2305.08846). The same holds for
those whom it is surest were held out.
"""

import numpy as np

from synth_eval_spark.arrays import Floats
from synth_eval_spark.families.audit.curve import CROSS_FITTING, Curve
from synth_eval_spark.model.rounding import DOWN, to_places
from synth_eval_spark.model.scores import Score

EPSILON = "audited_epsilon"
# The bound is wrong at most once in 200 runs. Half of that is for all the depths tried, and half for δ.
_FOR_DEPTHS = _FOR_DELTA = 0.0025
_SHALLOWEST, _DEEPER = 16, 2**0.5


def audited_epsilon(curve: Curve, delta: float) -> Score:
    """It has no interval, since it is the lower end of one. It is 0 where nothing is shown."""
    members, outsiders, named = curve.members, curve.outsiders, curve.real + curve.holdout
    depths = _SHALLOWEST * _DEEPER ** np.arange(64)
    depths = depths[depths < members + outsiders]
    first = np.interp(depths, named, curve.real)
    last = outsiders - np.interp(members + outsiders - depths, named, curve.holdout)
    level = _FOR_DEPTHS / max(2 * len(depths), 1)
    ratio = max(
        _least_odds(first, depths, _excused(members, delta), level) * outsiders / members,
        _least_odds(last, depths, _excused(outsiders, delta), level) * members / outsiders,
    )
    value = to_places(float(np.log(max(ratio, 1))), 2, DOWN)
    said = f"A lower bound, at δ = {delta:g}." if value else f"Nothing is shown, at δ = {delta:g}."
    note = f"{said} A low bound does not prove that the generator is private."
    return Score(metric=EPSILON, value=value, baseline=0.0, rows=members, note=note)


def _excused(people: int, delta: float) -> float:
    """δ lets that share of people be given away on average, but perhaps many at once. So this is Markov's bound.

    Each end of the ranking has half of δ's share of the error.
    """
    return float(np.floor(people * delta / (_FOR_DELTA / 2)))


def _least_odds(right: Floats, depths: Floats, excused: float, level: float) -> float:
    """Of a guess being right, by Clopper and Pearson, at the best of the depths."""
    from scipy.special import betaincinv

    wrong, right = np.maximum(depths - right, 0) / CROSS_FITTING, (right - excused) / CROSS_FITTING
    share = betaincinv(right[right > 0], wrong[right > 0] + 1, level)
    return float((share / (1 - share)).max(initial=0))
