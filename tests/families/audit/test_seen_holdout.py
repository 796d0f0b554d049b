import numpy as np
import pandas as pd
import pytest

from synth_eval_spark.families.audit.seen_holdout import columns_with_its_values
from synth_eval_spark.model.facts import Sizes
from tests.support.attacking import gathered


def table(rows, seed, first=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "income": rng.lognormal(10, 0.6, rows).round(2),
            "weight": rng.choice(np.arange(10, 60_000, 7), rows),  # Shared about as often as it is not.
            "surname": [f"name {n}" for n in rng.zipf(1.2, rows)],
            "day": rng.integers(0, 1500, rows),
        }
    )


def flagged(everyone, synthetic):
    real, holdout = everyone[: len(everyone) * 4 // 5], everyone[len(everyone) * 4 // 5 :]
    targets, found = gathered(real, holdout, {"made": synthetic})
    sizes = Sizes(len(real), len(synthetic), len(holdout), None)
    return [
        list(real)[place] for place in columns_with_its_values(targets, found.cells, found.seen["made"].tallies, sizes)
    ]


def dealt(source, rows):
    return source.apply(lambda column: np.random.default_rng(len(column.name)).choice(column, rows))


@pytest.mark.parametrize("people", [5000, 30_000])
def test_values_that_were_handed_out_from_everyone_show(people):
    everyone = table(people, 0)
    assert {"income", "surname"} <= set(flagged(everyone, dealt(everyone, people)))


def test_so_does_a_column_whose_values_often_meet_by_chance():
    everyone = table(5000, 0)
    assert flagged(everyone, table(4000, 1).assign(weight=dealt(everyone, 4000)["weight"])) == ["weight"]


@pytest.mark.parametrize("seed", range(3))
def test_fresh_people_and_values_from_real_alone_do_not(seed):
    everyone = table(5000, seed)
    assert flagged(everyone, table(4000 * 5**seed, 10 + seed)) == []
    assert flagged(everyone, dealt(everyone[:4000], 4000)) == []


@pytest.mark.parametrize("filled", [1, 0.5, 0.1])
def test_serial_numbers_do_not_although_any_generator_hits_them(filled):
    rng, most = np.random.default_rng(0), int(5000 / filled)
    everyone = table(5000, 0).assign(serial=10 * rng.permutation(most)[:5000])
    assert flagged(everyone, table(4000, 1).assign(serial=10 * rng.integers(0, most, 4000))) == []
