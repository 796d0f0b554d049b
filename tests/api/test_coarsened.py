"""Candidates that hold some columns more coarsely than real does."""

import pandas as pd
import pytest

from synth_eval_spark import InputError, evaluate
from tests.support.episodes import visiting
from tests.support.tables import KNOWN, people, score

RULES = {"age": 5, "income": 2000, "admitted": "month", "job": {"mapping": {"job a": "job b"}}, "region": {"prefix": 1}}


def coarse(table):
    low = table["age"] // 5 * 5
    return table.assign(
        age=low.astype(str) + "-" + (low + 4).astype(str),
        income=table["income"] // 2000 * 2000 + 1000,
        admitted=table["admitted"].dt.strftime("%Y-%m"),
        job=table["job"].replace("job a", "job b"),
        region=table["region"].str[0],
    )


@pytest.mark.connect
def test_a_coarse_copy_is_a_copy(spark):
    real = people(250, 0).assign(list=[[1]] * 250)
    options = {"quasi_identifiers": KNOWN, "population": people(600, 1), "released": people(50, 2)[["age", "sex"]]}
    result = evaluate(real, coarse(real), coarsened=RULES, only="copies,identity", **options)
    assert (result._record.candidates["synthetic"].verdict, score(result, "exact_match_rate").value) == ("fail", 1)
    assert result._record.run.configuration["coarsened"]["age"] == {"band": 5}
    assert any("earlier release" in each and "finer values" in each for each in result._record.warnings)


def test_labels_that_were_not_declared_get_the_rule_that_fits(spark):
    real = people(200, 0)
    result = evaluate(real[["age", "sex"]], coarse(real)[["age", "sex"]], only="fidelity")
    assert any(
        "`coarsened` for 'age' to {band: 5}" in step for step in result._record.candidates["synthetic"].next_steps
    )


@pytest.mark.parametrize(
    ("column", "rule", "change", "said"),
    [
        ("income", 2000, lambda real: real["income"], "'income'.*finer values"),
        # Bands so narrow that each holds one true income.
        ("income", 0.5, lambda real: real["income"].head(20), "'income'.*finer values"),
        ("age", 5, lambda real: pd.Series("20-29", real.index), "'20-29', which straddles"),
        ("job", 5, lambda real: real["job"], "does not hold numbers"),
    ],
)
def test_what_is_refused(spark, column, rule, change, said):
    real = people(100, 0)[["sex", column]]
    with pytest.raises(InputError, match=said):
        evaluate(real, real.assign(**{column: change(real)}), coarsened={column: rule})


def test_linked_tables(spark):
    real, visits = visiting(150, 0)
    monthly = visits.assign(seen=visits["seen"].dt.to_period("M").dt.start_time)
    result = evaluate(
        real,
        real.assign(height=real["height"] // 10 * 10),
        person="patient",
        linked={"visits": {"real": visits, "synthetic": monthly, "order": "seen"}},
        coarsened={"height": 10, "visits.seen": "month"},
        only="fidelity",
    )
    assert {each.value for each in result._record.scores if each.metric == "hellinger_mean"} == {0}
