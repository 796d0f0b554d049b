"""Real generators' output, against scores from a separate implementation."""

import json

import pandas as pd
import pytest

from synth_eval_spark import evaluate
from synth_eval_spark.families.registry import FAMILY_OF
from tests.support.tables import score, values

CANDIDATES = ("ctgan", "mostly", "synthpop", "flip10")


def tables(adult, names=CANDIDATES):
    return adult / "real.csv.gz", {name: adult / f"{name}.csv.gz" for name in names}


@pytest.mark.adult
def test_every_expected_score_and_verdict(spark, adult):
    expected = json.loads((adult / "expected.json").read_text())
    # Three of its columns have rare categories, whose distances are otherwise approximate.
    result = evaluate(*tables(adult), adult / "holdout.csv.gz", min_cell=1, **expected["settings"])
    found = {(each.candidate, *each.place): each for each in result._record.scores}
    for each in expected["scores"]:
        own = found[each["candidate"], each["metric"], each.get("column"), each.get("other_column"), None, None]
        tolerance = 2e-4 if FAMILY_OF[each["metric"]].name == "proximity" else 1e-6
        for field in {"value", "low", "high"} & each.keys():
            # The file has ten significant digits, which for a large χ² is coarser than the tolerance.
            assert getattr(own, field) == pytest.approx(each[field], abs=tolerance, rel=1e-9), each
    assert result.verdicts == {"ctgan": "pass", "mostly": "pass", "synthpop": "fail", "flip10": "fail"}
    assert (result.usable["ctgan"], result.usable["mostly"], result.preferred) == (False, True, "mostly")


@pytest.mark.adult
def test_triple_distances_are_those_that_platzer_and_reutterer_published(spark, adult):
    published = {"mostly": 0.020447, "synthpop": 0.018545, "ctgan": 0.149206}
    real = pd.read_csv(adult / "real.csv.gz")

    def banded(column):
        own = real[column.name]
        if own.dtype == object:
            return column.where(column.isin(own.value_counts().index[:5]), "other")
        edges = own.quantile([0, 0.2, 0.4, 0.6, 0.8, 1]).unique()
        return "band " + pd.cut(pd.to_numeric(column, "coerce"), edges, labels=False, include_lowest=True).astype(str)

    candidates = {
        name: pd.read_csv(adult / f"{name}.csv.gz").apply(banded).replace(r"\.0$", "", regex=True) for name in published
    }
    result = evaluate(real.apply(banded), candidates, only="utility", min_cell=1)
    assert {name: score(result, "triple_distance_mean", name).value for name in published} == pytest.approx(
        published, abs=5e-7
    )


@pytest.mark.adult
def test_the_verdicts_without_the_holdout(spark, adult):
    closest_calls = tables(adult, ("mostly", "synthpop"))
    result = evaluate(*closest_calls, quasi_identifiers="age,sex,race", missing="?", only="identity,copies,proximity")
    assert result.verdicts == {"mostly": "inconclusive", "synthpop": "fail"}
    assert score(result, "dcr_mean", "mostly").rows == 20_000


@pytest.mark.adult
def test_the_cases_that_other_tools_get_wrong(spark, adult):
    for case in json.loads((adult.parents[1] / "cases.json").read_text()):
        only = sorted({FAMILY_OF[each["metric"]].name for each in case["expect"]} - {"identifiers"}) or "copies"
        found = values(
            evaluate(pd.DataFrame(case["real"]), pd.DataFrame(case["synthetic"]), only=only, **case["settings"])
        )
        for each in case["expect"]:
            place = each["metric"], each.get("column"), each.get("other_column"), None, None
            assert found[place] == pytest.approx(each["value"], abs=1e-6), case["name"]
