"""A result that holds its facts and its policy gives the run's verdict again, and is refused if it does not."""

import json
from dataclasses import replace

import pytest

from synth_eval_spark import InputError, evaluate, read_json
from synth_eval_spark.api.options import parse_settings
from synth_eval_spark.model.scores import Scores
from synth_eval_spark.store.delta_store import Store
from synth_eval_spark.store.past_runs import read_history
from synth_eval_spark.verdict.judge import Evidence, Judgement, judge
from tests.support.tables import people

OPTIONS = {"only": "identity,copies,fidelity", "limits": dict.fromkeys(("membership_risk", "source_risk"))}


@pytest.fixture(scope="module")
def result(spark):
    real, fresh = people(600, 0), people(600, 1)
    candidates = {"copy": real, "fresh": fresh, "recoded": fresh.assign(region=fresh["region"] + "!")}
    return evaluate(real, candidates, people(300, 2), quasi_identifiers="sex,region", **OPTIONS)


def reopened(result, path, edit=lambda saved: None):
    result.write_json(path)
    saved = json.loads(path.read_text())
    edit(saved)
    path.write_text(json.dumps(saved))
    return read_json(path)


def test_judging_a_saved_result_gives_what_the_run_did(result, tmp_path):
    record = reopened(result, tmp_path / "run.json")._record
    assert record == result._record
    assert result.verdicts == {"copy": "fail", "fresh": "pass", "recoded": "inconclusive"}
    for name, each in record.candidates.items():
        evidence = Evidence(name, Scores(record.scores, name), each.facts, record.run.holdout, parse_settings(OPTIONS))
        checks = [check for check in record.checks if check.candidate == name]
        assert judge(evidence, record.run.policy) == Judgement(each.verdict, each.usable, each.reason_records, checks)
        assert len(each.reason_records) == len(each.reasons)


def as_a_pass(name):
    def edit(saved):
        fresh = saved["candidates"]["fresh"]
        saved["candidates"][name] |= {key: fresh[key] for key in ("verdict", "reasons", "next_steps", "reason_records")}
        saved["checks"] = [each for each in saved["checks"] if each["outcome"] == "pass"]

    return edit


def mark(name, **fields):
    return lambda saved: saved["candidates"][name].update(fields)


EDITS = {
    "'copy' is marked pass, but its score for copy_risk is past": as_a_pass("copy"),
    "'recoded' is marked pass, but its reasons or next steps": as_a_pass("recoded"),
    "'fresh' is marked pass, but its reasons or next steps": mark("fresh", reason_records=[{"code": "no_checks"}]),
    "is marked inconclusive, but its scores give pass": mark("fresh", verdict="inconclusive"),
    "'recoded' is marked usable, but its reasons say": mark("recoded", usable=True),
}


@pytest.mark.parametrize("message", EDITS)
def test_an_edited_result_is_refused(message, result, tmp_path):
    with pytest.raises(InputError, match=f"disagrees with itself: .*{message}"):
        reopened(result, tmp_path / "run.json", EDITS[message])


def test_a_result_is_held_to_the_policy_of_its_own_run(result, tmp_path):
    def without_idr(saved):
        saved["run"]["policy"]["rules"][0]["metric"] = "of_a_later_release"
        for table in ("checks", "scores"):
            saved[table] = [each for each in saved[table] if each["metric"] != "idr"]

    assert reopened(result, tmp_path / "run.json", without_idr).verdicts == result.verdicts


@pytest.mark.jvm
@pytest.mark.connect
def test_the_delta_tables_hold_the_records_and_history_judges_them_again(spark, result, tmp_path):
    store, record = Store.at(spark, tmp_path / "delta"), result._record
    store.write(record)
    assert read_history(store, None, 1)[0].verdicts == result.verdicts
    first = store.read("verdicts").where("candidate = 'copy'").first().reason_records[0]
    assert (first.code, first.metric, json.loads(first.figures)["limit"]) == ("over_limit", "copy_risk", 0.01)
    edited = {**record.candidates, "recoded": replace(record.candidates["recoded"], verdict="fail")}
    store.write(replace(record, run=replace(record.run, run_id="edited"), candidates=edited))
    with pytest.raises(InputError, match="is marked fail, but its scores give inconclusive"):
        read_history(store, None, 2)
