"""What the first page says and draws, on a saved result that is altered in memory."""

from dataclasses import replace
from html import unescape

import pytest

from synth_eval_spark import read_json
from synth_eval_spark.display import svg
from synth_eval_spark.families.audit.charts import columns
from synth_eval_spark.model.reasons import Reason
from synth_eval_spark.model.record import Mending, Try
from synth_eval_spark.model.scores import Score, Scores
from synth_eval_spark.report.first_page import decision
from synth_eval_spark.report.html import notebook_summary
from synth_eval_spark.report.reasons import all_words
from synth_eval_spark.report.standing import chart, standing
from synth_eval_spark.report.terminal import as_text, summary
from synth_eval_spark.verdict.text_only import IMPROVE, SIGN_OFF
from tests.support.results import FIXTURE


@pytest.fixture
def record():
    return read_json(FIXTURE)._record


def scores(record):
    return {name: Scores(record.scores, name) for name in record.candidates}


def everywhere(record):
    texts = unescape(notebook_summary(record)), as_text(summary(record)), as_text(summary(record, verbose=True))
    return [" ".join(text.split()) for text in texts]


@pytest.mark.parametrize(
    ("verdict", "usable", "expected"),
    [
        ("pass", True, "Yes, if the committee agrees: only 'fresh' passed the checks and is usable."),
        ("pass", None, "Yes, if the committee agrees: only 'fresh' passed the checks; usefulness was not measured."),
        ("pass", False, "Not as it is: 'fresh' passed the checks, but is not usable."),
        ("inconclusive", True, "Not yet: the checks could have missed a leak in 'fresh'."),
        ("fail", True, "No: every candidate failed the checks."),
    ],
)
def test_the_decision(record, verdict, usable, expected):
    record.candidates["fresh"] = replace(record.candidates["fresh"], verdict=verdict, usable=usable)
    assert decision(record) == expected


def test_a_table_that_is_not_usable_is_not_sent_for_approval_even_by_an_old_result(record):
    passed = Reason("passed")
    loss = Reason("not_usable", "dpc_mean", figures={"columns": ["a", "b"]})
    assert (all_words([passed])[1], all_words([passed, loss])[1]) == ([SIGN_OFF], [IMPROVE])
    record.candidates["fresh"].usable = False
    assert SIGN_OFF in record.candidates["fresh"].next_steps[0]
    assert not any(SIGN_OFF in text for text in everywhere(record)) and IMPROVE in everywhere(record)[0]


def test_a_pass_gives_the_share_that_is_named_once():
    passed = Reason("passed", figures={"named": {"value": 0.019, "high": 0.025}})
    tilt = Reason("tilt", "membership_tpr", figures={"value": 0.019, "detail": None})
    assert " ".join(all_words([passed, tilt])[0]).count("1.9%") == 1


def test_a_candidate_is_over_the_line_exactly_if_it_failed_whichever_check_that_was(record):
    copy, fresh = (standing(record, name, own) for name, own in scores(record).items())
    assert fresh.risk < 1 < 90 < copy.risk and max(copy.loss, fresh.loss) < 1
    few = {"metric": "exposed_people", "value": 50, "low": 40, "limit": 0, "outcome": "fail"}
    record.checks.append(replace(record.checks[0], candidate="fresh", **few))
    record.candidates["fresh"] = replace(record.candidates["fresh"], verdict="fail", usable=False)
    found = standing(record, "fresh", scores(record)["fresh"])
    assert found.risk == 40 and found.loss > 1


def test_what_is_not_known_is_drawn_outside_the_scale(record):
    record.candidates["fresh"] = replace(record.candidates["fresh"], verdict="inconclusive", usable=None)
    with svg.drawing():
        drawn = unescape(chart(record, scores(record)))
    assert "fresh: risk not known, loss not known" in drawn
    assert ">can't tell<" in drawn and ">not measured<" in drawn


def test_the_columns_that_the_attack_rests_on_are_drawn_for_a_failure(record):
    for name in record.candidates:
        shares = {"age": 0.01, "<i>": 0.6, "sex": 0}.items()
        record.scores += [Score(candidate=name, metric="column_exposure", column=c, value=v) for c, v in shares]
    with svg.drawing():
        (drawn,) = columns(record, scores(record))
    assert "copy: &lt;i&gt; 0.600, age 0.010." in drawn and "fresh" not in drawn and "<i>" not in drawn


def test_a_mend_shows_its_recipe_tries_and_cost(record):
    recipe = {"income": {"smooth": 0.01}, "age": {"band": 5}, "stay": {"clip": 0.005}, "a": {"pool": 10}, "b": "drop"}
    before = Try(recipe={}, verdict="fail", usable=True, causes=[("values", ["income"])])
    after = Try(recipe=recipe, verdict="pass", usable=True)
    before.scores, after.scores = {"dpc_mean_corrected": 0.004}, {"dpc_mean_corrected": 0.012}
    record.mending = Mending(candidate="fresh", source="a", before=before, tries=[after], most_tries=4, recipe=recipe)
    for expected in (
        "The leak was in the values of 'income'",
        "'income' was blurred with noise of about 1% in rank; 'age' was coarsened (in bands of 5)",
        "'a' had its categories of under 10 people pooled; 'b' was removed.",
        "from 0.004 to 0.012 in its links",
        "1 of at most 4",
    ):
        assert expected in everywhere(record)[0]
    assert "'fresh', as mended, passed" in decision(record)
    assert "did not pass as it came" in everywhere(record)[0] and "Not judged" not in everywhere(record)[0]
    record.mending = replace(record.mending, before=replace(before, verdict="pass", causes=[]), unjudged=["ref"])
    assert "'fresh' passed as it came" in everywhere(record)[0] and "still holds 'ref'" in everywhere(record)[0]
    record.mending = replace(record.mending, recipe=None, why_not="Nothing passed.")
    assert "No table was written. Nothing passed." in everywhere(record)[0]
