"""The slow definitions of the utility scores, and the answers of statsmodels."""

from itertools import combinations
from math import ceil

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy import stats

from tests.support.reference import cells, is_numeric, levels

FAMILIES = {"logistic": sm.families.Binomial(), "poisson": sm.families.Poisson()}


def _coarse(real, column):
    if not is_numeric(real):
        kept = [value for value, _ in sorted(real.value_counts().items(), key=lambda item: (-item[1], item[0]))[:8]]
        return column.where(column.isin(kept) | column.isna(), "rest").fillna("missing")
    ordered = sorted(real.dropna())
    edges = sorted({ordered[0], *(ordered[ceil(len(ordered) * i / 5) - 1] for i in range(1, 6))})
    return column.map(lambda x: "missing" if np.isnan(x) else str([x < edges[0], *(x <= edge for edge in edges)]))


def _fine(real, column):
    return cells(real, column) if is_numeric(real) else levels(real, column)


def _counts(real, synthetic, names, cut):
    both = [pd.DataFrame({n: cut(real[n], t[n]) for n in names}).value_counts() for t in (real, synthetic)]
    return pd.concat(both, axis=1).fillna(0).to_numpy().T


def _distance(first, second):
    return np.abs(first / first.sum() - second / second.sum()).sum() / 2


def utility(real, synthetic):
    found, share = {}, len(synthetic) / (len(real) + len(synthetic))
    for pair in combinations(real, 2):
        first, second = _counts(real, synthetic, pair, _fine)
        found["pair_distance", *pair] = _distance(first, second)
        pmse = np.average((second / (first + second) - share) ** 2, weights=first + second)
        found["pmse_ratio", *pair] = pmse / ((len(first) - 1) * share * (1 - share) ** 2 / (first + second).sum())
    pairs = [value for (metric, *_), value in found.items() if metric == "pair_distance"]
    triples = [_distance(*_counts(real, synthetic, triple, _coarse)) for triple in combinations(real, 3)]
    for name, values in (("pair", pairs), ("triple", triples)):
        found |= {(f"{name}_distance_mean",): np.mean(values), (f"{name}_distance_max",): max(values)}
    for name in filter(lambda name: is_numeric(real[name]), real):
        found["ks", name] = stats.ks_2samp(real[name].dropna(), synthetic[name].dropna()).statistic
    return found


def regression(model, outcome, predictors, references, weights=None, people=None):
    """By (column, level): the estimate, and its interval's ends. `references` has each categorical's reference."""
    kept = outcome.notna() & predictors.notna().all(axis=1) & (True if weights is None else weights > 0)
    design = {(None, None): np.ones(kept.sum())}
    for name, column in predictors[kept].items():
        if name in references:
            design |= {(name, level): column == level for level in set(column) - {references[name]}}
        else:
            design[name, None] = column
    x, y = np.column_stack(list(design.values())).astype(float), outcome[kept].to_numpy(float)
    w, options = np.ones(len(y)) if weights is None else weights[kept].to_numpy(), {}
    if weights is not None or people is not None:
        groups = np.arange(len(y)) if people is None else pd.factorize(people[kept])[0]
        options = {"cov_type": "cluster", "cov_kwds": {"groups": groups}, "use_t": True}
    if model == "linear":
        fit = sm.WLS(y, x, w).fit(**options)
    else:
        fit = sm.GLM(y, x, FAMILIES[model], var_weights=w).fit(tol=1e-13, **options)
    return {term: (value, *ends) for term, value, ends in zip(design, fit.params, fit.conf_int(), strict=True)}
