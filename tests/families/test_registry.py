import json

from synth_eval_spark.families.registry import FAMILIES, METRICS, OPTIONAL
from tests.support.results import FIXTURE


def test_no_released_name_is_lost_or_declared_twice():
    released = json.loads(FIXTURE.read_text())
    assert {score["metric"] for score in released["scores"]} <= set(METRICS)
    assert list(OPTIONAL[:5]) == released["run"]["configuration"]["only"]
    assert len(METRICS) == sum(len(family.metrics) for family in FAMILIES)
