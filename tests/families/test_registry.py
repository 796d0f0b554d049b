import json

from synth_eval_spark import read_json
from synth_eval_spark.families.registry import FAMILIES, METRICS, OPTIONAL
from synth_eval_spark.model.reasons import Figures, MetricName, sentence
from synth_eval_spark.report.wording import plain
from tests.support.results import FIXTURE


def test_no_released_name_is_lost_or_declared_twice():
    released = json.loads(FIXTURE.read_text())
    assert {score["metric"] for score in released["scores"]} <= set(METRICS)
    assert list(OPTIONAL[:5]) == released["run"]["configuration"]["only"]
    assert len(METRICS) == sum(len(family.metrics) for family in FAMILIES)


def test_a_saved_reason_is_as_plain_as_a_live_one(tmp_path):
    result = read_json(FIXTURE)
    live = sentence(
        "The check on ", MetricName("dcr_p05"), " in 'idr' fails", Figures("idr", "at least 1e-05", 0.09), "."
    )
    result._record.candidates["copy"].reasons = [live]
    result.write_json(tmp_path / "run.json")
    saved = read_json(tmp_path / "run.json")
    assert saved.reasons["copy"] == ["The check on dcr_p05 in 'idr' fails (idr is at least 1e-05; the limit is 0.09)."]
    expected = "The check on “Distance to real people at the 5th percentile” in 'idr' fails."
    assert plain(saved._record.candidates["copy"].reasons[0]) == plain(live) == expected
