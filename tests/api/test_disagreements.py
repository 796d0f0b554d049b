"""Tables that disagree, as real submissions do."""

import numpy as np
import pytest

from synth_eval_spark import evaluate
from tests.support.tables import KNOWN, people, score

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def result(spark):
    real, holdout, fresh = (people(1500, seed).assign(id=np.arange(1500) + seed * 10**6) for seed in range(3))
    for table in (real, holdout):
        table["weight"] = table["weight"].astype(object).mask(table.index < 40, "N")
    narrow = fresh.drop(columns=["job", "illness", "age"])
    candidates = {
        "narrow": narrow.rename(columns=str.upper).assign(extra=1),
        "whole": fresh,
        "rare": narrow.assign(income=narrow["income"].astype(object).mask(narrow.index < 25, "_RARE_")),
        "recoded": narrow.assign(sex=narrow["sex"].str[0]),
        "serial dates": narrow.assign(admitted=44_000),
        "real ids": narrow.assign(id=real["id"]),
    }
    limits = dict.fromkeys(("membership_risk", "source_risk"))
    return evaluate(real, candidates, holdout, quasi_identifiers=KNOWN, only="fidelity,identity,copies", limits=limits)


@pytest.mark.parametrize(
    "finding",
    [
        "'age', 'job', 'illness'",
        "in candidate 'narrow' but not in the real table): 'extra'",
        "25 values in column 'income' of candidate 'rare' are not numbers ('_rare_')",
        "column 'sex' of candidate 'recoded', about 100% of rows",
        "an identifier, checked only for overlap): 'id'",
    ],
)
def test_each_is_a_plain_finding(result, finding):
    assert any(finding in warning for warning in result.warnings)


def test_the_run_goes_on(result):
    assert result.verdicts["narrow"] == result.verdicts["rare"] == "pass"
    assert (
        score(result, "hellinger", "rare", column="income").value
        > score(result, "hellinger", "narrow", column="income").value
    )


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("whole", "could not be checked"),
        ("recoded", "coded differently"),
        ("serial dates", "can't be read as dates"),
        ("real ids", "real identifiers"),
    ],
)
def test_what_could_hide_a_match_is_inconclusive(result, name, reason):
    assert result.verdicts[name] == "inconclusive"
    assert reason in result.reasons[name][0]
