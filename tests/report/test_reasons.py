"""Reasons in words, from their records and from results that have only the text."""

import re

import pytest

from synth_eval_spark import read_json
from synth_eval_spark.families.base import Review
from synth_eval_spark.families.copies import signs
from synth_eval_spark.model.reasons import Reason
from synth_eval_spark.model.record import Candidate
from synth_eval_spark.model.scores import Score, Scores
from synth_eval_spark.report import reasons
from synth_eval_spark.report.cures import RETRAIN
from synth_eval_spark.report.wording import lay, plain, with_interval
from tests.support.processes import ROOT
from tests.support.results import FIXTURE

CHECK = {
    "value": 0.3,
    "low": 1e-05,
    "high": 0.4,
    "baseline": 0,
    "limit": 0.09,
    "note": None,
    "rows": 9,
    "detail": "idr",
}
RECORDS = [
    Reason("over_limit", "identifier_risk", "idr", CHECK),
    Reason("over_limit", "dcr_p05", figures=CHECK),
    Reason("not_usable", "dpc_mean", figures={"columns": ["a", "{b}"]}),
    Reason("checks_dropped", figures={"metrics": ["copy_risk", "idr"]}),
]
CODES = {*reasons._TEXTS, *reasons._WORDERS}


def candidate(records):
    lines, steps = reasons.all_words(RECORDS)
    return Candidate(verdict="fail", usable=False, reasons=lines, next_steps=steps, reason_records=records)


@pytest.mark.parametrize(
    "records",
    [RECORDS, [], [Reason("of_a_later_release"), *RECORDS[1:]]],
    ids=["records", "text alone", "an unknown code"],
)
def test_plain_words_have_titles_and_no_figures_and_leave_users_text_alone(records):
    said = plain(candidate(records))
    assert said.of_verdict == [
        "It holds real identifiers: 40.0% of those in 'idr' appear in its column 'idr'.",
        "“Distance to real people at the 5th percentile” is 0.3, below the limit of 0.09.",
        "`limits` dropped these default checks: “Exact copies”, “Singling people out”.",
    ]
    assert said.loss == [
        "It is not usable: the links between its columns are too unlike real's, above all 'a' with '{b}'."
    ]
    assert (
        said.steps[-1]
        == "Change the generator until “Distance to real people at the 5th percentile” is within its limit."
    )


def test_a_saved_reason_is_as_plain_as_a_live_one(tmp_path):
    result = read_json(FIXTURE)
    live = result._record.candidates["copy"] = candidate(RECORDS)
    result.write_json(tmp_path / "run.json")
    saved = read_json(tmp_path / "run.json")
    assert saved.reasons["copy"][0].endswith(" (identifier_risk is at least 1e-05; the limit is 0.09).")
    assert saved._record.candidates["copy"].reason_records == RECORDS
    assert plain(saved._record.candidates["copy"]) == plain(live)


FAULT = {"notes": [], "by_earlier_releases": False, "by_free_text": False}
ATTACKED = [Reason("over_limit", metric, figures=CHECK | FAULT) for metric in ("membership_tpr", "exposed_people")]
COPIED = Reason("over_limit", "copy_risk", figures=CHECK)


def leak(kind, *columns):
    return Reason("leak", figures={"kind": kind, "columns": list(columns)})


def groups(risk):
    return Reason("exposed_groups", "copy_risk", "region", {"groups": ["north"], "risks": [risk], "more": 0})


@pytest.mark.parametrize(
    ("records", "cause", "cure"),
    [
        ([*ATTACKED, leak("values", "pay")], "the values of 'pay'", "blur the values of 'pay'. `synth-eval mend`"),
        ([*ATTACKED, leak("parts", "a", "b")], "'a', 'b' together", "drop one of 'a', 'b'. `synth-eval mend`"),
        ([*ATTACKED, leak("text", "note")], "the free text of 'note'", "text in 'note'. `synth-eval mend`"),
        ([RECORDS[0]], "an identifier, in 'idr'", "remove 'idr'. `synth-eval mend`"),
        ([Reason("over_limit", "idr", figures=CHECK | {"columns": ["age"]})], "detail of 'age'", "one of 'age'. `syn"),
        ([*ATTACKED, leak("rows")], "whole rows", "Retrain"),
        ([COPIED, leak("values", "pay")], "whole rows", "Retrain"),
        ([COPIED, groups(0.31)], "whole rows", "Retrain"),
    ],
)
def test_each_kind_of_leak_has_its_own_cure_and_no_other(records, cause, cure):
    said = plain(candidate(records))
    (named,) = said.causes
    assert cause in named and cure in said.steps[0]
    advice = " ".join(said.steps)
    assert (advice.count("larger leaves"), advice.count("mend`")) == ((1, 0) if cure == "Retrain" else (0, 1))
    assert "mend" not in " ".join(plain(candidate(records), may_mend=False).steps).lower()


def test_a_subgroup_is_a_cause_only_where_it_is_far_more_exposed_than_everyone():
    alike, apart = (plain(candidate([COPIED, groups(risk)])) for risk in (0.31, 0.9))
    assert "north" not in " ".join(alike.why) and "north" in " ".join(apart.why)
    assert "a subgroup, by 'region'" in apart.causes[1] and "groups of 'region'" in apart.steps[1]


def test_a_leak_of_no_known_kind_is_advised_to_retrain_once():
    assert reasons.all_words(ATTACKED)[1] == [RETRAIN]


@pytest.mark.parametrize(
    ("holdout", "advice"), [("none", "Split a holdout off"), ("set aside", "This holdout won't do")]
)
def test_a_run_that_was_given_a_holdout_is_not_told_to_give_one(holdout, advice):
    assert reasons.words(Reason("no_holdout", figures={"holdout": holdout}))[1].startswith(advice)


@pytest.mark.parametrize(("chance", "words"), [(0.079, "few in all"), (0.02, "52 of its rows .* would give about 20")])
def test_exact_matches_are_not_called_many_where_unrelated_people_give_more(chance, words):
    matches = Score(metric="exact_match_rate", value=0.052, baseline=chance, rows=1000)
    review = Review()
    signs.add_to(review, Scores([matches, Score(metric="copy_risk", value=0.004, low=0.001, high=0.007)], ""), True)
    assert re.search(words, reasons.words(review.signs["copying"])[0])


def test_a_count_has_one_lower_bound():
    count = {"value": 4990, "low": 4876, "high": 5000, "rows": 5000, "limit": 0}
    why, _ = reasons.words(Reason("over_limit", "exposed_people", figures=CHECK | FAULT | count))
    assert re.findall(r"at least ([\d,]+)", why) == ["4,870"] * 2
    assert "(4,870 to" in with_interval(Score(metric="exposed_people", value=4990, low=4876, high=5000))


def test_a_committee_reads_no_option_and_users_text_is_left_alone():
    assert lay("`where` failed. List '`kinds`' and \"it's `a`\" in `missing`, or see `linked.a.person` (idr).") == (
        "The filter on rows failed. List '`kinds`' and \"it's `a`\" in the list of markers for missing values, or see "
        "the setting “linked a person” (“Singling people out”)."
    )


def test_every_code_that_a_run_gives_has_words_and_is_in_the_manual():
    sources = (path for path in (ROOT / "synth_eval_spark").rglob("*.py") if path.name != "text_only.py")
    given = {code for path in sources for code in re.findall(r'Reason\(\s*"(\w+)"', path.read_text())}
    manual = (ROOT / "docs/delta-tables.md").read_text()
    assert len(given) > 15 and given <= CODES
    assert not [code for code in CODES if f"`{code}`" not in manual]
