import numpy as np
import pandas as pd
import pytest

from synth_eval_spark import evaluate
from synth_eval_spark.counting import cell_scan as counts
from synth_eval_spark.search import queries
from synth_eval_spark.search import scan as neighbours
from tests.support import reference
from tests.support.tables import people, same, score, values

pytestmark = pytest.mark.connect
KNOWN, SECRETS = ["sex", "band", "region"], ["illness", "pay"]


def messy(rng, rows):
    """With missing values, ties, duplicates, and more levels than a pair keeps."""
    table = pd.DataFrame(
        {
            "sex": rng.choice(["f", "m"], rows),
            "band": rng.integers(0, 15, rows).astype(float),
            "region": rng.choice(list("abcde"), rows),
            "street": [f"street {number}" for number in rng.integers(0, 160, rows)],
            "pay": rng.lognormal(3, 1, rows).round(1),
            "illness": rng.choice(["x", "y", "z"], rows, p=[0.65, 0.25, 0.1]),
        }
    )
    table = table.mask(rng.random(table.shape) < 0.06)
    return pd.concat([table, table.head(rows // 20)], ignore_index=True)


def test_every_family_equals_the_slow_definitions_however_the_work_is_divided(spark, monkeypatch):
    rng = np.random.default_rng(1)
    real, holdout = messy(rng, 300), messy(rng, 200)
    synthetic = pd.concat([messy(rng, 220), real.sample(40, random_state=1)], ignore_index=True)
    monkeypatch.setattr(counts, "_CELLS_PER_TABLE", 1000)
    monkeypatch.setattr(neighbours, "QUERY_BYTES", 150_000)
    options = {"quasi_identifiers": KNOWN, "sensitive": SECRETS, "neighbours": 3, "membership_thresholds": [0.05]}
    result = evaluate(real, synthetic, holdout, queries="all", min_cell=1, **options)
    expected = (
        reference.fidelity(real, synthetic)
        | reference.copies(real, synthetic, holdout)
        | reference.proximity(real, synthetic, holdout, KNOWN, SECRETS, 3)
        | reference.disclosure(real, synthetic, KNOWN, SECRETS)
        | {("idr",): reference.identity(real, synthetic, KNOWN)}
        | {("idr", None, None, "sex, region"): reference.identity(real, synthetic, ["sex", "region"])}
        | {("idr", None, None, "band"): reference.identity(real, synthetic, ["band"])}
    )
    found = values(result)
    assert {place: found[(*place, *[None] * (5 - len(place)))] for place in expected} == same(expected)
    assert score(result, "idr").baseline == same(reference.identity(real, holdout, KNOWN))
    assert score(result, "hellinger", column="pay").baseline == same(
        reference.fidelity(real, holdout)["hellinger", "pay"]
    )
    assert all(each.value is not None or each.note for each in result._record.scores)


def test_a_long_tail_is_exact(spark):
    rng = np.random.default_rng(2)
    real, synthetic = (pd.DataFrame({"name": [f"n{n}" for n in rng.integers(0, top, 12_000)]}) for top in (6000, 7000))
    result = evaluate(real, synthetic, only="fidelity")
    for place, expected in reference.fidelity(real, synthetic).items():
        assert score(result, place[0], column="name").value == same(expected)


@pytest.mark.slow
def test_order_and_partitioning_change_no_score_even_when_queries_are_sampled(spark, tmp_path, monkeypatch):
    for name, seed in (("real", 0), ("synthetic", 1)):
        table = people(500, seed).astype({"admitted": str})
        pd.concat([table, *[table.head(1)] * 300]).to_parquet(tmp_path / f"{name}.parquet", index=False)
    frames = [spark.read.parquet(str(tmp_path / f"{name}.parquet")) for name in ("real", "synthetic")]
    options = {"quasi_identifiers": ["age", "sex"], "queries": 200}
    first = evaluate(*frames, **options)
    assert values(evaluate(*(frame.orderBy("weight").repartition(3) for frame in frames), **options)) == same(
        values(first)
    )
    assert score(first, "dcr_mean").rows == score(first, "near_copy_risk").rows == 200
    # Three eighths of real is one repeated row, whose copies must be drawn one by one, not all or none.
    assert 0.2 < score(first, "epsilon_identifiability").value < 0.45
    # Without the copies family the draw does not know how often rows repeat, and must still pick the same ones.
    monkeypatch.setattr(queries, "MOST_CELLS_IN_ONE_PASS", 0)  # So must a large table's, which takes two passes.
    alone = values(evaluate(*frames, **options, only="proximity"))
    assert alone == same({place: values(first)[place] for place in alone})
    assert (
        score(evaluate(*frames, **options, seed=1, only="proximity"), "dcr_mean").value
        != score(first, "dcr_mean").value
    )
