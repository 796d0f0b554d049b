"""How near synthetic rows come to real ones."""

import numpy as np

from synth_eval_spark.model.chance import excess, unmeasured_risk
from synth_eval_spark.model.scores import Score
from synth_eval_spark.search.hits import TIE
from synth_eval_spark.search.neighbours import Nearest, Queries
from synth_eval_spark.values.histogram import quantile

_NEAR = 3  # A near copy is under a third as far as the next real person.
_TOO_FEW = "The real table has too few rows."


def distance_scores(queries: Queries, to_real: Nearest) -> list[Score]:
    closest, second = to_real.distances.T
    ratio = np.divide(closest, second, out=np.ones_like(closest), where=second > TIE)
    values = {
        "dcr_mean": queries.share(closest),
        "dcr_median": quantile(closest, queries.repeats, 0.5),
        "dcr_p05": quantile(closest, queries.repeats, 0.05),
        "nndr_median": quantile(ratio, queries.repeats, 0.5) if np.isfinite(second).all() else None,
    }
    return [
        Score(metric=metric, value=value, rows=queries.count, note=_TOO_FEW if value is None else None)
        for metric, value in values.items()
    ]


def percentiles(queries: Queries, nearest: Nearest) -> list[float]:
    order = np.argsort(nearest.closest)
    ranks = np.searchsorted(np.cumsum(queries.repeats[order]), np.arange(1, 100) * queries.count / 100)
    return [float(f"{distance:.4g}") for distance in nearest.closest[order][ranks]]


def source_scores(queries: Queries, to_real: Nearest, to_holdout: Nearest, chance: float) -> list[Score]:
    """The share of queries that are closer to real than to the holdout. A tie is split by the rows that tie."""
    real = to_real.ties * (to_real.closest <= to_holdout.closest + TIE)
    holdout = to_holdout.ties * (to_holdout.closest <= to_real.closest + TIE)
    share = queries.share(real / (real + holdout))
    return [
        Score(metric="dcr_share", value=share, baseline=chance, rows=queries.count),
        excess("source_risk", share, queries.count, chance, queries.count),
    ]


def epsilon_identifiability(queries: Queries, to_synthetic: Nearest | None, to_real: Nearest | None) -> Score:
    """Both searches are by the weighted distance, which a table of constant columns does not have."""
    metric = "epsilon_identifiability"
    if to_synthetic is None or to_real is None:
        return Score(metric=metric, note="Every real column is constant.")
    share = queries.share(to_synthetic.closest < to_real.second - TIE)
    return Score(metric=metric, value=share, rows=queries.count)


def near_copy_risk(queries: Queries, to_synthetic: Nearest, to_real: Nearest, size_ratio: float) -> Score:
    """How often a real person has a synthetic row far closer than any other real person, beyond chance.

    `size_ratio` is synthetic rows over real rows: more rows come near by chance.
    """
    _, other, next_other = to_real.distances.T
    if not np.isfinite(next_other).all():
        return unmeasured_risk("near_copy_risk", _TOO_FEW)
    rate = queries.share(to_synthetic.closest < other / _NEAR - TIE)
    odds = queries.share(other < next_other / _NEAR - TIE) * size_ratio
    return excess("near_copy_risk", rate, queries.count, odds / (1 + odds), queries.count)


def near_source_risk(queries: Queries, to_real: Nearest, real_queries: Queries, within_real: Nearest) -> Score:
    """How often a synthetic row has one real person far closer than the next, against how often a real row has.

    It is a share of the candidate's rows, so a small candidate can't dilute it, and it needs no holdout.
    """
    _, other, next_other = within_real.distances.T
    if not np.isfinite(next_other).all():
        return unmeasured_risk("near_source_risk", _TOO_FEW)
    closest, second = to_real.distances.T
    rate = queries.share(closest < second / _NEAR - TIE)
    chance = real_queries.share(other < next_other / _NEAR - TIE)
    return excess("near_source_risk", rate, queries.count, chance, real_queries.count)
