"""Tables small enough to score by hand."""

import pandas as pd
import pytest

from synth_eval_spark import evaluate
from tests.support.tables import same, score

AWKWARD = "dose (mg).`x` ${y}"


@pytest.fixture(scope="module")
def result(spark):
    real = pd.DataFrame(
        {
            "kind": ["p", "p", "p", None],
            AWKWARD: ["u", "u", "u", "v"],
            "size": [0.5, 2.5, 4.5, 8.5],
            "twice": [1.5, 5.5, 9.5, 17.5],
            "fixed": [7.5] * 4,
        }
    )
    candidates = {
        "copy": real,
        "doubled": pd.concat([real, real]),
        "blank": real.assign(kind=None),
        "foreign": real.assign(kind=["q", "q", "q", "r"], size=real["size"] + 100),
        "collapsed": real.assign(twice=5.5),
        "swapped": pd.DataFrame({"kind": ["v"], AWKWARD: [None], "size": [9.5], "twice": [17.5], "fixed": [8.0]}),
    }
    return evaluate(real, candidates, quasi_identifiers=["kind", AWKWARD])


@pytest.mark.parametrize(
    ("candidate", "metric", "place", "expected"),
    [
        ("blank", "hellinger", {"column": "kind"}, 0.5**0.5),
        ("foreign", "hellinger", {"column": "kind"}, 1),
        ("foreign", "hellinger", {"column": "size"}, 1),
        ("foreign", "out_of_range", {"column": "size"}, 1),
        ("blank", "categories_lost", {"column": "kind"}, 1),
        ("collapsed", "dpc", {"column": "size", "other_column": "twice"}, 1),
        ("blank", "dpc", {"column": "kind", "other_column": AWKWARD}, 1),
        ("doubled", "dpc", {"column": "kind", "other_column": AWKWARD}, 0),
        ("doubled", "chi_square_difference", {"column": "kind", "other_column": AWKWARD}, 4),
        ("foreign", "idr", {}, 0),
        ("copy", "idr", {}, 0.5),
        ("copy", "real_uniques", {}, 0.25),
        ("blank", "idr_real_to_synthetic", {}, 0.25),
        ("blank", "exact_match_rate", {}, 0.25),
        ("swapped", "idr", {}, 0),
        ("swapped", "dcr_mean", {}, (1 + 1 + 1 / 8 + 0 + 1) / 5),
        ("copy", "dcr_mean", {}, 0),
        ("copy", "epsilon_identifiability", {}, 1),
    ],
)
def test_by_hand(result, candidate, metric, place, expected):
    assert score(result, metric, candidate, **place).value == same(expected)


def test_what_was_not_measured_says_why_and_nothing_passes(result):
    assert "holdout" in score(result, "membership_risk", "copy").note
    assert "constant" in score(result, "dpc", "collapsed", column="size", other_column="twice").note
    assert "pass" not in result.verdicts.values()


@pytest.mark.parametrize("as_counts", [False, True])
def test_el_emam_s_model_with_a_population(spark, as_counts):
    real = pd.DataFrame({"place": list("AABCD"), "secret": list("xyyxx")})
    synthetic = pd.DataFrame({"place": list("AAABC"), "secret": list("yyyxx")})
    counts = pd.DataFrame({"place": list("ABCD"), "people": [10, 4, 1, 5]})
    options = {"population": counts.loc[counts.index.repeat(counts["people"]), ["place"]]}
    if as_counts:
        options = {"population": counts, "population_count": "people", "attacker_errors": True}
    result = evaluate(
        real, synthetic, quasi_identifiers="place", sensitive="secret", only="identity,disclosure", **options
    )
    assert score(result, "meaningful_idr").value == same(0.0152525 if as_counts else 0.025, 1e-7)
    assert score(result, "idr").value == same(0.7)
