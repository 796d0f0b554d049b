"""Try to get small counts back from everything that a run writes."""

import json

import numpy as np
import pandas as pd
import pytest

from synth_eval_spark import evaluate, read_json
from tests.support import snooping

pytestmark = pytest.mark.usefixtures("spark")
SUBJECTS = (
    "test",
    "job",
    "dose",
    "order_violations",
    "all negative",
    "not a pilot",
    "rate",
    "mean dose",
    "rule_violations",
)


def clinic(rng, rows, positive, rare_job, undosed, backwards):
    def few(count):
        return rng.permutation(rows) < count

    came = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, rows), "D")
    return pd.DataFrame(
        {
            "sex": rng.choice(["f", "m"], rows),
            "test": np.where(few(positive), "positive", "negative"),
            "job": np.where(few(rare_job), "diver", rng.choice(["clerk", "nurse", "pilot"], rows, p=[0.6, 0.3, 0.1])),
            "dose": np.where(few(undosed), np.nan, rng.integers(0, 500, rows)),
            "came": came,
            "left": came + pd.to_timedelta(np.where(few(backwards), -2, rng.integers(1, 9, rows)), "D"),
        }
    )


def recovered(seed, folder, **options):
    """Each (metric, count) that the reader gets right, and what else was written."""
    rng = np.random.default_rng(seed)
    rows, counts = int(rng.integers(1000, 1400)), [*rng.choice(range(2, 10), 3, replace=False), rng.integers(1, 5)]
    real = clinic(rng, rows, *counts)
    candidates = {"without": clinic(rng, rows, 0, 0, 0, 0), "with more": clinic(rng, rows, 150, 40, 0, 0), "copy": real}
    options |= {
        "quasi_identifiers": ["sex", "job"],
        "sensitive": ["test"],
        "rules": {"all negative": "test = 'negative'", "not a pilot": "job <> 'pilot'"},
        "analyses": {"rate": {"outcome": "test = 'positive'"}, "mean dose": {"outcome": "dose"}},
        "limits": {"rule_violations": 0.5},
        "only": "fidelity,identity,disclosure,proximity,utility",
        "queries": "all",
    }
    result = evaluate(real, candidates, clinic(rng, rows, *counts), json=folder / "run.json", verbose=True, **options)
    read_json(folder / "run.json").write_html(folder / "report.html")
    saved = json.loads((folder / "run.json").read_text())
    found = {*snooping.by_multiplying(saved, SUBJECTS, rows), *snooping.by_association(saved, "copy", "test", "sex")}
    found |= set(snooping.by_denominators(saved, ["mean dose"], rows))
    found |= set(snooping.by_solving(saved, "with more", candidates["with more"], "job", "diver"))
    pilots = next(row["baseline"] for row in saved["scores"] if row["detail"] == "not a pilot") * rows
    found |= {("partner", counts[1])} if abs(pilots - (real["job"] == "pilot").sum()) < 1e-6 else set()
    for text in (repr(result), (folder / "report.html").read_text(), json.dumps(saved["candidates"], indent=0)):
        if round(100 * counts[0] / rows, 1) in snooping.in_sentences(text, "Enforce the rule .{1,5}all negative"):
            found.add(("sentence", counts[0]))
    return {(metric, count) for metric, count in found if count in counts}, result


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (1, 2))])
def test_no_small_count_can_be_worked_out(seed, tmp_path):
    found, result = recovered(seed, tmp_path)
    assert found == set()
    assert result.verdicts["copy"] == "fail"
    assert (result.scores.query("candidate == 'copy' and metric in ('hellinger', 'dpc')")["value"] < 1e-9).all()


@pytest.mark.slow
def test_the_same_reader_gets_them_back_where_nothing_is_hidden(tmp_path):
    found, _ = recovered(0, tmp_path, min_cell=1)
    assert {metric for metric, _ in found} >= {
        *("hellinger", "total_variation", "association_real", "idr", "rule_violations", "order_violations"),
        *("attribute_accuracy", "estimate_real", "partner", "sentence"),
    }
