"""Finished results to write reports from."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from synth_eval_spark import read_json
from synth_eval_spark.counting.counts import Classes
from tests.support.processes import ROOT

FIXTURE = ROOT / "tests/fixtures/format-1/run.json"
HOSTILE = ["<script>alert(1)</script>", "$x$ and $\\y$", "[bold]年齢[/bold]", "الجنس"]


def widened(count):
    """The saved result, with its `income` column repeated under other names."""
    result, rng = read_json(FIXTURE), np.random.default_rng(0)
    record, names = (
        result._record,
        HOSTILE + [f"a rather long name for column {n}" for n in range(count - len(HOSTILE))],
    )
    record.columns |= dict.fromkeys(names, "numeric")
    for each in [each for each in record.scores if (each.metric, each.column) == ("hellinger", "income")]:
        record.scores += [replace(each, column=name, value=rng.random()) for name in names]
        pairs = combinations(names, 2)
        record.scores += [
            replace(each, metric="dpc", column=a, other_column=b, value=rng.random() / 10) for a, b in pairs
        ]
    income = [cell for cell in record.distributions if cell.column == "income"]
    record.distributions += [replace(cell, column=name) for name in names for cell in income]
    return result


def classes(*rows):
    """From (real rows, synthetic rows, how many such classes)."""
    return Classes(*np.array(rows).T, np.zeros(len(rows), int))
