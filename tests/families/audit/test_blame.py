import numpy as np
import pytest

from synth_eval_spark.families.audit.attacking import attack
from synth_eval_spark.model.reasons import LEAK, Reason
from synth_eval_spark.verdict.cause import Cause, causes
from tests.support.attacking import gathered
from tests.support.tables import among, jittered, people

REAL, HOLDOUT, FRESH = people(3000, 1), people(1000, 2), people(3000, 3)
PART = ["admitted", "age", "job"]
TABLES = {
    "fresh": FRESH,
    "one column": FRESH.assign(income=REAL["income"].to_numpy()[::-1]),
    "a part": among(FRESH[:300].assign(**REAL[PART][:300]), FRESH),
    "copies": among(REAL[:600], FRESH),
    "near copies": among(jittered(REAL[:600]), FRESH),
}


@pytest.fixture(scope="module")
def blames():
    targets, found = gathered(REAL, HOLDOUT, TABLES, known=["admitted", "age"], secrets=["job"])
    return {name: attack(targets, found.signs(name), found.own_signs(name)).blame for name in TABLES}


@pytest.mark.parametrize(
    ("name", "kind", "columns"),
    [
        ("fresh", None, []),
        ("one column", "values", ["income"]),
        ("a part", "parts", PART),
        ("copies", "rows", []),
        ("near copies", "rows", []),
    ],
)
def test_each_kind_of_leak_is_told_with_its_columns(blames, name, kind, columns):
    assert (blames[name].kind, sorted(REAL.columns[list(blames[name].places)])) == (kind, columns)


def test_the_column_that_was_dealt_out_gets_the_blame(blames):
    assert blames["one column"].shares[list(REAL).index("income")] > 0.9
    assert np.sum(blames["copies"].shares) == pytest.approx(1)


def test_the_causes_of_a_failure_come_hardest_first():
    values = Reason(LEAK, figures={"kind": "values", "columns": ["income"]})
    failed = [
        Reason("over_limit", metric, "id", {"detail": "ref"}) for metric in ("idr", "identifier_risk", "copy_risk")
    ]
    expected = [Cause("rows"), Cause("identifier", ("ref",)), Cause("values", ("income",)), Cause("classes", ("age",))]
    assert causes([values, *failed], ("age",)) == expected
    assert causes([Reason("exposed_groups", column="region")]) == []
