"""A candidate whose closest rows were deleted."""

import numpy as np

from synth_eval_spark.arrays import uniform
from synth_eval_spark.families.audit.attacking import ranked
from synth_eval_spark.families.audit.few.filtering import looks_filtered
from synth_eval_spark.families.audit.ranked import Attack, Ranked
from synth_eval_spark.families.audit.targets import Targets
from synth_eval_spark.search.sampling import QueryRows
from synth_eval_spark.verdict.advice import seems_filtered

SIGNS = ("rare values", "declared columns", "parts of rows", "likeness", "distance")


def ranking(rng, first=(), people=1):
    real = np.r_[np.array(first, np.int64), rng.random(5000) < 0.8]
    repeats = np.where(np.arange(len(real)) < len(first), people, 1)
    return Ranked(real * repeats, (1 - real) * repeats, np.zeros(len(real), np.int64))


def is_filtered(rng, *first, **options):
    by_sign = {name: ranking(rng) for name in SIGNS} | {"distance": ranking(rng, *first, **options)}
    return seems_filtered(list(looks_filtered(Attack(by_sign["distance"], by_sign=by_sign))))


def test_the_holdouts_people_come_first_only_after_a_filter():
    rng = np.random.default_rng(0)
    assert is_filtered(rng, [0] * 12)
    assert not is_filtered(rng, [1] * 300)
    assert not is_filtered(rng, [0] * 2, people=20)
    assert sum(is_filtered(rng) for _ in range(400)) <= 4


def test_ties_are_not_ordered_by_the_hash_that_drew_reals_sample():
    rows = np.arange(40_000)
    is_real = rows % 2
    drawn = np.where(is_real, uniform([rows], 0), uniform([rows], 2)) > 0.7
    real, holdout = (
        QueryRows(own, own, np.stack([own, own]), np.ones_like(own))
        for own in (rows[drawn & (is_real == n)] for n in (1, 0))
    )
    targets = Targets.of(real, holdout, ["a"], 1, seed=0)
    assert 400 < ranked(targets, np.zeros(drawn.sum())).real[:1000].sum() < 600
