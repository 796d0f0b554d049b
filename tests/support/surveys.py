"""Generated surveys, whose people are numbered within households."""

import numpy as np
import pandas as pd


def survey(count, seed):
    """One row for each person. A cluster has eight households, which `number` counts."""
    rng = np.random.default_rng(seed)
    household = np.cumsum(rng.random(count) < 0.4)
    return pd.DataFrame(
        {
            "cluster": household // 8 + 1,
            "number": household % 8 + 1,
            "household": household + 1,
            "line": pd.Series(household).groupby(household).cumcount() + 1,
            "region": rng.choice(["north", "south", "east"], count)[household // 8],
            "tenure": rng.choice(["owned", "rented"], count)[household],
            "sex": rng.choice(["f", "m"], count),
            "height": rng.normal(170, 10, count).round(1),
        }
    )


def panel(count, seed, without=("cluster", "number")):
    """The same people in three waves."""
    people, rng = survey(count, seed).drop(columns=list(without)), np.random.default_rng(seed)
    waves = (people.assign(wave=wave, income=rng.lognormal(7, 1, count).round(2)) for wave in (1, 2, 3))
    return pd.concat(waves, ignore_index=True)
