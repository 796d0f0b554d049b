"""Which columns hold dates known in part, and what the options make of them."""

import numpy as np
import pandas as pd
import pytest

from synth_eval_spark import InputError, evaluate
from synth_eval_spark.config.settings import Settings
from synth_eval_spark.profiling.reading.dates import is_seen_as_text
from synth_eval_spark.values.text import Clue
from tests.support.tables import score

COUNT = np.arange(120)
MONTHS = pd.Series(pd.period_range("1974-01", periods=120, freq="M"))
FIRSTS = MONTHS.dt.to_timestamp()
YEARS = MONTHS.dt.asfreq("Y").dt.to_timestamp()


def test_a_copy_matches_with_its_dates_in_full_or_in_part(spark):
    mixed = [day[: (4, 7, 10)[n % 3]] for n, day in enumerate(FIRSTS.astype(str))]
    pairs = {
        "periods": (MONTHS, FIRSTS),
        "named": (MONTHS.dt.strftime("%b %Y"), FIRSTS.dt.date),
        "dotted": (MONTHS.dt.strftime("%m.%Y"), MONTHS.dt.strftime("%m.%Y").astype(float)),
        "full": (FIRSTS, MONTHS.dt.strftime("%m/%Y")),
        "mixed": (mixed, FIRSTS.where(COUNT % 3 > 0, YEARS)),
        "nearly_all_years": (YEARS.dt.strftime("%Y").where(COUNT > 0, "1974-01"), YEARS.dt.year),
        "gaps": (MONTHS.dt.strftime("UN-%b-%Y"), MONTHS.dt.strftime("%Y-%m-00")),
        "declared": (MONTHS.dt.strftime("%Y-%m"), FIRSTS),
    }
    real, copy = (pd.DataFrame({name: pair[side] for name, pair in pairs.items()}) for side in (0, 1))
    result = evaluate(real, copy, kinds={"declared": "categorical"}, only="copies")
    assert result._record.columns == dict.fromkeys(pairs, "numeric") | {"declared": "categorical"}
    assert (score(result, "exact_match_rate").value, result.warnings) == (1, [])


def test_what_only_looks_like_months_keeps_its_text(spark):
    columns = {
        "financial": [f"{2005 + n % 7}-{6 + n % 7:02}" for n in COUNT],
        "past_december": [f"{2010 + n % 4}/{11 + n % 4}" for n in COUNT],
        "codes": ["1234-05", "2001-03", "1999-11"] * 40,
        "bands": ["20-24", "10-12"] * 60,
        "longitude": [f"12.{1950 + n % 50}" for n in COUNT],
        "years": [str(1950 + n % 50) for n in COUNT],
    }
    table = pd.DataFrame(columns)
    numbers = {"longitude": {"band": 1}, "years": {"band": 10}}  # Bands are refused for dates.
    result = evaluate(table, table, quasi_identifiers=list(numbers), generalise=numbers, only="fidelity")
    assert {"2005-06", "2010/11", "2001-03", "10-12"} < {cell.label for cell in result._record.distributions}


def test_conditions_see_dates_or_the_text_that_they_ask_for(spark):
    mixed = [day[: (4, 7, 10)[n % 3]] for n, day in enumerate(FIRSTS.astype(str))]
    real = pd.DataFrame({"seen": MONTHS.astype(str), "born": MONTHS.dt.strftime("%b %Y"), "onset": mixed})
    rules = {"early": "year(born) < 1982", "text": "onset not like '____'", "same": "seen = born"}
    options = {"by": "born", "generalise": {"born": "year"}, "only": "fidelity,copies", "min_cell": 1}
    result = evaluate(real, real.assign(seen=FIRSTS), where="seen >= '1979-01'", rules=rules, **options)
    assert (score(result, "exact_match_rate").value, score(result, "exact_match_rate").rows) == (1, 60)
    assert [score(result, "rule_violations", detail=name).value for name in rules] == [24 / 60, 20 / 60, 0]
    assert {"1979", "1983"} < {each.subgroup for each in result._record.scores}


def seen_as_text(condition, clues=Clue.PARTIAL_DATE, **options):
    return is_seen_as_text("Born", clues, Settings(real="a", synthetic="b", where=condition, **options), print)


def test_a_condition_shows_whether_it_means_text():
    text = ["born = '1974-03'", "`Born` IN ('1974-03')", "'1974' <= born", "left(born, 4) = '1974'", "born LIKE '19%'"]
    dates = ["born < died", "year(born) > 1974", "born >= DATE '1974-03-01'", "born is null or note like 'born%'"]
    assert [each for each in text + dates if seen_as_text(each)] == text


@pytest.mark.parametrize(
    ("condition", "options", "fault"),
    [
        ("born > 1974", {}, "for a number"),
        ("born between '01/1974' and '06/1980'", {}, "not the order of time"),
        (None, {"by": "born", "generalise": {"born": {"prefix": 2}}}, "can't take a prefix"),
    ],
)
def test_a_use_that_would_be_wrong_in_silence_is_refused(condition, options, fault):
    with pytest.raises(InputError, match=f"'Born'.*{fault}"):
        seen_as_text(condition, Clue.PARTIAL_DATE | Clue.YEAR_LAST, **options)


def test_each_month_is_a_group_of_its_own(spark):
    table = pd.DataFrame({"month": ["2019-01", "2019-02", "2019-03"] * 40, "n": COUNT % 7})
    result = evaluate(table, table, by="month", only="fidelity")
    assert {each.subgroup for each in result._record.scores} >= set(table["month"])
