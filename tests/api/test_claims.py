"""Whole runs on mechanisms whose ε is known."""

import json

import numpy as np
import pandas as pd
import pytest

from synth_eval_spark import InputError, evaluate, read_json
from synth_eval_spark.api.options import parse_settings
from synth_eval_spark.cli.flags import claim
from tests.support.tables import score

SHAPE = (25, 25, 20)
CELLS = np.prod(SHAPE)
EPSILON = 1.5


def table(cells):
    codes = zip("abc", np.unravel_index(cells, SHAPE), strict=True)
    return pd.DataFrame({name: [f"{name}{each}" for each in code] for name, code in codes})


def randomised_response(cells, epsilon, skips_the_occupied=False):
    """A row for each cell that is said to have someone in it. One person changes one cell, so this is ε-private."""
    is_occupied = np.bincount(cells, minlength=CELLS) > 0
    lies = np.random.default_rng(1).random(CELLS) < 1 / (1 + np.exp(epsilon))
    return table(np.flatnonzero(is_occupied ^ (lies & ~(is_occupied & skips_the_occupied))))


REAL, FRESH, HOLDOUT = np.split(np.random.default_rng(2).integers(0, CELLS, 5000), [2000, 4000])
OPTIONS = {"only": "copies", "limits": dict.fromkeys(("idr", "membership_risk", "source_risk"))}


@pytest.fixture(scope="module")
def result(spark):
    candidates = {
        "sound": randomised_response(REAL, EPSILON),
        "too little noise": randomised_response(REAL, 3 * EPSILON),
        "no noise where people are": randomised_response(REAL, EPSILON, skips_the_occupied=True),
        "fresh": table(FRESH),
    }
    claims = dict.fromkeys(candidates, EPSILON) | {"fresh": 0}
    return evaluate(table(REAL), candidates, table(HOLDOUT), epsilon=claims, delta_dp=1e-7, **OPTIONS)


def test_a_true_claim_is_not_refuted_although_the_bound_comes_near_it(result):
    assert EPSILON / 2 < score(result, "audited_epsilon", "sound").value <= EPSILON
    assert result.checks.query("candidate == 'sound' and metric == 'audited_epsilon'")["outcome"].tolist() == ["pass"]


@pytest.mark.parametrize("bug", ["too little noise", "no noise where people are"])
def test_a_planted_bug_fails_with_its_own_reason(result, bug):
    assert result.verdicts[bug] == "fail"
    assert any("less private than is claimed" in reason and "not 1.5" in reason for reason in result.reasons[bug])


def test_a_low_bound_is_not_taken_for_proof(result, tmp_path):
    assert result.verdicts["fresh"] == "pass"
    assert "neither refuted nor proved: the attack shows nothing" in " ".join(result.reasons["fresh"])
    result.write_html(tmp_path / "report.html")
    assert "a low bound proves nothing" in (tmp_path / "report.html").read_text()


def test_a_saved_pass_is_held_to_its_claim_whatever_its_policy(result, tmp_path):
    result.write_json(path := tmp_path / "run.json")
    assert read_json(path)._record == result._record
    saved = json.loads(path.read_text())
    saved["run"]["policy"]["rules"] = [each for each in saved["run"]["policy"]["rules"] if each["role"] != "claim"]
    for each in saved["scores"]:
        each["value"] = 2 if each["metric"] == "audited_epsilon" else each["value"]
    path.write_text(json.dumps(saved))
    with pytest.raises(InputError, match="'fresh' is marked pass, but its score for audited_epsilon is past"):
        read_json(path)


def test_without_a_holdout_the_claim_is_said_to_be_unchecked(spark, command, tmp_path):
    for name, cells in (("real", REAL), ("synthetic", FRESH)):
        table(cells[:200]).to_csv(tmp_path / f"{name}.csv", index=False)
    tables = ("--real", tmp_path / "real.csv", "--synthetic", tmp_path / "synthetic.csv")
    claims = ("--epsilon", "synthetic=0", "--delta-dp", "1e-6")
    code, output, _ = command("run", *tables, *claims, "--only", "copies", "--json", tmp_path / "run.json")
    assert code == 4 and "Its claim of ε = 0 could not be checked" in " ".join(output.split())
    saved = read_json(tmp_path / "run.json")
    assert [saved._record.run.configuration[name] for name in ("epsilon", "delta_dp")] == [{"synthetic": 0}, 1e-6]
    assert all(score(saved, name).value is None for name in ("audited_epsilon", "membership_tpr", "membership_auc"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({"epsilon": bad}, "`epsilon` .* a number of 0 or more") for bad in (-1, "nan", "inf", "low", True, [1])),
        ({"epsilon": {"mine": -1}}, "a number of 0 or more"),
        ({"epsilon": {"mein": 1}}, "Unknown candidate in `epsilon`: 'mein'"),
        ({"delta_dp": 1}, "`delta_dp` .* under 1"),
        ({"epsilon": 0, "only": "identity"}, "`epsilon` needs the family copies"),
    ],
)
def test_a_claim_that_can_not_be_checked_as_given_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        parse_settings({"synthetic": {"mine": "mine.csv"}, **options})


@pytest.mark.parametrize("figures", [["1", "2"], ["a=1", "a=2"], ["1", "a=2"]])
def test_flags_that_claim_two_things_are_refused(figures):
    with pytest.raises(InputError, match="--delta-dp takes one number"):
        claim("delta_dp", figures)


def test_no_claim_is_not_recorded():
    assert not {"epsilon", "delta_dp"} & set(parse_settings({}).recorded())
