"""A scan is given rows or people, and does not ask which. `api/parts.py` decides."""

import ast
import re

import pytest

from tests.support.processes import ROOT

PACKAGE = ROOT / "synth_eval_spark"
SEALED = ("families", "counting", "search", "secrecy", "verdict")
ASKING = (
    r"(?<!lookalikes)(?<!pairs)(?<!^self)\.person$",  # Those three are the exposure scan's pairs of a person and a row.
    r"settings\.(order|linked)$",
    r"unit(\.name)? [!=]= '(rows|people)'$",
    r"(config\.people|people\.arranging)$",
)


def questions_in(source):
    nodes = list(ast.walk(ast.parse(source)))
    texts = [ast.unparse(node) for node in nodes if isinstance(node, ast.Attribute | ast.Compare)]
    texts += [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    return [text for text in texts if re.search("|".join(ASKING), text)]


@pytest.mark.parametrize("folder", SEALED)
def test_no_one_asks_whether_the_run_has_person(folder):
    sources = {path.relative_to(PACKAGE).as_posix(): path.read_text() for path in (PACKAGE / folder).rglob("*.py")}
    assert sources
    assert {name: found for name, source in sources.items() if (found := questions_in(source))} == {}


@pytest.mark.parametrize(
    "source",
    [
        "least = 1 if run.settings.person else 2",
        "options = run.settings; options.person",
        "len(self.settings.linked)",
        "run.unit == 'people'",
        "from synth_eval_spark.people.arranging import Arranged",
    ],
)
def test_a_question_is_noticed(source):
    assert questions_in(source)
