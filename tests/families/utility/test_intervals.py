"""Intervals for rates, and for few people, without Spark."""

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from synth_eval_spark.families.utility.analyses.comparing import overlap, same_conclusion
from synth_eval_spark.families.utility.analyses.design import Design
from synth_eval_spark.families.utility.analyses.estimates import Fitted, Term
from synth_eval_spark.families.utility.analyses.kernel import fit_records


def mean(outcome, weights=None, people=None):
    design = Design("mean", (), (), weights is not None, people is not None)
    records = np.zeros(len(outcome), design.record)
    records["outcome"] = outcome
    for name, given in (("weight", weights), ("person", people)):
        if given is not None:
            records[name][:, 0] = given
    return Fitted(design, fit_records(design, records), 10, "it").estimate(Term(None, None, np.ones(1), (0,)))


def ends(estimate):
    return estimate.low, estimate.high


@pytest.mark.parametrize("ill", [0, 2, 77, 199, 200])
def test_a_rate_has_wilson_s_interval_and_with_equal_weights_nearly_clopper_and_pearson_s(ill):
    outcome = np.arange(200) < ill
    plain, weighted = mean(outcome), mean(outcome, np.full(200, 3.7))
    assert ends(plain) == pytest.approx(proportion_confint(ill, 200, method="wilson"), abs=1e-9)
    assert ends(weighted) == pytest.approx(proportion_confint(ill, 200, method="beta"), abs=3e-4)
    assert all(0 <= each.low <= each.value <= each.high <= 1 for each in (plain, weighted))


def test_a_rate_that_no_one_has_counts_people_and_not_their_rows():
    found = mean(np.zeros(400), people=np.arange(400) // 20)
    assert ends(found) == pytest.approx(proportion_confint(0, 20, method="beta"))


def test_the_interval_of_a_rare_rate_covers_it():
    found = [mean(np.arange(200) < ill) for ill in range(15)]
    assert stats.binom.pmf(range(15), 200, 0.01) @ [each.low <= 0.01 <= each.high for each in found] > 0.94


DESIGNS = {
    "a weighted rare rate": (0.01, lambda rng: mean(rng.random(200) < 0.01, rng.lognormal(0, 0.7, 200))),
    "a rate among 20 people": (
        0.1,
        lambda rng: mean(rng.random(100) < rng.beta(0.5, 4.5, 20).repeat(5), people=np.arange(100) // 5),
    ),
    "a mean among 10 people": (
        0,
        lambda rng: mean(rng.normal(rng.normal(size=10).repeat(5)), people=np.arange(50) // 5),
    ),
}


@pytest.mark.parametrize("design", DESIGNS)
def test_weighted_and_clustered_intervals_cover_the_truth(design):
    (truth, draw), rng = DESIGNS[design], np.random.default_rng(0)
    assert np.mean([each.low <= truth <= each.high for each in (draw(rng) for _ in range(1000))]) > 0.935


def test_a_small_table_without_a_rare_outcome_agrees_with_real_and_a_large_one_does_not():
    real, small, large = mean(np.arange(3000) < 30), mean(np.zeros(200)), mean(np.zeros(3000))
    assert same_conclusion(real, small, True) and overlap(real, small) > 0.5
    assert not same_conclusion(real, large, True) and overlap(real, large) < 0
    assert overlap(large, large) == 1
