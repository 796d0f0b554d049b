"""Generated people, and ways to look at their scores."""

import numpy as np
import pandas as pd
import pytest

KNOWN = ["sex", "region"]
PLACE = ["candidate", "metric", "column", "other_column", "detail", "subgroup"]


def people(rows, seed):
    """Fresh people from one population."""
    rng = np.random.default_rng(seed)
    age = rng.integers(18, 90, rows)
    return pd.DataFrame(
        {
            "age": age,
            "sex": rng.choice(["Female", "Male"], rows),
            "region": rng.choice(["North", "South", "East", "West"], rows, p=[0.4, 0.3, 0.2, 0.1]),
            "income": (rng.lognormal(10, 0.4, rows) + 100 * age).round(2),
            "weight": rng.normal(75, 12, rows).round(1),
            "admitted": pd.Timestamp("2000-01-01") + pd.to_timedelta(rng.integers(0, 7000, rows), "D"),
            "job": rng.choice([f"job {letter}" for letter in "abcdefghijkl"], rows),
            "illness": np.where(rng.random(rows) < age / 200, rng.choice(["heart", "lung"], rows), "none of these"),
        }
    )


def among(rows, others):
    """A table of the others' size that holds these rows."""
    return pd.concat([others[len(rows) :], rows], ignore_index=True)


def jittered(table):
    noise = np.random.default_rng(0).normal(1, 0.003, (2, len(table)))
    return table.assign(income=(table["income"] * noise[0]).round(2), weight=(table["weight"] * noise[1]).round(1))


def score(result, metric, candidate="synthetic", **place):
    """The one score at this place; fields not given must be empty."""
    wanted = dict.fromkeys(PLACE) | {"candidate": candidate, "metric": metric} | place
    (found,) = [each for each in result._record.scores if all(getattr(each, key) == wanted[key] for key in PLACE)]
    return found


def values(result, candidate="synthetic"):
    """A candidate's values by place, without the tests against other candidates."""
    own = [each for each in result._record.scores if each.candidate == candidate and "p_value" not in each.metric]
    assert own
    return {each.place: each.value for each in own}


def same(expected, tolerance=1e-9):
    return pytest.approx(expected, abs=tolerance)
