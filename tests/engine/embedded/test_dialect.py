"""Users' SQL gives the same on the embedded engine as on Spark, or is refused."""

import re
from datetime import datetime
from decimal import Decimal
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from synth_eval_spark import InputError, evaluate
from synth_eval_spark.engine.embedded.dialect import for_sail
from synth_eval_spark.engine.embedded.functions import FUNCTIONS
from synth_eval_spark.engine.embedded.session import embedded_session, is_installed
from synth_eval_spark.engine.expressions import users_sql

pytestmark = pytest.mark.skipif(not is_installed(), reason="The embedded engine needs PySpark 4.2")

EXPRESSIONS = [each.strip() for each in Path(__file__).with_name("expressions.sql").read_text().split(";")]
NUMBERS = [None, 0.0, 0.1, 2.5, 3.0, -3.5, 10.0, 1.45]
WHOLES = [None, 0, 1, 3, -7, 12]
TEXTS = [None, "", "abc", "ABC", "a_c", "1", " 2 ", "1.5", "é ß", "it's", "yes", "2020-01-05", "a\nb"]
TIMES = ["2020-02-29", "2020-02-29 13:05:07", "2019-12-31 23:00", "2021-01-31 01:00", "1950-03-30 06:00"]


def awkward_rows():
    times = [None, *map(datetime.fromisoformat, TIMES)]
    pairs = {"ab": NUMBERS, "ij": WHOLES, "tu": times, "de": [each and each.date() for each in times]}
    singles = {"s": TEXTS, "n": [None, "1", "02", "10"], "f": [None, None, True, True, False, False]}
    for names, values in pairs.items():
        singles |= dict(zip(names, zip(*product(values, repeat=2), strict=True), strict=True))
    rows = pd.DataFrame({name: [values[row % len(values)] for row in range(72)] for name, values in singles.items()})
    return rows.astype({"i": "Int64", "j": "Int64", "t": "datetime64[us]", "u": "datetime64[us]"}).assign(row=range(72))


def answers(spark, path):
    frame = spark.read.parquet(str(path))
    columns = (users_sql(frame, each).alias(f"_{place}") for place, each in enumerate(EXPRESSIONS))
    _, *found = zip(*sorted(frame.select("row", *columns).collect()), strict=True)
    return {
        sql: [float(each) if isinstance(each, Decimal) else each for each in column]
        for sql, column in zip(EXPRESSIONS, found, strict=True)
    }


def is_same(ours, sparks):
    return ours == (pytest.approx(sparks, rel=1e-9, abs=1e-6, nan_ok=True) if isinstance(sparks, float) else sparks)


@pytest.mark.jvm
def test_both_engines_work_out_the_same(spark, tmp_path):
    awkward_rows().to_parquet(tmp_path / "rows.parquet")
    expected = answers(spark, tmp_path / "rows.parquet")
    with embedded_session() as engine:
        found = answers(engine, tmp_path / "rows.parquet")
    assert [sql for sql in EXPRESSIONS if not all(map(is_same, found[sql], expected[sql]))] == []


def test_every_function_that_is_allowed_is_compared():
    assert FUNCTIONS - set(re.findall(r"(\w+)\(", " ".join(EXPRESSIONS))) == set()


@pytest.mark.parametrize("sql", ["initcap(s)", "`bitwise_not` (a | b)", "extract(dow from t)"])
def test_what_is_not_known_to_agree_is_left_to_spark(sql):
    with pytest.raises(InputError, match="engine spark"):
        for_sail(sql, lambda _: "timestamp_ntz")


def test_names_and_text_are_left_as_they_are():
    sql = "`~a / 0.5 f(` = '~(a) / 0.5 -- f(' or end > start"
    assert for_sail(sql, lambda _: "string") == ("((`~a / 0.5 f(` = '~(a) / 0.5 -- f(') or (end > start))")


@pytest.mark.parametrize("name", ["order", "show", "left", "date", "interval", "values", "2nd", "größe"])
def test_a_column_may_have_any_name_that_spark_allows(name):
    assert for_sail(f"{name} - 1 > 0", lambda _: "double") == f"(({name} - 1) > 0)"


def test_a_keyword_is_a_column_where_it_can_be_nothing_else():
    assert for_sail("case = 1 or from < to", lambda _: "double") == "((`case` = 1) or (`from` < to))"


def test_a_number_may_have_a_plus_sign():
    assert for_sail("z between -3 and +3", lambda _: "double") == "(z between -3 and 3)"


def test_the_time_between_two_dates_is_no_number():
    with pytest.raises(InputError, match="use datediff"):
        for_sail("e - d > 30", lambda part: "date" if part in "de" else "daytimeinterval")


@pytest.mark.parametrize(
    ("condition", "fix"), [("came > 2020", "in quotes"), ("went - came < interval 1 year", "months_between")]
)
def test_what_spark_would_not_compare_is_refused(tmp_path, condition, fix):
    days = pd.date_range("2019-06-01", periods=400).date
    pd.DataFrame({"came": days, "went": days[::-1]}).to_parquet(path := tmp_path / "a.parquet")
    with pytest.raises(InputError, match=fix):
        evaluate(path, path, where=condition, only="fidelity", engine="embedded")


def test_a_condition_can_guard_a_division():
    table = pd.DataFrame({"cost": np.arange(1600) % 4 + 0.5, "days": np.arange(1600) // 4 % 4})
    rules = {"cheap": "days = 0 or cost / days < 1"}
    result = evaluate(
        table, table, rules=rules, where="cost > 1 and days / (cost - 0.5) < 9", only="fidelity", engine="embedded"
    )
    assert result.scores.groupby("metric")["value"].first()["rule_violations"] == pytest.approx(6 / 12, abs=0.005)


def test_rules_filters_and_analyses_are_all_reworded():
    table = pd.DataFrame({"a": np.arange(1600) % 4, "b": np.arange(1600) // 4 % 4})
    either = "~(cast(a as int) | cast(b as int))"
    result = evaluate(
        table,
        table,
        where=f"{either} != -1",
        rules={"both bits": f"{either} = -4"},
        analyses={"rate": {"outcome": f"{either} = -4", "where": f"{either} != -2"}},
        only=["fidelity", "utility"],
        engine="embedded",
    )
    first = result.scores.groupby("metric")["value"].first()
    assert (first["rule_violations"], first["estimate_synthetic"]) == pytest.approx((6 / 15, 9 / 12), abs=0.005)


@pytest.mark.parametrize(
    "sql",
    [
        *("split(s, '')", r"split(s, '\\s*')", "split(s, '|')", "floor(a, 1)", "string(e - d)", "trunc(d, 'day')"),
        *("s rlike '[[:alpha:]]'", r"s rlike '\\p{Alpha}'", "s rlike 'a*+a'", r"regexp_replace(s, '(a)', '\\1')"),
        "to_timestamp(1)",
    ],
)
def test_what_is_known_to_differ_is_left_to_spark(sql):
    with pytest.raises(InputError, match="engine spark"):
        for_sail(sql, lambda part: "date" if part in "de" else "daytimeinterval" if "datediff" in part else "string")


def test_two_lists_with_nothing_in_common_leave_a_missing_value_unknown():
    table = pd.DataFrame({"a kind": ["a", "b", "c", None] * 100, "b": np.arange(400) % 7})
    both = "`a kind` in ('a', 'b') and `a kind` in ('c', 'd')"
    result = evaluate(table, table, rules={"both": both}, only="fidelity", engine="embedded")
    assert result.scores.groupby("metric")["value"].first()["rule_violations"] == pytest.approx(0.75, abs=0.005)
