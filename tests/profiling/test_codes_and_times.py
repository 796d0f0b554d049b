"""Values that look like plain numbers or words, and are not."""

import numpy as np
import pandas as pd
import pytest

from synth_eval_spark import evaluate
from tests.support.tables import people, same, score

COUNT = np.arange(120)
DIAGNOSES = pd.DataFrame({"code": ["008.45", "530.1", "530.10", "496", "999.9", "038.0"] * 20, "age": COUNT % 60})


def test_dotted_codes_keep_their_zeros(spark):
    merged = DIAGNOSES.replace("530.10", "530.1")
    options = {"by": "code", "generalise": {"code": {"prefix": 3}}, "missing": ["999.9"], "only": "fidelity,copies"}
    result = evaluate(DIAGNOSES, merged, **options)
    assert score(result, "categories_lost", column="code").value == 1
    assert {"008.45", "530.10", "038.0", "(missing)"} < {cell.label for cell in result._record.distributions}
    assert {"008", "530", "038"} < {each.subgroup for each in result._record.scores}
    assert result.warnings == []


def test_a_copy_whose_codes_became_numbers_still_matches(spark):
    real = DIAGNOSES.replace("496", "V45.81")
    resaved = real.assign(code=[code if code[0] == "V" else f"{float(code):g}" for code in real["code"]])
    result = evaluate(real, resaved, only="copies")
    assert score(result, "exact_match_rate").value == 1
    assert "Save that column as text" in result.warnings[0]


def test_padded_and_hand_typed_fractions_are_still_numbers(spark):
    weights = 60 + COUNT % 40 / 4
    real = pd.DataFrame({"padded": [f"{n:06.2f}" for n in weights], "typed": [f"{n:.2f}" for n in weights]})
    real.loc[0, "typed"] = "60.0"
    result = evaluate(real, pd.DataFrame({"padded": weights, "typed": weights}), only="copies")
    assert set(result._record.columns.values()) == {"numeric"}
    assert (score(result, "exact_match_rate").value, result.warnings) == (1, [])


def test_conditions_see_clock_times_as_text_and_durations_as_seconds(spark):
    real = pd.DataFrame({"at": [f"{n // 10:02}:{n % 10 * 5:02}" for n in COUNT], "stay": pd.to_timedelta(COUNT, "h")})
    other = real.assign(stay=COUNT * 3600.0)
    options = {"quasi_identifiers": "at,stay", "generalise": {"at": {"prefix": 2}, "stay": {"band": 86400}}}
    result = evaluate(
        real,
        other,
        where="at >= '06:00'",
        rules={"short": "stay < 90 * 3600"},
        **options,
        only="fidelity,identity,copies",
    )
    assert result._record.columns == {"at": "numeric", "stay": "numeric"}
    assert (score(result, "exact_match_rate").value, score(result, "exact_match_rate").rows) == (1, 60)
    assert score(result, "rule_violations", detail="short").value == 0.5
    assert score(result, "idr", detail="at").value == same(6 / 60)


@pytest.mark.parametrize("date_format", ["%Y%m%d", "%d%m%Y"])
def test_a_date_format_applies_to_whole_numbers_that_are_dates(spark, date_format):
    dated = people(120, 0)[["admitted", "age"]].assign(loan=20200101 + COUNT % 60 * 7)
    dated.loc[:3, "admitted"] = None
    stored = dated.assign(admitted=dated["admitted"].dt.strftime(date_format).astype(float))
    month = dated["admitted"].dt.to_period("M").dt.to_timestamp()
    stored["month"], dated["month"] = month.dt.strftime(date_format.replace("%d", "00")).astype(float), month
    result = evaluate(stored, dated, readers={"real": {"date_format": date_format}}, only="copies")
    assert (score(result, "exact_match_rate").value, result.warnings) == (1, [])


def test_each_fault_gets_one_warning_with_its_fix(spark):
    real = pd.DataFrame({f"n{n}": COUNT % 50 for n in range(6)}).assign(scale=COUNT % 5)
    marked = {f"n{n}": np.where(n == COUNT % 6, "rare", COUNT % 50) for n in range(6)}
    result = evaluate(real, real.assign(**marked, scale=COUNT % 5 + 0.3), only="copies")
    marker, scale = result.warnings
    assert "('rare')" in marker
    assert "'n0', 'n1', 'n2', 'n3', 'n4', 'n5'" in marker
    assert "declare it numeric in `kinds`" in scale
