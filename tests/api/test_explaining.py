import numpy as np
import pandas as pd
import pytest

from synth_eval_spark import InputError, evaluate
from tests.support import reference
from tests.support.tables import KNOWN, people, same, score, values

pytestmark = pytest.mark.slow


def with_islands(rows, seed):
    """One region of about 1.5% of the people, and four of under ten people each."""
    table = people(rows, seed)
    table.loc[: rows // 66, "region"] = "Isles"
    table.loc[rows - 16 :, "region"] = np.repeat(["Rock a", "Rock b", "Rock c", "Rock d"], 4)
    return table


@pytest.fixture(scope="module")
def tables():
    real, synthetic, holdout = (with_islands(6000, seed) for seed in range(3))
    synthetic.loc[:39] = real.loc[:39]
    synthetic.loc[1000:1299, ["age", "job"]] = [5, "job a"]
    return real, synthetic, holdout


@pytest.fixture(scope="module")
def result(spark, tables):
    rules = {"no working children": "age >= 16 or job is null", "seen this century": "admitted >= '2000-01-01'"}
    options = {"quasi_identifiers": ["age", *KNOWN], "generalise": {"age": 10}, "sensitive": "illness"}
    return evaluate(*tables, by="region", rules=rules, **options)


def test_a_leak_in_one_small_region_is_named_although_every_national_share_passes(result):
    assert list(result.checks.query("outcome != 'pass'")["metric"]) == ["exposed_people"]
    findings = result._record.candidates["synthetic"].findings
    assert [line for line in findings if "copied beyond the limit" in line] == [
        "By region, people are copied beyond the limit in 'isles' (44.0%)."
    ]
    assert score(result, "membership_risk", subgroup="isles").low > 0.2
    assert "'region' matters most" in findings[0]


def test_subgroups_and_subsets_equal_separate_runs(result, tables):
    options = {"quasi_identifiers": ["age", *KNOWN], "generalise": {"age": 10}, "only": "identity,copies"}
    isles = evaluate(*tables, where="region = 'Isles'", **options)
    for metric in ("idr", "copy_risk"):
        own, separate = score(result, metric, subgroup="isles"), score(isles, metric)
        assert (own.value, own.low, own.baseline, own.rows) == same(
            (separate.value, separate.low, separate.baseline, 91)
        )
    real, synthetic, _ = (table.assign(age=table["age"] // 10) for table in tables)
    assert score(result, "idr", detail="age, region").value == same(
        reference.identity(real, synthetic, ["age", "region"])
    )
    assert "age in bands of 10" in score(result, "idr").note


def test_small_groups_are_pooled(result):
    groups = result.scores.query("metric == 'idr'").dropna(subset=["subgroup"]).set_index("subgroup")["rows"]
    assert set(groups.index) == {"north", "south", "east", "west", "isles", "(small groups, pooled)"}
    assert groups["(small groups, pooled)"] == 16


def test_the_fix_list(result):
    broken = score(result, "rule_violations", detail="no working children")
    assert (broken.value, broken.baseline) == (0.05, 0)
    assert score(result, "rule_violations", detail="seen this century").value == 0
    fixes = result._record.candidates["synthetic"].fixes
    assert "'no working children': 5.0% of rows" in fixes[0]
    assert any("inside the real range in 'age' (5.0% of rows)" in fix for fix in fixes)


def test_conditions_see_cleaned_values_and_numbers_can_be_grouped_in_bands(spark):
    real = people(400, 0)
    typed_by_hand = real.assign(age=real["age"].astype(str) + ".0", sex=real["sex"].str.upper() + " ")
    options = {
        "where": "age >= 40 and sex = 'Male'",
        "by": "age",
        "generalise": {"age": [60]},
        "rules": {"men": "sex = 'Male'"},
    }
    found = evaluate(real, {"clean": real, "messy": typed_by_hand}, only="fidelity,copies", **options)
    assert {each.rows for each in found._record.run.inputs} == {len(real.query("age >= 40 and sex == 'Male'"))}
    assert values(found, "messy") == same(values(found, "clean"))
    assert set(found.scores["subgroup"].dropna()) == {"under 60", "60 and over"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rules": {"typo": "aeg > 1"}}, "Rule 'typo' can't be used"),
        ({"where": "age >"}, "`where` can't be used"),
        ({"where": "age + 1"}, "`where` can't be used"),
        ({"where": "age > 200"}, "leaves no rows"),
        ({"quasi_identifiers": "sex", "generalise": {"sex": 5}}, "does not hold numbers"),
    ],
)
def test_a_condition_or_rule_that_can_t_apply_is_refused(spark, options, message):
    table = pd.DataFrame({"age": [20, 30], "sex": ["f", "m"]})
    with pytest.raises(InputError, match=message):
        evaluate(table, table, **options)
