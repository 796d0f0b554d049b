import pytest

from synth_eval_spark.config.settings import Settings
from synth_eval_spark.results import Score, Scores
from synth_eval_spark.verdict.checks import check, limits
from synth_eval_spark.verdict.decision import decide

SAFE = {"value": 0.0, "low": -0.01, "high": 0.01}
CLEAN = {
    "idr": {"value": 0.02},
    **dict.fromkeys(("copy_risk", "membership_risk", "source_risk", "near_copy_risk"), SAFE),
}


def verdict(changes=None, extra=(), holdout="used", **options):
    settings = Settings.parse(options)
    rows = [Score(metric=metric, **fields) for metric, fields in (CLEAN | (changes or {})).items() if fields]
    scores = Scores([*rows, *extra], "")
    checks = [check("", scores, limit, settings) for limit in limits(settings, holdout == "used")]
    candidate = decide(checks, scores, [], holdout, settings)
    assert candidate.next_steps
    return candidate.verdict, " ".join(candidate.reasons)


@pytest.mark.parametrize(
    ("arguments", "expected", "words"),
    [
        ({}, "pass", "up to 1.0% of people could not be ruled out"),
        ({"changes": {"copy_risk": {"value": 0.02, "low": 0.01, "high": 0.03}}}, "pass", "3.0%"),
        ({"changes": {"copy_risk": {"value": 0.02, "low": 0.011, "high": 0.03}}}, "fail", "copies real people"),
        ({"changes": {"copy_risk": {"value": 0.0, "low": -0.1, "high": 0.06}}}, "inconclusive", "too few rows"),
        ({"changes": {"idr": {"value": 0.2, "baseline": 0.15}}}, "fail", "unrelated real people fail too"),
        ({"changes": {"idr": {"note": "No quasi-identifiers were given."}}}, "inconclusive", "No quasi-identifiers"),
        (
            {"changes": {"source_risk": None}, "only": "identity,copies"},
            "inconclusive",
            "proximity family was left out",
        ),
        ({"changes": {"identifier_overlap": {"value": 0.02, "column": "id"}}}, "inconclusive", "'id'"),
        ({"holdout": "none"}, "inconclusive", "no holdout"),
        ({"holdout": "set aside"}, "inconclusive", "set aside"),
        ({"holdout": "none", "require_holdout": False}, "pass", "waived"),
        (
            {"holdout": "none", "changes": {"near_copy_risk": {"value": 0.1, "low": 0.05, "high": 0.2}}},
            "fail",
            "near copies",
        ),
        ({"changes": {"idr": {"value": 0.5}}, "limits": {"idr": None}}, "pass", "dropped these default checks: idr"),
        ({"limits": dict.fromkeys(CLEAN)}, "inconclusive", "nothing was tested"),
        ({"changes": {"dcr_p05": {"value": 0.001}}, "limits": {"dcr_p05": 0.01}}, "fail", "below the limit"),
        ({"changes": {"dcr_p05": {"value": 0.1}}, "limits": {"dcr_p05": 0.01}}, "pass", "dcr_p05"),
        ({"limits": {"rule_violations": 0}}, "inconclusive", "no such score"),
    ],
)
def test_the_rules(arguments, expected, words):
    found, reasons = verdict(**arguments)
    assert found == expected
    assert words in reasons


def test_the_worst_row_decides_and_an_unmeasured_one_does_not_pass():
    good, bad, unknown = (
        Score(metric="hellinger", column=str(value), value=value, note="Why.") for value in (0.1, 0.3, None)
    )
    assert verdict(extra=[good, bad, unknown], limits={"hellinger": 0.2})[0] == "fail"
    assert verdict(extra=[good, unknown], limits={"hellinger": 0.2})[0] == "inconclusive"


def test_subgroups_and_subsets_do_not_change_the_verdict():
    assert (
        verdict(extra=[Score(metric="idr", subgroup="west", value=0.9), Score(metric="idr", detail="age", value=0.9)])[
            0
        ]
        == "pass"
    )
