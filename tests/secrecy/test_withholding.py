"""No stored figure gives a hidden count away."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synth_eval_spark.config.settings import Settings
from synth_eval_spark.model.chance import excess
from synth_eval_spark.model.roles import REAL, TableId
from synth_eval_spark.model.scores import Score
from synth_eval_spark.profiling.misreads import warn_of_misreads
from synth_eval_spark.secrecy.withholding import withheld
from synth_eval_spark.values.cells import NumberCells
from synth_eval_spark.values.columns import Column, Profile, Subgroups


def stored(scores, rows, columns=(), groups=None):
    return withheld(scores, Profile(list(columns), [], {}, min_rows=10), groups, rows)


def numeric(name, missing, rows=1000):
    counts = np.array([1, rows // 2 - 1, rows // 2 - missing, 0, 0, missing])
    return Column(name, "numeric", "number", NumberCells(np.array([0.0, 5.0, 9.0])), counts)


def in_group(score, label, size, rare):
    """As stored, where a group of `size` is hidden so as to cover one of `rare`."""
    groups = Subgroups(("large", "hidden", "pooled"), np.array([5000, size, rare]), frozenset({1, 2}))
    score.subgroup = label
    return stored([score], 5000 + size + rare, groups=groups)[0]


@pytest.mark.parametrize("has_holdout", [True, False])
def test_without_a_leak_every_split_of_the_hidden_rows_looks_the_same(has_holdout):
    for both in range(19, 1500):
        sizes = {rare: both - rare for rare in range(1, 10)}
        risks = {rare: excess("copy_risk", 0, size, 0, 80 if has_holdout else size / 2) for rare, size in sizes.items()}
        assert len({repr(in_group(risk, "hidden", sizes[rare], rare)) for rare, risk in risks.items()}) == 1


@given(st.integers(10, 4000), st.floats(0, 1), st.floats(0, 0.5))
def test_a_hidden_group_s_figures_are_round_and_still_show_a_leak(size, rate, chance):
    true = excess("copy_risk", round(rate * size) / size, size, chance, 300)
    shown = in_group(true, "hidden", size, 3)
    assert shown.rows is None
    assert shown.low <= shown.value <= shown.high <= 1
    assert shown.low <= true.low
    assert shown.high >= true.high
    assert (shown.low > 0) == (true.low > 0)
    assert all(float(f"{each:.0e}") == each for each in (shown.low, shown.value, shown.high))


def test_a_fraction_and_its_baseline_lose_their_denominator():
    shown = [in_group(Score(metric="idr", value=3 / n, baseline=2 / n, rows=n), "hidden", n, 3) for n in range(21, 30)]
    assert {(each.value, each.baseline, each.rows) for each in shown[:-3]} == {(0.1, 0.1, None)}


@pytest.mark.parametrize("label", ["large", None])
def test_other_scores_are_untouched(label):
    true = excess("copy_risk", 7 / 5000, 5000, 0, 300)
    assert in_group(true, label, 250, 3) == true


@pytest.mark.parametrize(
    ("first", "second", "both", "is_shown"),
    [
        *[(0, 0, 0, True), (50, 0, 0, True), (50, 40, 20, True), (50, 50, 50, True)],
        *[(3, 0, 0, False), (50, 3, 0, False), (50, 40, 2, False), (50, 52, 50, False), (500, 495, 0, False)],
    ],
)
def test_a_pair_s_rows_do_not_count_a_few_missing_values(first, second, both, is_shown):
    rows = 1000 - first - second + both
    scores = [
        Score(metric=m, column="a", other_column="b", value=1 / 3, rows=rows) for m in ("association_real", "dpc")
    ]
    shown = stored(scores, 1000, [numeric("a", first), numeric("b", second)])
    assert [(each.value, each.rows) for each in shown] == [(1 / 3, rows if is_shown else None)] * 2


@pytest.mark.parametrize(
    ("words", "missing", "count"), [(3, 3, "Fewer than 10"), (40, 43, "At least 10"), (40, 40, "40"), (40, 60, "40")]
)
def test_a_warning_does_not_count_a_few_empty_cells(words, missing, count):
    said, tables = [], [SimpleNamespace(id=REAL), SimpleNamespace(id=TableId("synthetic", "copy"))]
    unreadable, no_text = {(table.id, "a"): words for table in tables}, {table.id: {} for table in tables}
    warn_of_misreads(tables, no_text, [numeric("a", missing)], unreadable, Settings(), said.append)
    assert [line.partition(" values")[0] for line in said] == [count, count]
