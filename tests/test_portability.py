"""What Spark Connect, serverless compute or Spark 3.5 would refuse."""

import ast

import pytest

from tests.support.processes import ROOT

BANNED = {
    *("rdd", "sparkContext", "_jvm", "_jdf", "_jsc", "_sc", "foreach", "foreachPartition", "createGlobalTempView"),
    *("cache", "persist", "unpersist", "checkpoint", "localCheckpoint", "cacheTable", "conf"),
    *("applyInArrow", "toArrow", "try_cast", "toPandas", "toLocalIterator", "DeltaTable", "stop"),
}
ALLOWED = {
    "synth_eval_spark/engine/spark/engine.py": {"persist", "unpersist"},  # It carries on if it is refused.
    "synth_eval_spark/engine/embedded/session.py": {"stop"},  # The session is its own, never the user's.
}
SOURCES = [path for folder in ("synth_eval_spark", "jobs", "notebooks") for path in (ROOT / folder).rglob("*.py")]


def banned_in(source):
    tree = ast.parse(source)
    attributes = {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
    return (attributes | {node.name for node in ast.walk(tree) if isinstance(node, ast.alias)} - {"cache"}) & BANNED


@pytest.mark.parametrize("path", SOURCES, ids=lambda path: str(path.relative_to(ROOT)))
def test_no_banned_call(path):
    assert banned_in(path.read_text()) == ALLOWED.get(path.relative_to(ROOT).as_posix(), set())


def test_the_ban_can_fail():
    assert banned_in("frame.cache().rdd; spark.conf.set('a', 1)") == {"cache", "rdd", "conf"}
