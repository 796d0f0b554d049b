"""The counts and associations that the family's scores are made from, as a `Blur` leaves them."""

from dataclasses import replace

import numpy as np

from synth_eval_spark.arrays import Array, Flags
from synth_eval_spark.counting.counts import Classes, Counts
from synth_eval_spark.secrecy.blurring import Blur
from synth_eval_spark.secrecy.guessing import is_guessable
from synth_eval_spark.values.columns import Column


def cells(column: Column, counted: Classes, compared: Classes, is_holdout: bool, blur: Blur) -> Classes | None:
    """`compared` with stand-ins for its small cells, or None if a distance could not be solved for one.

    `counted` has the same cells without weights.
    """
    small, covering = _secret_cells(column, counted, blur)
    own_small = blur.few(counted.synthetic) & small
    if is_holdout and is_guessable(np.repeat(counted.synthetic, np.minimum(counted.count, blur.least))):
        own_small = blur.few(counted.synthetic) & (small | (column.kind != "numeric") | (counted.real == 0))
        own_small[column.cells.outside if column.kind == "numeric" else []] = False
    # A sum over many small cells gives none of them.
    if not (small | own_small).any() or counted.count @ (small & (counted.synthetic > 0)) >= blur.least:
        return None
    own_covering = covering & ~own_small
    if is_holdout:  # No chart has its counts, so any cell can cover.
        own_covering = (np.arange(len(small)) == counted.synthetic.argmax()) & ~own_small
    real = blur.evened(_as_rows(compared.real, counted.real), small, covering, counted.count)
    own = blur.evened(_as_rows(compared.synthetic, counted.synthetic), own_small, own_covering, counted.count)
    return replace(compared, real=real, synthetic=own)


def _as_rows(weights: Array, rows: Array) -> Array:
    return weights * (rows.sum() / weights.sum())


def _secret_cells(column: Column, counted: Classes, blur: Blur) -> tuple[Flags, Flags]:
    """Real's small cells, and those that cover for them. A long tail is a histogram, so there they go by size."""
    small, covering = blur.small_cells(column), blur.covering_cells(column)
    if np.array_equal(counted.real, column.real_rows):
        return small, covering
    return blur.few(counted.real), np.isin(counted.real, column.real_rows[covering])


def telling_pairs(columns: list[Column], counts: Counts, blur: Blur) -> Flags:
    """A matrix of the pairs whose association would give away a small cell of this table, or a few people's numbers."""
    found = np.zeros((len(columns), len(columns)), bool)
    for (i, j), table in counts.pairs.items():
        found[i, j] = 0 < table.guessable_cell < blur.least
    for place, counted in enumerate(counts.cells):
        rows = counted.sum(axis=0)
        found[place] |= 0 < rows.sum() - rows.max() < blur.least
    return found | found.T


def is_telling_rule(broken: int, others: list[int], columns: list[Column], rows: int, blur: Blur) -> bool:
    """Whether real's count for a rule on these columns would leave a few, once taken from a count that is known."""
    known = [0, *others]
    known += [count for column in columns if column.kind != "numeric" for count in column.real_rows]
    gaps = np.abs(np.subtract.outer([broken, rows - broken], known))
    return bool(blur.few(gaps).any()) or any(map(blur.has_small_count, columns))
