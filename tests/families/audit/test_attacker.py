"""The attacker on tables in memory: each kind of leak has a sign, and no sign sees a person's side."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from synth_eval_spark.families.audit.attacking import attack, weighed
from synth_eval_spark.families.audit.targets import sample_sizes
from tests.support.attacking import area, attacked, gathered, named_at
from tests.support.tables import among, people

REAL, HOLDOUT, FRESH = people(3000, 1), people(1000, 2), people(3000, 3)


def wide(rows, seed):
    rng = np.random.default_rng(seed)
    measures = {f"measure {n}": rng.normal(50, 10, rows).round() for n in range(16)}
    return pd.DataFrame(measures | {f"answer {n}": rng.choice(list("abcde"), rows) for n in range(20)})


def test_moving_people_between_the_sides_changes_no_sign():
    everyone = pd.concat([REAL, HOLDOUT], ignore_index=True)
    leaky = {"made": among(REAL[:300], FRESH)}
    ways = [gathered(*sides, leaky) for sides in ((REAL, HOLDOUT), (everyone[:1500], everyone[1500:]))]
    (first, one), (second, other) = ((targets, found.signs("made")) for targets, found in ways)
    assert first.sides.real.sum() != second.sides.real.sum()
    assert all(np.array_equal(sign, other.broad[name]) for name, sign in one.broad.items())
    assert all(map(np.array_equal, one.narrow, other.narrow))


def test_with_sides_dealt_at_random_it_does_as_chance_does_within_twice_the_variance():
    targets, found = gathered(REAL, HOLDOUT, {"made": among(REAL[:300], FRESH)})
    signs, rng, areas, named = found.signs("made"), np.random.default_rng(0), [], []
    for _ in range(60):
        real = rng.permutation(targets.sides.real)
        ranked = weighed(replace(targets, sides=replace(targets.sides, real=real, holdout=1 - real)), signs)
        areas.append(area(ranked))
        named.append(named_at(ranked, 0.01))
    assert np.mean(areas) == pytest.approx(0.5, abs=0.005)
    assert np.var(areas) < 2 * (1 / 3000 + 1 / 1000) / 12
    assert np.mean(named) == pytest.approx(0.01, abs=0.002)


def test_one_column_dealt_out_again_names_nearly_everyone():
    found = attacked(REAL, HOLDOUT, FRESH.assign(income=REAL["income"].to_numpy()[::-1]))
    assert named_at(found.alone, 0.01) > 0.95
    assert named_at(found.by_sign["rare values"], 0.01) > named_at(found.by_sign["distance"], 0.01) + 0.2


def test_everyone_with_noise_gives_a_broad_edge():
    rng = np.random.default_rng(0)
    real, holdout = (table[["sex", "age", "income", "weight"]] for table in (REAL, HOLDOUT))
    noisy = real.assign(**{name: real[name] * rng.normal(1, 0.02, len(real)) for name in ("age", "income", "weight")})
    assert area(attacked(real, holdout, noisy).alone) > 0.65


@pytest.mark.parametrize(
    "columns",
    [
        [f"measure {n}" for n in (1, 4, 6, 11, 14)],
        ["measure 3", "measure 9", *(f"answer {n}" for n in range(0, 20, 2))],
    ],
)
def test_a_few_columns_of_a_wide_table_are_found_without_being_declared(columns):
    real, fresh = wide(3000, 1), wide(3000, 3)
    found = attacked(real, wide(1000, 2), among(fresh[:300].assign(**real[columns][:300]), fresh))
    assert named_at(found.alone, 0.002) > 0.08


def test_weak_evidence_in_several_releases_adds_up():
    def noisy(seed):
        rng = np.random.default_rng(seed)
        return real.assign(
            **{name: real[name] * rng.normal(1, 0.05, len(real)) for name in ("age", "income", "weight")}
        )

    real, holdout = (table[["sex", "region", "age", "income", "weight"]] for table in (REAL, HOLDOUT))
    targets, found = gathered(real, holdout, {seed: noisy(seed) for seed in range(4)})
    earlier = found.signs(1) + found.signs(2) + found.signs(3)
    made = attack(targets, found.signs(0), found.own_signs(0), earlier)
    assert area(made.together) > area(made.alone) + 0.05


@pytest.mark.parametrize("columns", [["sex"], ["sex", "region"], []])
def test_where_no_one_stands_out_everyone_is_still_ranked(columns):
    real, holdout, fresh = (table[columns].assign(constant=1.0, empty=np.nan) for table in (REAL, HOLDOUT, FRESH))
    ranked = attacked(real, holdout, fresh).alone
    assert (ranked.real.sum(), ranked.holdout.sum()) == (3000, 1000)
    assert area(ranked) == pytest.approx(0.5, abs=0.04)


def test_the_targets_are_bounded_and_the_smaller_side_is_served_first():
    assert sample_sizes(10**7, 10**6, 20_000, 12) == (20_000, 20_000)
    assert sample_sizes(10**7, 10**6, None, 12) == (50_000, 50_000)
    assert sample_sizes(10**7, 1000, 20_000, 600) == (4000, 1000)
    assert sample_sizes(30, 7, 20_000, 3) == (30, 7)


def test_deleting_the_rows_that_equal_real_people_shows_who_they_are():
    real, holdout, fresh = (table[["sex", "region", "age", "job"]] for table in (REAL, HOLDOUT, people(20_000, 3)))
    marked = fresh.merge(real.drop_duplicates(), how="left", indicator=True)
    assert area(attacked(real, holdout, fresh[(marked["_merge"] == "left_only").to_numpy()]).alone) > 0.7
