import numpy as np
import pandas as pd

from synth_eval_spark import evaluate
from synth_eval_spark.report.terminal import as_text, summary
from tests.support.tables import score


def draw(rows, seed, linked=0.6):
    rng = np.random.default_rng(seed)
    job = rng.integers(0, 60, rows)
    trade = np.where(rng.random(rows) < linked, job, rng.integers(0, 60, rows))
    return pd.DataFrame(
        {
            "job": [f"job {each}" for each in job],
            "trade": [f"trade {each}" for each in trade],
            "pay": rng.normal(linked * 2 * np.sin(job)).round(2),
            "height": rng.normal(170, 10, rows).round(1),
        }
    )


def test_a_small_candidate_is_judged_by_what_it_lost_and_not_by_its_size(spark, tmp_path):
    result = evaluate(draw(5000, 1), {"fresh": draw(250, 2), "lost": draw(250, 3, 0)}, only="fidelity")
    assert result.usable == {"fresh": True, "lost": False}
    assert score(result, "dpc_mean", "fresh").value > 0.1 and score(result, "hellinger_mean", "fresh").value > 0.1
    assert "links between its columns are too unlike real's, above all 'job' with" in result.reasons["lost"][-1]
    assert not any("stray" in fix for fix in result._record.candidates["fresh"].fixes)
    result.write_html(tmp_path / "report.html")
    deciding = f"{score(result, 'dpc_mean_corrected', 'lost').value:.3f}"
    for shown in ((tmp_path / "report.html").read_text(), as_text(summary(result._record, True))):
        assert deciding in shown.split("decide whether it is usable")[1][:2000]
