"""The part of `make trial` that trains real generators, each at several strengths, and shows what the audit finds."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.cluster import MiniBatchKMeans
from sklearn.neighbors import KDTree
from sklearn.tree import DecisionTreeRegressor
from trial_tables import KNOWN, numeric

from synth_eval_spark import evaluate

ROWS = 8000
_KNOTS = np.linspace(0.003, 0.997, 50)


def _scores(real):
    """Every column as a standard score of its ranks, so that one model suits them all."""
    ranks = real.apply(lambda column: column.rank(pct=True)).to_numpy()
    return (ranks - ranks.mean(axis=0)) / ranks.std(axis=0)


def _from_scores(real, scores):
    """Back to values. A measure is read off a smooth curve, so it is no one's own."""
    made, shares = {}, (pd.DataFrame(scores).rank().to_numpy() - 0.5) / len(scores)
    for name, share in zip(real, shares.T, strict=True):
        if real[name].dtype.kind == "O":
            made[name] = np.sort(real[name])[(share * len(real)).astype(int)]
        else:
            numbers = np.interp(share, _KNOTS, pd.to_numeric(real[name]).quantile(_KNOTS))
            made[name] = pd.to_datetime(numbers).round("D") if real[name].dtype.kind == "M" else numbers.round(2)
    return pd.DataFrame(made)


def mixture(real, rng, people):
    """A Gaussian for each cluster of about so many people."""
    scores = _scores(real)
    cluster = MiniBatchKMeans(len(real) // people, n_init=1, random_state=0).fit_predict(scores)
    clusters = (scores[cluster == each] for each in np.unique(cluster))
    drawn = [rng.multivariate_normal(own.mean(axis=0), np.cov(own.T, ddof=0), len(own)) for own in clusters]
    return _from_scores(real, np.vstack(drawn))


def kernel_density(real, rng, width):
    scores = _scores(real)
    return _from_scores(real, rng.choice(scores, len(real)) + rng.normal(0, width, scores.shape))


def between_neighbours(real, rng, neighbours):
    """Each row is the mean of a few of one person's neighbours."""
    scores = _scores(real)
    near = KDTree(scores).query(rng.choice(scores, len(real)), neighbours, return_distance=False)
    return _from_scores(real, scores[rng.permuted(near, axis=1)[:, :3]].mean(axis=1))


def trees(real, rng, leaf, smooth=False):
    """Each value is that of a real person who is in the same leaf, given the row's earlier columns."""
    scores = _scores(real)
    donors = rng.integers(len(real), size=scores.shape)
    for place in range(1, scores.shape[1]):
        tree = DecisionTreeRegressor(min_samples_leaf=leaf, random_state=0).fit(scores[:, :place], scores[:, place])
        members = pd.RangeIndex(len(real)).groupby(tree.apply(scores[:, :place]))
        leaves = tree.apply(np.take_along_axis(scores, donors, axis=0)[:, :place])
        for own, rows in pd.RangeIndex(len(real)).groupby(leaves).items():
            donors[rows, place] = rng.choice(members[own], len(rows))
    if smooth:
        return _from_scores(real, np.take_along_axis(scores, donors, axis=0) + rng.normal(0, 0.05, scores.shape))
    return pd.DataFrame({name: real[name].to_numpy()[donors[:, place]] for place, name in enumerate(real)})


GENERATORS = {
    "Gaussians of 2,000 people": partial(mixture, people=2000),
    "Gaussians of 100": partial(mixture, people=100),
    "Gaussians of 10": partial(mixture, people=10),
    "kernel density, width 1": partial(kernel_density, width=1),
    "kernel density, width 0.4": partial(kernel_density, width=0.4),
    "kernel density, width 0.15": partial(kernel_density, width=0.15),
    "means of 3 of 200 neighbours": partial(between_neighbours, neighbours=200),
    "means of 3 of 5 neighbours": partial(between_neighbours, neighbours=5),
    "trees, leaves of 200": partial(trees, leaf=200),
    "trees, leaves of 200, smoothed": partial(trees, leaf=200, smooth=True),
    "trees, leaves of 5": partial(trees, leaf=5),
    "trees, leaves of 5, smoothed": partial(trees, leaf=5, smooth=True),
}


def by_generator(seed):
    """Headings and rows."""
    rng = np.random.default_rng(seed)
    real, holdout = numeric(ROWS, rng), numeric(ROWS // 4, rng)
    tables = {name: make(real, rng) for name, make in GENERATORS.items()}
    result = evaluate(real, tables, holdout, quasi_identifiers=KNOWN, only=["identity", "copies", "proximity"])
    rows = []
    for name, scores in result.scores.groupby("candidate", sort=False):
        named, area = (
            scores.loc[scores["metric"] == each, "value"].item() for each in ("membership_tpr", "membership_auc")
        )
        best = scores[scores["metric"] == "single_attack_tpr"].nlargest(1, "value").iloc[0]
        rows.append(
            [name, f"{named:.1%}", f"{best['value']:.1%}, {best['detail']}", f"{area:.2f}", result.verdicts[name]]
        )
    return ["Generator", "The audit names", "The best single attack names", "AUC", "Verdict"], rows
