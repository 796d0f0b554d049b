"""Whether the holdout is a fair control: other people than real's, from the same population."""

import numpy as np

from synth_eval_spark.counting.counts import Classes, Common, matches_on_uniques
from synth_eval_spark.errors import listed
from synth_eval_spark.model.roles import HOLDOUT
from synth_eval_spark.values.generalise import EVERYONE

LEAST_ROWS_TO_TEST = 20
_MOST_OVERLAP = 0.05
_LEAST_P = 1e-6


def same_population_p(cells: Classes) -> float:
    """A χ² test of real against holdout, over the cells that have enough rows in the two together."""
    from scipy.special import chdtrc

    tested = cells.real + cells.synthetic >= LEAST_ROWS_TO_TEST
    observed, count = np.stack([cells.real[tested], cells.synthetic[tested]]).astype(np.float64), cells.count[tested]
    totals = observed @ count
    if count.sum() < 2 or not totals.all():
        return 1.0
    expected = np.outer(totals, observed.sum(axis=0)) / totals.sum()
    return float(chdtrc(count.sum() - 1, ((observed - expected) ** 2 / expected).sum(axis=0) @ count))


def holdout_fault(common: Common, shared_people: int) -> str | None:
    """Why the holdout must be set aside, if it must."""
    if HOLDOUT not in common.rows:
        return None
    if shared_people:
        return "it shares people with the real table: some keys are in both, which `synth-eval split --person` avoids"
    overlap = matches_on_uniques("overlap", common.whole_rows[HOLDOUT, EVERYONE])
    if overlap.low is not None and overlap.low > _MOST_OVERLAP:
        return f"it overlaps the real table (about {overlap.value:.0%} of its rows are also there, beyond chance)"
    cells = zip(common.profile.columns, common.cells[HOLDOUT, EVERYONE], strict=True)
    if different := [column.name for column, each in cells if same_population_p(each) < _LEAST_P]:
        return f"it is not a random split of the same people as the real table: it differs in {listed(different)}"
    return None
