"""Generated people with several visits each, and the slow definitions of their histories' scores."""

from math import ceil, log2

import numpy as np
import pandas as pd

from tests.support.reference import cells


def visiting(count, seed):
    """People, and their visits. Some have none, and a person mostly keeps to one clinic."""
    rng = np.random.default_rng(seed)
    people = pd.DataFrame(
        {
            "patient": [f"K{number}" for number in rng.choice(10**9, count, replace=False) + 10**9],
            "sex": rng.choice(["f", "m"], count),
            "region": rng.choice(["north", "south", "east"], count),
            "height": rng.normal(170, 10, count).round(1),
        }
    )
    owner = np.repeat(np.arange(count), rng.geometric(0.25, count) - 1)
    days = pd.Series(rng.integers(1, 90, len(owner))).groupby(owner).cumsum() + rng.integers(0, 900, count)[owner]
    clinic = np.where(rng.random(len(owner)) < 0.85, rng.integers(0, 9, count)[owner], rng.integers(0, 9, len(owner)))
    visits = pd.DataFrame(
        {
            "patient": people["patient"].to_numpy()[owner],
            "seen": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D"),
            "clinic": [f"clinic {number}" for number in clinic],
            "payer": rng.choice(["state", "private"], count)[owner],
            "cost": (rng.lognormal(5, 0.5, len(owner)) + 40 * (people["sex"] == "f").to_numpy()[owner]).round(2),
        }
    )
    return people, visits


def in_days(visits):
    return visits.assign(seen=(visits["seen"] - pd.Timestamp("1970-01-01")).dt.days.astype(float))


def _shares(first, second):
    return pd.concat([each.value_counts(normalize=True) for each in (first, second)], axis=1).fillna(0).to_numpy().T


def _hellinger(first, second):
    p, q = _shares(first, second)
    return np.sqrt(((np.sqrt(p) - np.sqrt(q)) ** 2).sum() / 2)


def _total_variation(first, second):
    p, q = _shares(first, second)
    return np.abs(p - q).sum() / 2


def _band(count):
    return count if count <= 20 else 20 + ceil(4 * log2(count / 20))


def histories(real, synthetic):
    """Each is (people, visits), with dates in days and no ties. Keyed by metric and column."""
    lengths, gaps, owned = [], [], []
    for people, visits in (real, synthetic):
        own = visits[visits["patient"].isin(people["patient"])].sort_values(["patient", "seen"])
        lengths.append(people["patient"].map(own["patient"].value_counts()).fillna(0).map(_band))
        gaps.append(own.groupby("patient")["seen"].diff().dropna())
        owned.append(own)
    found = {
        ("length_hellinger", None): _hellinger(*lengths),
        ("gap_hellinger", None): _hellinger(*(cells(gaps[0], each) for each in gaps)),
        ("orphan_rate", None): 1 - len(owned[1]) / len(synthetic[1]),
    }
    for name in real[1].columns.drop("patient"):
        by_person = [cells(real[1][name], own[name]).groupby(own["patient"]) for own in owned]
        moves = [(each.shift() + " to " + each.obj).dropna() for each in by_person]
        found["transition_distance", name] = _total_variation(*moves)
        found["variety_hellinger", name] = _hellinger(*(each.nunique().map(_band) for each in by_person))
        varies = [own.groupby("patient")[name].nunique(dropna=False) > 1 for own in owned]
        if varies[0].sum() <= 0.02 * (owned[0]["patient"].value_counts() > 1).sum():
            found["constancy_violations", name] = varies[1].sum() / len(varies[1])
    return found
