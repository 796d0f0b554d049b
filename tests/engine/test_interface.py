"""Nothing asks which engine it has: a difference between them belongs in their interface."""

import ast

import pytest

from tests.support.processes import ROOT

PACKAGE = ROOT / "synth_eval_spark"
TELLING = {"is_embedded", "EmbeddedEngine", "SparkEngine"}
MAY_ASK = ("engine/lookup.py", "engine/embedded/", "engine/spark/")
MAY_CHOOSE = ("api/engines.py", "cli/demonstrating.py")  # They read the option `engine`, before any has started.


def names_an_engine(source):
    nodes = list(ast.walk(ast.parse(source)))
    return bool(TELLING & {getattr(node, field, None) for node in nodes for field in ("id", "attr", "name")})


def compares_an_engine(source):
    comparisons = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Compare))
    return any(getattr(part, "value", None) in ("embedded", "spark") for each in comparisons for part in ast.walk(each))


@pytest.mark.parametrize(("asks", "allowed"), [(names_an_engine, MAY_ASK), (compares_an_engine, MAY_CHOOSE)])
def test_no_other_module_asks(asks, allowed):
    asking = [path.relative_to(PACKAGE).as_posix() for path in PACKAGE.rglob("*.py") if asks(path.read_text())]
    assert asking
    assert [name for name in asking if not name.startswith(allowed)] == []
