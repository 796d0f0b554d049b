"""Fits, without Spark."""

import numpy as np
import pandas as pd
import pytest

from synth_eval_spark.families.utility.analyses.comparing import Analysed, overlap, same_conclusion
from synth_eval_spark.families.utility.analyses.design import Design, Factor, Number
from synth_eval_spark.families.utility.analyses.estimates import Estimate, Fitted
from synth_eval_spark.families.utility.analyses.kernel import fit_records
from synth_eval_spark.model.roles import REAL, TableId
from synth_eval_spark.report.reasons import words
from tests.support.utility import regression

CANDIDATE, LEVELS = TableId("synthetic", "made"), ("a", "b", "c")


def table(model, rows=900, seed=0):
    rng = np.random.default_rng(seed)
    made = pd.DataFrame({"x": rng.normal(500, 30, rows), "z": rng.lognormal(0, 1, rows), "g": rng.choice(LEVELS, rows)})
    made = made.assign(w=rng.uniform(0.5, 300, rows), person=rng.integers(0, rows // 4, rows))
    mean = (made["x"] - 500) / 40 + 0.6 * (made["g"] == "b") + np.sin(made["person"]) / 2
    outcomes = {"logistic": rng.logistic(mean) > 0, "poisson": rng.poisson(np.exp(mean + 6))}
    return made.assign(y=outcomes.get(model, rng.normal(mean) + 1e6))


def fitted(model, rows, weighted=False, clustered=False):
    numbers = () if model == "mean" else (Number("x", "", 490, 150, 1), Number("z", "", 1, 30, 1))
    design = Design(model, numbers, (Factor("g", "", (*LEVELS, None)),), weighted, clustered)
    records = np.zeros(len(rows), design.record)
    records["outcome"], records["levels"][:, 0] = rows["y"], rows["g"].map(LEVELS.index)
    records["weight"][:], records["person"][:] = rows[["w"]], rows[["person"]]
    for place, number in enumerate(numbers):
        records["numbers"][:, place] = (rows[number.name] - number.centre) / number.scale
    return Fitted(design, fit_records(design, records), 10, "it")


def estimates(real, candidate=None, metric="estimate_synthetic", **options):
    scores = Analysed("a", {REAL: real, CANDIDATE: candidate or real}, **options).scores(CANDIDATE)
    return {(s.column, s.subgroup): s.note or (s.value, s.low, s.high) for s in scores if s.metric == metric}


@pytest.mark.parametrize("clustered", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("model", ["linear", "logistic", "poisson", "mean"])
def test_estimates_and_intervals_are_those_of_statsmodels(model, weighted, clustered):
    rows = table(model)

    def expect(own, predictors, references):
        design = own["w"] if weighted else None, own["person"] if clustered else None
        return regression(model.replace("mean", "linear"), own["y"], own[predictors], references, *design)

    if model == "mean":
        expected = {("g", level): expect(own, [], {})[None, None] for level, own in rows.groupby("g")}
    else:
        expected = expect(rows, ["x", "z", "g"], {"g": "a"})
    found = estimates(fitted(model, rows, weighted, clustered))
    assert found == {term: pytest.approx(each, abs=1e-7) for term, each in expected.items()}


def test_collinear_predictors_get_a_note_and_the_rest_keep_their_estimates():
    rows = table("linear")
    found = estimates(fitted("linear", rows.assign(z=rows["x"] * 2.54)))
    assert "collinear" in found["x", None] and "collinear" in found["z", None]
    assert found["g", "b"] == pytest.approx(regression("linear", rows["y"], rows[["x", "g"]], {"g": "a"})["g", "b"])


@pytest.mark.parametrize("model", ["logistic", "poisson"])
def test_a_level_that_never_has_the_outcome_gets_a_note_and_the_rest_are_as_without_it(model):
    rows = table(model)
    found, others = estimates(fitted(model, rows.assign(y=rows["y"] * (rows["g"] != "c")))), rows[rows["g"] != "c"]
    assert "Separation" in found.pop(("g", "c"))
    expected = regression(model, others["y"], others[["x", "z", "g"]], {"g": "a"})
    assert found == {term: pytest.approx(each, abs=1e-6) for term, each in expected.items()}


@pytest.mark.parametrize(
    ("outcome", "note"), [("x > 500", "Separation"), ("x < 0", "Separation"), ("x", "an outcome from 0 to 1")]
)
def test_a_logistic_model_that_can_t_be_fitted_has_only_notes(outcome, note):
    rows = table("logistic")
    assert all(note in each for each in estimates(fitted("logistic", rows.assign(y=rows.eval(outcome)))).values())


def test_a_level_that_the_candidate_lacks_gets_a_note():
    rows = table("linear")
    without = {level: estimates(fitted("linear", rows), fitted("linear", rows[rows["g"] != level])) for level in "ab"}
    assert without["b"]["g", "b"] == "No one in it has this level." and isinstance(without["b"]["g", "c"], tuple)
    assert "reference level" in without["a"]["g", "c"] and isinstance(without["a"]["x", None], tuple)


@pytest.mark.parametrize("model", ["mean", "linear"])
def test_a_level_of_a_few_people_is_not_named_however_many_rows_they_have(model):
    rows = table("linear")
    rows["person"] = rows["person"].where(rows["g"] != "c", -1 - rows["person"] % 9)
    found = estimates(fitted(model, rows, clustered=True), metric="estimate_real")
    assert ("g", "c") not in found and "fewer than 10" in found["g", "(other values)"]


def test_overlap_and_conclusions_by_hand():
    real, near, across = Estimate(2, 0.5, 1, 3), Estimate(4, 1, 2, 6), Estimate(1, 1, -1, 3)
    assert overlap(real, near) == (1 / 2 + 1 / 4) / 2 and overlap(real, Estimate(5, 0.5, 4, 6)) == -0.5
    assert same_conclusion(real, near, False) and not same_conclusion(real, across, False)
    precise = [Estimate(value, 0.01, value - 0.02, value + 0.02) for value in (100, 104, 106)]
    assert [same_conclusion(precise[0], each, True) for each in precise] == [True, True, False]


def test_no_one_s_amount_follows_from_a_sparse_outcome_or_by_subtraction():
    rows = table("linear")
    sparse = rows.assign(y=rows["y"] * ((rows["g"] != "c") | (rows.index == rows["g"].eq("c").idxmax())))
    assert "other than 0" in estimates(fitted("mean", sparse))["g", "c"]
    lone = fitted("mean", pd.concat([rows[rows["g"] != "c"], rows[rows["g"] == "c"][:1]]))
    assert (len(estimates(lone)), len(estimates(lone, shares_its_outcome=True))) == (2, 1)


def test_only_a_sure_reversal_is_a_loss_although_counts_vary_more_than_the_model_says():
    def losses(real, own):
        return list(Analysed("a", {REAL: fitted("poisson", real), CANDIDATE: fitted("poisson", own)}).losses(CANDIDATE))

    tables = [table("poisson", seed=seed) for seed in range(8)]
    assert not any(losses(tables[0], each) for each in tables[1:])
    loss = losses(tables[0], tables[1].assign(x=1000 - tables[1]["x"]))[0]
    assert "'x' runs the opposite way" in words(loss.reason)[0]
