"""What is read from users' SQL without an engine."""

import subprocess
import sys

import pytest

from synth_eval_spark.config.sql.names import mentioned, names_in
from synth_eval_spark.config.sql.tree import parse
from synth_eval_spark.config.sql.uses import Use, uses_of


@pytest.mark.parametrize(
    ("sql", "keys"),
    [
        ("`Length of ``stay``` > year(born) + 2nd", {"length of `stay`", "born", "2nd"}),
        ("sex = 'age' /* income */ -- the patient's weight\n + height", {"sex", "height"}),
        (r"show || r'\' || order || 1D", {"show", "order"}),
        ("name = 'never closed", set()),
    ],
)
def test_columns_are_told_from_text_comments_and_functions(sql, keys):
    assert mentioned(sql) == keys


def test_a_name_with_dots_is_one_name():
    sql = "`my stays`.cost > .5 * stays . days"
    assert [(name.text, sql[name.start : name.end]) for name in names_in(sql)] == [
        ("my stays.cost", "`my stays`.cost"),
        ("stays.days", "stays . days"),
    ]


@pytest.mark.parametrize("sql", ["", "a >", "a b", "a; b", "(a", "'a"])
def test_what_is_not_one_expression_has_no_tree(sql):
    assert parse(sql) is None


@pytest.mark.parametrize(
    ("sql", "uses"),
    [
        ("concat(upper(name), (born)) = 'x'", {Use.TEXT}),
        ("case born when '1974' then 1 end = 1", {Use.TEXT}),
        ("case when ill then born else died end > seen", set()),
        ("coalesce(born, 'none') = x", {Use.TEXT}),
        ("born in ('1974-03-01', '1974-03-00')", {Use.FULL_DATE, Use.TEXT}),
        ("'1974' between born and died", {Use.TEXT, Use.ORDER_OF_TEXT}),
        ("born::int > x", {Use.NUMBER}),
        ("born < 2020 - 18", {Use.NUMBER}),
        ("year(born) < 2020 -- born like '19%'", set()),
    ],
)
def test_what_a_condition_takes_a_column_for(sql, uses):
    assert uses_of("Born", [sql]) == {Use.NAMED, *uses}


def test_a_condition_that_cannot_be_parsed_matters_only_to_its_columns():
    assert (uses_of("born", ["born >"]), uses_of("died", ["born >"])) == ({Use.UNKNOWN}, set())


def test_a_run_without_sql_does_not_load_the_parser():
    modules = "synth_eval_spark.cli.main, synth_eval_spark.api.steps, synth_eval_spark.families.fidelity.scan"
    subprocess.run([sys.executable, "-c", f"import sys, {modules}; assert 'sqlglot' not in sys.modules"], check=True)
