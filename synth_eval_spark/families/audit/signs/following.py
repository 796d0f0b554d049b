"""Find which few columns of a wide table were copied together, where no subset that was drawn happened to be them.

Some of those rows will still be their person's closest. So the copied columns agree more often in the closest synthetic
rows than in the closest other people, and a second pass matches on just those.
"""

import numpy as np

from synth_eval_spark.arrays import Floats
from synth_eval_spark.families.audit.signs.kernel import NO_ROW, Nearest
from synth_eval_spark.families.audit.signs.subsets import Subset, exactly

_FEWEST_COLUMNS = 10  # In a narrower table, the copied columns are most of the row, and the closest rows show them.
_CLOSEST = 0.1  # The share of the targets whose closest rows are looked at.
_WORTH_A_PASS = 3.0  # Standard errors.
_LONGEST = 16


def subsets_to_follow(pool: Nearest, made: Nearest, columns: int) -> list[Subset]:
    """The two likeliest columns, the three likeliest, and so on."""
    if columns < _FEWEST_COLUMNS:
        return []
    count = max(int(_CLOSEST * len(pool.agreeing)), 1)
    others, own = (_agreement(each, count, columns) for each in (pool, made))
    both = (others + own) / 2
    excess = (own - others) / np.sqrt((2 * both * (1 - both) + 1 / count) / count)
    likeliest = np.argsort(-excess, kind="stable")[: min(int((excess > 0).sum()), _LONGEST)].tolist()
    lengths = range(2, len(likeliest) + 1) if excess.max() > _WORTH_A_PASS else ()
    return [exactly("followed", likeliest[:length]) for length in lengths]


def _agreement(nearest: Nearest, count: int, columns: int) -> Floats:
    best = nearest.by_surprise[:, 0]
    closest = np.argsort(best, kind="stable")[-count:]
    return np.unpackbits(nearest.agreeing[closest[best[closest] > NO_ROW]], axis=1, count=columns).sum(axis=0) / count
