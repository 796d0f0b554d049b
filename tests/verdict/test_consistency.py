"""Saved results that were edited."""

import json
import shutil

import pytest
from deltalake import DeltaTable, write_deltalake

from synth_eval_spark import InputError, read_json
from synth_eval_spark.store.delta_store import Store
from synth_eval_spark.store.past_runs import read_history
from synth_eval_spark.verdict.checks import RAISED
from synth_eval_spark.verdict.text_only import IMPROVE
from tests.support.results import FIXTURE


def rows(saved, table, candidate, metric=None):
    return [each for each in saved[table] if each["candidate"] == candidate and metric in (None, each["metric"])]


def edit(table, candidate, metric, **fields):
    return lambda saved: [each.update(fields) for each in rows(saved, table, candidate, metric)]


def drop(table, candidate, metric=None):
    return lambda saved: [saved[table].remove(each) for each in rows(saved, table, candidate, metric)]


def mark(candidate, **fields):
    return lambda saved: saved["candidates"][candidate].update(fields)


def configure(**options):
    return lambda saved: saved["run"]["configuration"].update(options)


def add_score(metric, **fields):
    return lambda saved: saved["scores"].append({"candidate": "fresh", "metric": metric, **fields})


def as_a_pass(saved):
    saved["candidates"]["copy"] = saved["candidates"]["fresh"] | {"preferred": False}


def with_a_lookalike(saved):
    """Another that passes, with less faithful columns."""
    for table in ("scores", "checks"):
        saved[table] += [each | {"candidate": "twin"} for each in rows(saved, table, "fresh")]
    fresh = saved["candidates"]["fresh"]
    del fresh["reasons"][1:]
    saved["candidates"]["twin"] = fresh | {"preferred": False}
    edit("scores", "twin", "hellinger_mean", value=0.09)(saved)


def opened(edits, folder):
    saved = json.loads(FIXTURE.read_text())
    for each in edits:
        each(saved)
    (folder / "run.json").write_text(json.dumps(saved))
    return read_json(folder / "run.json")


PASSED, WITHIN = edit("checks", "copy", None, outcome="pass"), {"value": 0, "low": 0, "high": 0}
OVER = {"value": 0.03, "low": 0.02, "high": 0.04}
EDITS = {
    "'copy' is marked pass, but its check on copy_risk failed": [as_a_pass],
    "marked inconclusive, but its check on copy_risk failed": [mark("copy", verdict="inconclusive")],
    "check on copy_risk is past its limit": [as_a_pass, PASSED],
    "score for copy_risk is past the limit": [as_a_pass, PASSED, edit("checks", "copy", None, **WITHIN)],
    "past the limit of 0.01": [as_a_pass, PASSED, edit("checks", "copy", None, limit=1, whose=RAISED)],
    "check on idr is missing": [drop("checks", "fresh")],
    "'copy' is marked pass, but its score": [as_a_pass, drop("checks", "copy")],
    "score for near_copy_risk is past": [edit("scores", "fresh", "near_copy_risk", **OVER)],
    "score for dcr_p05 is past the limit of 0.9": [configure(limits={"dcr_p05": 0.9})],
    "check on idr was not computed": [edit("checks", "fresh", "idr", value=None, outcome="not computed")],
    "source_risk was not measured": [drop("scores", "fresh", "source_risk")],
    "identifier_risk was not measured": [add_score("identifier_risk", column="id", note="It may be a row number.")],
    "membership_risk is too imprecise": [edit("scores", "fresh", "membership_risk", high=0.25)],
    "not those of a pass": [mark("fresh", next_steps=["Write 'age' in the real table's units and codes."])],
    "next steps are not those": [mark("fresh", next_steps=[IMPROVE])],
    "the run had no holdout": [lambda saved: saved["run"]["inputs"].pop()],
    "no holdout was used": [
        lambda saved: saved["run"].update(holdout="set aside"),
        configure(limits={"near_copy_risk": None}),
    ],
    "its configuration is not": [configure(limits=[])],
    "usable, but its reasons say": [mark("copy", reasons=["It is not usable: its columns are too unlike real's."])],
    "usable, but its dpc_mean is past": [edit("scores", "fresh", "dpc_mean", value=0.06)],
    "dpc_mean_corrected is past": [
        add_score("dpc_mean_corrected", value=0.08),
        add_score("dpc_mean_allowed", value=0.07),
    ],
    "usable, but that was not measured": [drop("scores", "fresh", "hellinger_mean")],
    "reversed effect": [add_score("reversed_effect", column="a", other_column="b", value=1)],
    "out of order": [add_score("order_violations", column="a", other_column="b", value=0.3, rows=1500)],
    "'copy' is marked preferred": [mark("copy", preferred=True), mark("fresh", preferred=False)],
    "2 candidates are marked preferred": [with_a_lookalike, mark("twin", preferred=True)],
    "'fresh' ranks above it": [with_a_lookalike, mark("twin", preferred=True), mark("fresh", preferred=False)],
}


@pytest.mark.parametrize("message", EDITS)
def test_an_edited_result_is_refused(message, tmp_path):
    with pytest.raises(InputError, match=f"run.json disagrees with itself: .*{message}"):
        opened(EDITS[message], tmp_path)


def not_usable(saved):
    mark("fresh", usable=False, preferred=False)(saved)
    saved["candidates"]["fresh"]["reasons"].append("It is not usable: its columns are too unlike real's.")


def with_a_raised_limit(saved):
    raised = {"metric": "near_copy_risk", "limit": 0.05, "whose": RAISED, **OVER}
    saved["checks"].append(rows(saved, "checks", "fresh")[0] | raised)
    edit("scores", "fresh", "near_copy_risk", **OVER)(saved)


@pytest.mark.parametrize(
    "edits",
    [
        [with_a_lookalike],
        [with_a_raised_limit],
        [not_usable],
        [not_usable, mark("fresh", next_steps=[IMPROVE])],
        [edit(table, "fresh", "membership_risk", high=0.2) for table in ("checks", "scores")],
        [configure(limits={"of_a_later_release": 1}, usable_limits={"of_a_later_release": 1})],
        [edit("scores", "fresh", "dpc_mean", value=0.3), add_score("dpc_mean_corrected", value=0.01)],
    ],
    ids=[
        "two that pass",
        "a raised limit",
        "signed off",
        "held back",
        "a widened interval",
        "unknown limits",
        "a small candidate",
    ],
)
def test_what_a_run_could_have_written_opens(edits, tmp_path):
    assert opened(edits, tmp_path).verdicts["fresh"] == "pass"


@pytest.mark.jvm
def test_history_refuses_a_verdict_that_was_changed_or_added(spark, tmp_path):
    stored = DeltaTable(FIXTURE.with_name("delta") / "verdicts").to_pyarrow_table()
    passed = stored.set_column(stored.column_names.index("verdict"), "verdict", [["pass"] * len(stored)])
    for how, message in (("changed", "'copy' is marked pass, but its check"), ("added", "two verdicts")):
        store = Store.at(spark, shutil.copytree(FIXTURE.with_name("delta"), tmp_path / how))
        if how == "changed":
            shutil.rmtree(tmp_path / how / "verdicts")
        write_deltalake(tmp_path / how / "verdicts", passed, mode="append")
        with pytest.raises(InputError, match=f"Run 'format-1' in .* disagrees with itself: .*{message}"):
            read_history(store, None, 1)


def test_a_pass_that_looks_filtered_is_not_preferred(tmp_path):
    filtered = mark("fresh", reason_records=[{"code": "passed"}, {"code": "looks_filtered"}])
    assert opened([filtered, mark("fresh", preferred=False)], tmp_path).preferred is None
    with pytest.raises(InputError, match="looks filtered"):
        opened([filtered], tmp_path)
    with pytest.raises(InputError, match="0 candidates are marked preferred"):
        opened([mark("fresh", preferred=False)], tmp_path)
