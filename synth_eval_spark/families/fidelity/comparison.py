"""Whether two candidates differ in fidelity by more than their columns do among themselves."""

import warnings
from itertools import combinations

from synth_eval_spark.model.scores import Score


def welch(first: list[float], second: list[float]) -> float | None:
    from scipy.stats import ttest_ind  # Slow to import, and a run with one candidate does not need it.

    if min(len(first), len(second)) < 2 or len(set(first)) == len(set(second)) == 1:
        return None
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return float(ttest_ind(first, second, equal_var=False).pvalue)


def comparison_scores(scores: dict[str, list[Score]], rows: dict[str, int]) -> list[Score]:
    """Each test is stored under the first candidate, with the second's name in `detail`."""
    tests = []
    for metric in ("hellinger", "dpc"):
        values = {
            name: [s.value for s in own if s.metric == metric and s.value is not None] for name, own in scores.items()
        }
        for first, second in combinations(scores, 2):
            value = welch(values[first], values[second])
            note = "There are too few different values to compare." if value is None else None
            both = rows[first] + rows[second]
            tests.append(
                Score(candidate=first, metric=f"{metric}_p_value", detail=second, value=value, rows=both, note=note)
            )
    return tests
