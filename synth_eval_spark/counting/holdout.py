"""Whether the holdout is a fair control: other people than real's, from the same population."""

import numpy as np

from synth_eval_spark.arrays import Floats, Ints
from synth_eval_spark.counting.counts import Classes, Common, matches_on_uniques
from synth_eval_spark.errors import listed
from synth_eval_spark.model.policy import POLICY
from synth_eval_spark.model.roles import HOLDOUT
from synth_eval_spark.values.generalise import EVERYONE

_LEAST_EXPECTED = 5  # Rows of each table in a cell, for χ² to hold.
_MOST_DEALT = 1_000_000  # Small cells. Any more share one pool, which bounds the driver's memory.
_SHARE_OF_EXACT_TESTS = 0.1  # Of the false alarms.


def same_population_p(cells: Classes) -> float:
    """A test that two tables are one population split at random: χ², with the small cells pooled."""
    rows = np.stack([cells.real, cells.synthetic])
    totals = rows @ cells.count
    if not totals.all():
        return 1.0
    share = totals.min() / totals.sum()
    order = np.lexsort(rows)  # So that the order in which the cells arrived changes nothing.
    order = order[rows.sum(axis=0)[order] > 0]
    rows, count = rows[:, order], cells.count[order]
    is_small = rows.sum(axis=0) * share < _LEAST_EXPECTED
    pools = _pooled(rows[:, is_small], count[is_small], _LEAST_EXPECTED / share)
    observed, repeats = np.c_[pools, rows[:, ~is_small]], np.r_[np.ones(pools.shape[1], np.int64), count[~is_small]]
    exact = _lopsided_p(rows[:, is_small], count[is_small], int(totals.argmin()), share)
    return min(_chi_square_p(*_without_a_short_pool(observed, repeats, _LEAST_EXPECTED / share)), exact)


def _pooled(rows: Ints, count: Ints, least: float) -> Floats:
    """Cells of like size, joined until each pool has `least` rows. If there are too few for that, there is one pool.

    Which go together must not depend on how their rows are split between the tables, so they are shuffled first.
    """
    rng = np.random.default_rng(0)
    dealt = rng.binomial(count, min(_MOST_DEALT / max(count.sum(), 1), 1))
    cells = rows[:, rng.permutation(np.repeat(np.arange(len(count)), dealt))]
    cells = cells[:, np.argsort(cells.sum(axis=0), kind="stable")]
    # No cell has `least` rows, so cuts that are twice as far apart leave at least that many between them.
    steps = int(cells.sum() // (2 * least))
    pool = np.minimum((np.cumsum(cells.sum(axis=0)) - 1) // (2 * least), max(steps - 1, 0)).astype(np.int64)
    pools = np.stack([np.bincount(pool, each) for each in cells]).astype(np.float64)
    pools[:, :1] += (rows @ (count - dealt))[:, None]
    return pools


def _without_a_short_pool(observed: Floats, count: Ints, least: float) -> tuple[Floats, Ints]:
    """If the first cell has under `least` rows, it joins the largest."""
    sizes = observed.sum(axis=0)
    if sizes[0] >= least or len(sizes) < 2:
        return observed, count
    largest = int(sizes.argmax())
    joined = np.c_[observed[:, 0] + observed[:, largest], observed[:, 1:]]
    return joined, count - (np.arange(len(count)) == largest)


def _chi_square_p(observed: Floats, count: Ints) -> float:
    """Far out in the tail, Pearson's statistic runs high in a few small cells and G in many. So the lesser counts."""
    from scipy.special import chdtrc, xlogy

    if count.sum() < 2:
        return 1.0
    totals = observed @ count
    expected = np.outer(totals, observed.sum(axis=0)) / totals.sum()
    pearson, g = (observed - expected) ** 2 / expected, 2 * xlogy(observed, observed / expected)
    return float(chdtrc(count.sum() - 1, max(min(each.sum(axis=0) @ count for each in (pearson, g)), 0)))


def _lopsided_p(rows: Ints, count: Ints, smaller: int, share: float) -> float:
    """A pool would hide one small cell that is nearly all the smaller table's, so each has an exact test too."""
    from scipy.special import bdtrc

    least = bdtrc(rows[smaller] - 1, rows.sum(axis=0), share).min(initial=1)
    return float(least * max(count.sum(), 1) / _SHARE_OF_EXACT_TESTS)


def holdout_fault(common: Common, shared_people: int) -> str | None:
    """Why the holdout must be set aside, if it must."""
    if HOLDOUT not in common.rows:
        return None
    if shared_people:
        return "it shares people with the real table: some keys are in both, which `synth-eval split --person` avoids"
    overlap = matches_on_uniques("overlap", common.whole_rows[HOLDOUT, EVERYONE])
    if overlap.low is not None and overlap.low > POLICY.thresholds.holdout_overlap:
        return f"it overlaps the real table (about {overlap.value:.0%} of its rows are also there, beyond chance)"
    cells = zip(common.profile.columns, common.cells[HOLDOUT, EVERYONE], strict=True)
    least = POLICY.thresholds.holdout_least_p
    if different := [column.name for column, each in cells if same_population_p(each) < least]:
        return f"it is not a random split of the same people as the real table: it differs in {listed(different)}"
    return None
