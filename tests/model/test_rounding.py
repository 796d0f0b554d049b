import numpy as np
import pytest

from synth_eval_spark.display.figures import about, at_least, up_to, with_interval
from synth_eval_spark.families.audit.few import reporting
from synth_eval_spark.model.reasons import (
    Reason,
    least_percent,
    most_percent,
    percent,
    rounded,
    rounded_down,
    rounded_up,
)
from synth_eval_spark.model.scores import Score, Scores
from synth_eval_spark.report.reasons import words


def read(text):
    return float(text.replace(",", "").removesuffix("%").removeprefix("at least ")) / (100 if "%" in text else 1)


def test_a_bound_on_a_share_stays_true_and_near():
    for share in 10 ** np.random.default_rng(0).uniform(-7, 0, 500):
        assert share / 2 < read(least_percent(share)) <= share <= read(most_percent(share)) <= max(2 * share, 1e-4)
        why, _ = words(Reason("over_limit", "copy_risk", figures={"value": share, "low": share, "limit": 0}))
        assert 0.99 * share < read(why.split("copy_risk is ")[1].split(";")[0]) <= share


def test_a_figure_that_is_rounded_for_storing_reads_as_the_true_one_would():
    for share in 10 ** np.random.default_rng(0).uniform(-7, 0, 500):
        assert least_percent(rounded_down(share)) == least_percent(share)
        assert read(most_percent(rounded_up(share))) == read(most_percent(share))
        assert percent(rounded(share)) == percent(share) or rounded(share) == 0.001
        assert len(f"{rounded(share):.10f}".rstrip("0")) <= len("0.00005")


def test_a_number_of_people_stays_true_and_within_those_there_are():
    for people in range(1, 30_000, 37):
        assert 0.99 * people <= read(at_least(people)) <= people <= read(up_to(people, 10**6)) <= 1.01 * people
        assert read(about(people, people)) <= people == read(up_to(people + 0.5, people))


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        (least_percent(0.9996), "99.9%"),
        (most_percent(1.07), "100.0%"),
        (most_percent(0.1 + 0.2), "30.0%"),
        (with_interval(Score(metric="", value=0.5, low=0.9996, high=1)), "0.500 (0.999 to 1.000)"),
        (with_interval(Score(metric="", value=0, low=-0.0441, high=0.00041)), "0.000 (-0.045 to 0.0005)"),
        (with_interval(Score(metric="", value=3, low=0, high=7.2), is_count=True), "3 (0 to 8)"),
    ],
)
def test_bounds_by_hand(found, expected):
    assert found == expected


@pytest.mark.parametrize(("high", "expected"), [(1496, "at least 1,480"), (1495, "about 1,495")])
def test_no_more_people_are_picked_out_than_there_are(high, expected):
    score = Score(metric=reporting.EXPOSED, value=1495, low=1489, high=high, rows=1496)
    assert list(reporting.in_people(Scores([score], ""), 1496)) == [f"People picked out with confidence: {expected}."]
