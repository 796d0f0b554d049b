"""Reasons in words, from their records and from results that have only the text."""

import re

import pytest

from synth_eval_spark import read_json
from synth_eval_spark.model.reasons import Reason
from synth_eval_spark.model.record import Candidate
from synth_eval_spark.report import reasons
from synth_eval_spark.report.wording import plain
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
        said.steps[1]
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


def test_the_advice_to_retrain_is_given_once():
    exposed = CHECK | {"notes": [], "by_earlier_releases": False, "by_free_text": False}
    failures = [Reason("over_limit", metric, figures=exposed) for metric in ("membership_tpr", "exposed_people")]
    (step,) = reasons.all_words(failures)[1]
    assert step.startswith("Retrain") and "`matches`" in step


def test_every_code_that_a_run_gives_has_words_and_is_in_the_manual():
    sources = (path for path in (ROOT / "synth_eval_spark").rglob("*.py") if path.name != "text_only.py")
    given = {code for path in sources for code in re.findall(r'Reason\(\s*"(\w+)"', path.read_text())}
    manual = (ROOT / "docs/delta-tables.md").read_text()
    assert len(given) > 15 and given <= CODES
    assert not [code for code in CODES if f"`{code}`" not in manual]
