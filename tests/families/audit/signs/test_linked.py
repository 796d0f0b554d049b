"""What the linkage finds in people's rows must reach the attacker."""

import numpy as np
import pandas as pd
import pytest

from synth_eval_spark import evaluate
from tests.support.tables import people, score


def visits(count, seed):
    rng = np.random.default_rng(seed)
    ids = np.repeat(np.arange(count) + 100_000 * seed, 12)
    return pd.DataFrame({"person": ids, "ward": rng.choice(list("abc"), len(ids)), "cost": rng.normal(size=len(ids))})


@pytest.mark.slow
def test_people_whose_rows_were_dealt_out_to_others_are_named(spark):
    real, fresh = visits(600, 1), visits(600, 3)
    dealt = fresh.assign(cost=np.random.default_rng(0).permutation(real["cost"]))
    result = evaluate(real, {"dealt": dealt, "fresh": fresh}, visits(300, 2), person="person", only="copies")
    assert score(result, "membership_tpr", "dealt").value > 0.97
    assert score(result, "membership_auc", "fresh").low < 0.5 < score(result, "membership_auc", "fresh").high


@pytest.mark.slow
def test_an_ordinary_column_named_person_is_not_taken_for_the_ids(spark):
    real, holdout = (people(300, seed).rename(columns={"job": "person"}) for seed in (1, 2))
    result = evaluate(real, real, holdout, only="copies", kinds={"person": "categorical"})
    assert score(result, "membership_tpr").value > 0.97
