"""The metrics' definitions, slowly and obviously, in pandas. Numerics are floats, and categoricals are objects."""

from itertools import combinations
from math import ceil

import numpy as np
import pandas as pd
from scipy import stats

TIE = 1e-9


def is_numeric(column):
    return column.dtype == float


def cells(real, column):
    if not is_numeric(real):
        return column.fillna("missing")
    ordered = sorted(real.dropna())
    ranked = [ordered[0]] + [ordered[ceil(len(ordered) * i / 20) - 1] for i in range(1, 21)]
    edges = sorted(set(ordered if len(set(ordered)) <= 20 else ranked))

    def cell(value):
        if np.isnan(value) or not edges[0] <= value <= edges[-1]:
            return "missing" if np.isnan(value) else "below" if value < edges[0] else "above"
        return str(next(edge for edge in edges if edge >= value))

    return column.map(cell)


def levels(real, column):
    kept = [value for value, _ in sorted(real.value_counts().items(), key=lambda item: (-item[1], item[0]))[:100]]
    return column.where(column.isin(kept) | column.isna(), "rest").fillna("missing")


def association(real, table, first, second):
    if is_numeric(real[first]) and is_numeric(real[second]):
        return table[first].corr(table[second])
    if not is_numeric(real[first]) and not is_numeric(real[second]):
        observed = pd.crosstab(levels(real[first], table[first]), levels(real[second], table[second]))
        return stats.contingency.association(observed, correction=False)
    number, category = (first, second) if is_numeric(real[first]) else (second, first)
    present = table.dropna(subset=[number])
    means = present[number].groupby(levels(real[category], present[category])).transform("mean")
    return np.sqrt(means.var() / present[number].var())


def fidelity(real, synthetic):
    found = {}
    for name in real:
        shares = [cells(real[name], table[name]).value_counts(normalize=True) for table in (real, synthetic)]
        p, q = pd.concat(shares, axis=1).fillna(0).to_numpy().T
        found["hellinger", name] = np.sqrt(((np.sqrt(p) - np.sqrt(q)) ** 2).sum() / 2)
        found["total_variation", name] = np.abs(p - q).sum() / 2
    for pair in combinations(real, 2):
        found["dpc", *pair] = abs(association(real, real, *pair) - association(real, synthetic, *pair))
        if not any(is_numeric(real[name]) for name in pair):
            seen, made = (list(zip(*(levels(real[n], t[n]) for n in pair), strict=True)) for t in (real, synthetic))
            found["unseen_combinations", *pair] = np.mean([each not in set(seen) for each in made])
    return found


def classes(table, names):
    return pd.Series(list(map(str, table[names].astype(object).where(table[names].notna(), None).values.tolist())))


def identity(real, synthetic, known):
    own, theirs = classes(real, known), classes(synthetic, known)
    sizes, made = own.value_counts(), theirs.value_counts()
    matched = [each for each in theirs if each in sizes]
    return max(
        sum(1 / made[each] for each in matched) / len(real), sum(1 / sizes[each] for each in matched) / len(synthetic)
    )


def excess(rate, chance):
    return (rate - chance) / (1 - chance)


def copies(real, synthetic, holdout):
    own, theirs, unseen = (classes(table, list(real)) for table in (real, synthetic, holdout))
    sizes = theirs.map(own.value_counts()).fillna(0)
    once, twice = ((own.value_counts() == size).sum() for size in (1, 2))
    return {
        ("exact_match_rate",): theirs.isin(own).mean(),
        ("unique_copy_risk",): excess((sizes[sizes <= 1] == 1).mean(), 2 * twice / (once + 2 * twice)),
        ("copy_risk",): excess(own.isin(theirs).mean(), unseen.isin(theirs).mean()),
    }


def gower(real, asked, searched, weights):
    total = np.zeros((len(asked), len(searched)))
    for name, weight in weights.items():
        a, b = asked[name].to_numpy()[:, None], searched[name].to_numpy()[None, :]
        span = real[name].max() - real[name].min() if is_numeric(real[name]) else 0
        apart = np.minimum(np.abs(a - b) / span, 1) if span else (a != b).astype(float)
        total += weight * np.where(pd.isna(a) | pd.isna(b), pd.isna(a) != pd.isna(b), apart)
    return total / sum(weights.values())


def accuracy(real, asked, synthetic, known, secret, neighbours):
    truths, offered = cells(real[secret], asked[secret]), cells(real[secret], synthetic[secret])
    credits = []
    for truth, row in zip(truths, gower(real, asked, synthetic, dict.fromkeys(known, 1)), strict=True):
        votes = offered[row <= np.sort(row)[neighbours - 1] + TIE].value_counts()
        winners = votes.index[votes == votes.max()]
        credits.append((truth in winners) / len(winners))
    return np.mean(credits)


def membership(members, others):
    """From each person's distance to their closest synthetic row. The threshold is the one that shows most surely."""
    risks = []
    for percent in (1, 10, 50, 90):
        threshold = sorted(others)[ceil(len(others) * percent / 100) - 1]
        named = [stats.binomtest(int((each <= threshold + TIE).sum()), len(each)) for each in (members, others)]
        (rate, chance), (of_rate, of_chance) = (
            [n.statistic for n in named],
            [n.proportion_ci(0.99, "wilson") for n in named],
        )
        least = rate - np.hypot(rate - of_rate.low, of_chance.high - chance)
        risks.append((excess(least, chance), excess(rate, chance)))
    return max(risks)[1]


def proximity(real, synthetic, holdout, known, secrets, neighbours):
    even = dict.fromkeys(real, 1)
    by_entropy = {name: 1 / stats.entropy(cells(real[name], real[name]).value_counts()) for name in real}
    to_real, to_holdout = gower(real, synthetic, real, even), gower(real, synthetic, holdout, even)
    first, second = np.sort(to_real)[:, :2].T
    closest = np.minimum(first, to_holdout.min(axis=1))[:, None] + TIE
    tied_real, tied_holdout = (to_real <= closest).sum(axis=1), (to_holdout <= closest).sum(axis=1)
    within, weighted_within = (np.sort(gower(real, real, real, weights)) for weights in (even, by_entropy))
    odds = np.mean(within[:, 1] < within[:, 2] / 3 - TIE) * len(synthetic) / len(real)
    found = {
        ("dcr_mean",): first.mean(),
        ("dcr_p05",): np.percentile(first, 5),
        ("nndr_median",): np.median(np.where(second > TIE, first / np.maximum(second, TIE), 1)),
        ("dcr_share",): np.mean(tied_real / (tied_real + tied_holdout)),
        ("epsilon_identifiability",): np.mean(
            gower(real, real, synthetic, by_entropy).min(axis=1) < weighted_within[:, 1] - TIE
        ),
        ("near_copy_risk",): excess(np.mean(to_real.min(axis=0) < within[:, 1] / 3 - TIE), odds / (1 + odds)),
        ("near_source_risk",): excess(
            np.mean(first < second / 3 - TIE), np.mean(within[:, 1] < within[:, 2] / 3 - TIE)
        ),
        ("source_risk",): excess(
            np.mean(tied_real / (tied_real + tied_holdout)), len(real) / (len(real) + len(holdout))
        ),
        ("membership_risk",): membership(to_real.min(axis=0), to_holdout.min(axis=0)),
        ("membership_recall", None, None, "0.05"): np.mean(to_real.min(axis=0) <= 0.05 + TIE),
    }
    for secret in secrets:
        for knowledge, names in (("quasi_identifiers", known), ("all_other_columns", real.columns.drop(secret))):
            rates = [accuracy(real, asked, synthetic, names, secret, neighbours) for asked in (real, holdout)]
            found["attribute_accuracy", secret, None, knowledge] = rates[0]
            found["attribute_risk", secret, None, knowledge] = excess(*rates)
    return found


def reaches(secret):
    """For each real value of a numeric secret, how near a synthetic one must be to teach something."""
    present = secret.dropna()
    distinct = sorted(set(present))
    centres, member = {distinct[len(distinct) * tenth // 10] for tenth in (1, 3, 5, 7, 9)}, None
    while True:
        nearest = pd.DataFrame({centre: (present - centre).abs() for centre in sorted(centres)}).idxmin(axis=1)
        if nearest.equals(member):
            return 1.48 * (present - present.median()).abs().median() / member.map(member.value_counts(normalize=True))
        centres, member = set(present.groupby(nearest).mean()), nearest


def disclosure(real, synthetic, known, secrets):
    own, theirs = classes(real, known), classes(synthetic, known)
    found, learns = {}, np.zeros(len(real), bool)
    for secret in secrets:
        truths, offered = cells(real[secret], real[secret]), cells(real[secret], synthetic[secret])
        shares = np.nan_to_num([(offered[theirs == c] == t).mean() for c, t in zip(own, truths, strict=True)])
        found["correct_attribution", secret], found["certain_attribution", secret] = shares.mean(), np.mean(shares == 1)
        reach = reaches(real[secret]) if is_numeric(real[secret]) else None
        for row, value in enumerate(real[secret]):
            if is_numeric(real[secret]) and not np.isnan(value):
                learns[row] |= ((synthetic[secret][theirs == own[row]] - value).abs() < reach[row]).any()
            else:
                learns[row] |= shares[row] > 0 and (truths == truths[row]).mean() < 0.5
    return found | {("meaningful_idr",): (learns / own.map(own.value_counts())).sum() / len(real)}
