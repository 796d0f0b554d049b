"""The arithmetic, the ladder and the allowance for tries, without an engine."""

import numpy as np
import pyarrow as pa
import pytest
import yaml

from synth_eval_spark import InputError
from synth_eval_spark.mending.kernel import Change, Read, changed
from synth_eval_spark.mending.ladder import Ladder
from synth_eval_spark.mending.moving import Shape, in_order
from synth_eval_spark.mending.recipes import parse_recipe, written
from synth_eval_spark.mending.telling import in_line
from synth_eval_spark.model.policy import POLICY
from synth_eval_spark.model.record import Check
from synth_eval_spark.values.canonical import Conventions
from synth_eval_spark.verdict.cause import Cause
from synth_eval_spark.verdict.checks import default_limits
from synth_eval_spark.verdict.tries import allowance, too_close


def test_a_recipe_is_printed_as_it_is_read():
    given = {"a: b": "smooth", "no": {"smooth": 0.03}, "age": {"band": 5}, "born": {"date": "year"}, "note": "drop"}
    printed = "\n".join(in_line({name: step}) for name, step in written(parse_recipe(given)).items())
    assert yaml.safe_load(printed) == given


@pytest.mark.parametrize("step", [{"smooth": 0.3}, "shuffle", "band", {"smooth": 0.01, "clip": 0.01}, {}, None, True])
def test_heavy_noise_and_unknown_steps_are_refused(step):
    with pytest.raises(InputError):
        parse_recipe({"income": step})


def climbed(*causes):
    ladder, recipes = Ladder({"pay": "number", "job": "category", "born": "date"}, lambda _: 500), []
    while (rungs := ladder.climb(causes)) != ladder.taken:
        ladder.taken = rungs
        recipes.append(written(ladder.recipe(rungs)))
    return recipes


def test_the_ladder_goes_from_the_least_harmful_step():
    steps = [each["pay"] for each in climbed(Cause("values", ("pay",)))]
    assert steps == ["smooth", {"smooth": 0.03}, {"band": 500}, "drop"]
    together = climbed(Cause("parts", ("job", "pay")))
    assert together[0] == {"pay": "smooth"}
    assert together[3:5] == [{"pay": {"band": 500}, "job": {"pool": 10}}, {"pay": {"band": 500}, "job": "drop"}]
    assert climbed(Cause("identifier", ("pay",)), Cause("values", ("pay",))) == [{"pay": "drop"}]
    assert climbed(Cause("classes", ("born", "job")))[0] == {"born": {"date": "month"}}
    assert climbed(Cause("rows"), Cause("subgroup", ("job",))) == []


@pytest.mark.parametrize(
    ("low", "value", "high", "is_close"),
    [(0.005, 0.012, 0.03, False), (0.029, 0.045, 0.06, True), (0, 0.02, 0.095, True)],
)
def test_a_try_must_pass_with_room_to_spare(low, value, high, is_close):
    figures = {"value": value, "low": low, "high": high, "baseline": 0.01, "limit": 0.03}
    check = Check(candidate="a", metric="membership_tpr", whose="", outcome="pass", **figures)
    assert bool(list(too_close([check], list(default_limits(True).values()), POLICY))) == is_close
    assert (allowance(1), round(allowance(POLICY.most_tries), 2)) == (0, 0.22)


def test_every_two_dates_of_a_person_keep_their_order_however_far_they_are_thrown():
    rng = np.random.default_rng(0)
    people, old = np.sort(rng.integers(0, 150, 400)), rng.integers(0, 200, (3, 400)).astype(float)
    old[rng.random(old.shape) < 0.1] = np.nan
    thrown = list(old[:2] + rng.normal(0, 80, (2, 400)).round())
    new = np.array([*in_order(list(old[:2]), thrown, [old[2]], people, 1.0), old[2]])
    for person in np.unique(people):
        was, now = (each[:, people == person].ravel() for each in (old, new))
        np.testing.assert_array_equal(np.sign(was[:, None] - was), np.sign(now[:, None] - now))
    assert (np.abs(new - old)[:2] > 0).mean() > 0.75


def test_a_constant_stays_so_across_batches_and_the_noise_is_never_the_same():
    people = np.repeat(np.arange(50), 7)
    rows = pa.table({"_person": people, "_reversed": people < 0, "_new0": people * 1000.0 + 500})
    change = Change(Read(Conventions()), Shape(np.array([0.0, 5e4]), np.array([0.0, 1]), np.zeros(0), 0.01, 0.01))
    first, second = (pa.Table.from_batches(changed([change], rows.to_batches(5))).to_pandas() for _ in range(2))
    assert first.groupby("_person")["_new0"].agg(["size", "nunique"]).drop_duplicates().to_numpy().tolist() == [[7, 1]]
    assert (first["_new0"] != second["_new0"]).mean() > 0.9
