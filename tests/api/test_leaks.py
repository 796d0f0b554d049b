"""Planted leaks must never pass, and honest tables must never fail."""

import numpy as np
import pandas as pd
import pytest

from synth_eval_spark import ReleaseError, evaluate
from tests.support import reference
from tests.support.tables import KNOWN, people, score

pytestmark = pytest.mark.slow

ROWS = 4000
REAL = people(ROWS, 0).assign(id=np.arange(ROWS))


def fresh(rows, seed):
    return people(rows, seed).assign(id=np.arange(rows) + seed * 10**6)


def mixed(copied):
    return pd.concat([copied, people(ROWS - len(copied), 9)]).assign(id=np.arange(ROWS) + 10**6)


def jittered(table):
    rng = np.random.default_rng(3)
    return table.assign(
        income=table["income"] * rng.normal(1, 0.01, len(table)),
        weight=table["weight"] + rng.normal(0, 0.3, len(table)),
    )


LEAKS = {
    "verbatim": REAL,
    "5% copies": mixed(REAL.head(ROWS // 20)),
    "10% jittered": mixed(jittered(REAL.head(ROWS // 10))),
    "dates shifted": mixed(REAL.assign(admitted=REAL["admitted"] + pd.Timedelta(days=365))),
    "one column regenerated": mixed(REAL.assign(job=people(ROWS, 5)["job"])),
    "fresh ids": mixed(REAL),
    "200 verbatim rows": REAL.head(200).assign(id=np.arange(200) + 10**6),
}


def halfway(count, rows):
    """Rows midway between a few real people and their closest: near no one person, and from under 1% of them."""
    numbers = ["age", "income", "weight"]
    apart = reference.gower(SCALED, SCALED.head(count), SCALED, dict.fromkeys(SCALED, 1))
    first, second = REAL.head(count), REAL.iloc[apart.argsort()[:, 1]].reset_index(drop=True)
    middle = first.assign(
        **(first[numbers] + second[numbers]) / 2,
        admitted=first["admitted"] + (second["admitted"] - first["admitted"]) / 2,
    )
    return jittered(middle.sample(rows, replace=True, random_state=0)).assign(id=np.arange(rows) + 10**6)


SCALED = REAL.drop(columns="id").astype({"age": float}).assign(admitted=REAL["admitted"].astype("int64") * 1.0)
HONEST = {"a tenth": fresh(ROWS // 10, 2), "five times": fresh(5 * ROWS, 3)}


@pytest.fixture(scope="module")
def with_holdout(spark):
    return evaluate(
        REAL,
        LEAKS | HONEST | {"halfway": halfway(18, 600)},
        fresh(ROWS, 4),
        quasi_identifiers=KNOWN,
        only="identity,copies,proximity",
    )


@pytest.mark.parametrize("name", LEAKS)
def test_a_leak_fails_although_it_passes_idr(with_holdout, name):
    assert with_holdout.verdicts[name] == "fail"
    assert score(with_holdout, "idr", name).value < 0.09


def test_rows_made_between_a_few_real_people_fail(with_holdout):
    assert with_holdout.verdicts["halfway"] == "fail"
    assert "come from real people" in " ".join(with_holdout.reasons["halfway"])


def test_copying_five_in_a_hundred_gives_a_risk_of_five_in_a_hundred(with_holdout):
    assert score(with_holdout, "copy_risk", "5% copies").value == pytest.approx(0.05, abs=0.001)
    with pytest.raises(ReleaseError, match=r"'5% copies': fail\. It copies real people: 5\.0%"):
        with_holdout.require_pass()


def test_without_a_holdout_no_leak_passes(spark):
    verdicts = evaluate(REAL, LEAKS, quasi_identifiers=KNOWN, only="identity,copies,proximity").verdicts
    assert "pass" not in verdicts.values()
    assert verdicts["verbatim"] == verdicts["10% jittered"] == "fail"


def test_honest_tables_pass_unless_both_they_and_the_holdout_are_small(with_holdout):
    small = evaluate(REAL, HONEST, fresh(ROWS // 9, 4), quasi_identifiers=KNOWN)
    assert {name: with_holdout.verdicts[name] for name in HONEST} == dict.fromkeys(HONEST, "pass")
    assert small.verdicts == {"a tenth": "inconclusive", "five times": "pass"}
    assert "too few rows" in small.reasons["a tenth"][0]
    assert small.preferred == "five times"


@pytest.mark.parametrize(
    ("holdout", "why"),
    [
        (REAL.head(1000), "overlaps"),
        (fresh(1000, 4).assign(weight=lambda table: table["weight"] + 5), "differs in 'weight'"),
    ],
    ids=["inside real", "another population"],
)
def test_a_bad_holdout_is_set_aside(spark, holdout, why):
    candidates = {"copy": LEAKS["fresh ids"], "honest": HONEST["a tenth"]}
    result = evaluate(REAL, candidates, holdout, quasi_identifiers=KNOWN, only="identity,copies")
    assert any("set aside" in warning and why in warning for warning in result.warnings)
    assert result.verdicts == {"copy": "fail", "honest": "inconclusive"}
    assert "near_copy_risk" in set(result.checks["metric"])
    assert score(result, "idr", "honest").baseline is not None
