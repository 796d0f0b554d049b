import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from synth_eval_spark.kernels.cells import CategoryCells, NumberCells
from synth_eval_spark.metrics.suppression import distribution
from synth_eval_spark.summaries import Column

COUNTS = st.lists(st.integers(1, 30), min_size=1, max_size=8)


def check_counts(cells, total):
    shown = [cell.real_rows for cell in cells if not cell.suppressed]
    hidden = [cell for cell in cells if cell.suppressed]
    assert all(rows >= 10 or rows == 0 for rows in shown)
    assert all(
        cell.real_rows is cell.synthetic_rows is cell.real_share is cell.synthetic_share is None for cell in hidden
    )
    if hidden and any(shown):  # Subtracting what is shown from the total must not give a small count.
        assert len(hidden) > 1
        assert total - sum(shown) > 10


@given(COUNTS, st.integers(0, 15))
def test_no_small_category_is_named_or_can_be_worked_out(counts, missing):
    counts = sorted(counts, reverse=True)
    labels, rows = tuple(f"value {place}" for place in range(len(counts))), np.array([*counts, 0, missing])
    cells = distribution(
        "copy", Column("c", "categorical", "text", CategoryCells(np.arange(len(counts))), rows, labels), rows, 10
    )
    check_counts(cells, rows.sum())
    assert {cell.label for cell in cells} & set(labels) == {
        label for label, n in zip(labels, counts, strict=True) if n >= 10
    }


@given(COUNTS, st.integers(0, 15))
def test_number_bands_are_large_and_open_ended(counts, missing):
    edges, rows = (
        np.array([111.0, 200, 300, 400, 500, 600, 700, 800][: len(counts)]),
        np.array([*counts, 0, 0, missing]),
    )
    edges[-1] = 987
    cells = distribution("copy", Column("c", "numeric", "number", NumberCells(edges), rows), rows, 10)
    check_counts(cells, rows.sum())
    assert not any(extreme in cell.label for cell in cells for extreme in ("111", "987"))
