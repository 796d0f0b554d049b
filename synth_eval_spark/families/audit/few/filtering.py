"""Whether the rows that were most like real's people seem to have been deleted.

A generator that never saw the holdout is at least as like real's people as the holdout's. So only a filter can leave
the holdout's ahead among those whom a candidate is most like.
"""

from collections.abc import Iterator

import numpy as np

from synth_eval_spark.families.audit.ranked import Attack, Ranked
from synth_eval_spark.model.reasons import Reason

_SIGNS = ("rare values", "declared columns", "parts of rows", "likeness", "distance")
_FALSE_ALARMS = 0.005  # Over all the signs and depths.
_DEPTHS, _SHALLOWEST, _DEEPEST = 8, 10, 0.25  # The last is a share of the targets.
_MOST_OF_CHANCE = 0.9  # In a large table, a slighter shortfall than this is no sign of a filter.


def looks_filtered(attack: Attack) -> Iterator[Reason]:
    rankings = [attack.by_sign[name] for name in _SIGNS if name in attack.by_sign]
    if any(_p_value(each) < _FALSE_ALARMS / len(rankings) for each in rankings):
        yield Reason("looks_filtered")


def _p_value(ranked: Ranked) -> float:
    """How often chance puts so few of real's people first, at any of the depths."""
    from scipy.special import bdtr

    # People with equal rows come first or last together, so they are not so many separate trials.
    is_real = ranked.real[ranked.real + ranked.holdout == 1]
    if _DEEPEST * len(is_real) < _SHALLOWEST:
        return 1.0
    depths = np.geomspace(_SHALLOWEST, _DEEPEST * len(is_real), _DEPTHS).astype(np.int64)
    found, share = np.cumsum(is_real)[depths - 1], is_real.mean()
    is_short = found * (1 - share) < _MOST_OF_CHANCE * share * (depths - found)
    return float(_DEPTHS * bdtr(found, depths, share)[is_short].min(initial=1))
