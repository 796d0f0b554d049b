"""A column's cells as they may be shown to people who can't see the real table. Scores use the true counts."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from synth_eval_spark.arrays import Ints
from synth_eval_spark.model.record import Cell
from synth_eval_spark.secrecy.round_edges import round_edges
from synth_eval_spark.values.cells import CategoryCells, NumberCells
from synth_eval_spark.values.columns import Column

OTHER = "(other values)"
MISSING = "(missing)"
NO_NUMBER = "(missing, or a word)"


@dataclass(frozen=True)
class Bars:
    """Cells merged until each stands for enough real people to be named."""

    labels: list[str]
    bar_of_cell: Ints
    real_rows: Ints
    min_cell: int
    pool: int | None = None  # The bar of the rare values, and of those that real never has.

    @property
    def missing(self) -> int:
        return len(self.labels) - 1

    @property
    def hidden(self) -> set[int]:
        """Bands of numbers end at known ranks, so only the top one can cover for a few missing values."""
        return hidden(self.real_rows, self.min_cell, from_the_end=self.pool is None)


def is_small(rows: int, min_cell: int) -> bool:
    return 0 < rows < min_cell


def hidden(rows: Ints, min_cell: int, from_the_end: bool = False) -> set[int]:
    """Which counts to hide: the small ones, and enough others that the total says little about them.

    The others are taken from the smallest up, or else from the last back.
    """
    small = np.flatnonzero((rows > 0) & (rows < min_cell)).tolist()
    if not small:
        return set()
    others = np.flatnonzero(rows >= min_cell)[::-1].tolist()
    if not from_the_end:
        others.sort(key=rows.__getitem__)  # Of equals the later goes first: one that is shown after it would give it.
    for taken in range(1, len(others)):
        largest = int(rows.sum() if from_the_end else rows[others[taken]])
        if _leaves_room(int(rows[small + others[:taken]].sum()), taken, largest, len(small), min_cell):
            return {*small, *others[:taken]}
    return {*small, *others}


def _leaves_room(together: int, others: int, largest: int, small: int, min_cell: int) -> bool:
    """Whether half of the small counts remain possible; or all, where hiding several has told a reader something.

    A reader knows the hidden counts `together`, and that each of the `others` is from `min_cell` to `largest`.
    """
    fewest, most = max(together - others * largest, small), min(together - others * min_cell, small * (min_cell - 1))
    return most - fewest + 1 >= (min_cell // 2 if others == 1 else min_cell - 1)


def rows_of_enough_people(column: Column, counted: Ints, min_cell: int) -> int:
    """So many of a column's rows, in any bar, are sure to be `min_cell` people.

    `counted` has the people in each cell, and then those whose first row is there, who can be added up.
    """
    people, first_rows = counted
    is_thin = people < min_cell
    thin = column.real_rows[is_thin]
    is_thin[column.cells.missing] = False
    # Thin categories all go to one pool. Thin bands of numbers are merged a few at a time.
    is_pooled = isinstance(column.cells, CategoryCells) and first_rows[is_thin].sum() >= min_cell
    return max(int(thin.max(initial=0) if is_pooled else thin.sum()) + 1, min_cell)


def bars(column: Column, min_cell: int) -> Bars:
    min_cell = column.min_rows or min_cell
    if isinstance(column.cells, NumberCells):
        return _number_bars(column, column.cells, min_cell)
    return category_bars(column.cells, list(column.labels), column.real_rows, min_cell)


def hides_missing(column: Column, min_cell: int) -> bool:
    """Whether the column's distribution hides how many real values are missing."""
    shown = bars(column, min_cell)
    return shown.missing in shown.hidden


def category_bars(cells: CategoryCells, labels: list[str], rows: Ints, min_cell: int) -> Bars:
    named = int((rows[cells.inside] >= min_cell).sum())  # They come commonest first.
    if named and rows[named:].any() and rows.sum() - named * min_cell < min_cell // 2:
        named -= 1  # A name says "`min_cell` or more", and so many names would leave the rest no room.
    bar_of_cell = np.r_[np.minimum(np.arange(cells.missing), named), named + 1]
    return Bars([*labels[:named], OTHER, MISSING], bar_of_cell, _sums(bar_of_cell, rows), min_cell, named)


def _number_bars(column: Column, cells: NumberCells, min_cell: int) -> Bars:
    rows = column.real_rows[cells.inside]
    # The first edge is the real minimum. It is never shown, only called "lowest value".
    names: dict[int, str | None] = {0: None, **round_edges(column, min_cell)}
    ends, held, left = [], 0, int(rows.sum())
    for cell, count in enumerate(rows.tolist()):
        held, left = held + count, left - count
        if cell in names and held >= min_cell and left >= min_cell:
            ends.append(cell)
            held = 0
    bar_of_cell = np.searchsorted(ends, np.arange(cells.size))  # What is above the maximum falls in the top bar.
    bar_of_cell[cells.below], bar_of_cell[cells.missing :] = 0, len(ends) + 1
    labels = [_between(*pair) for pair in pairwise(["", *(names[end] for end in ends), ""])]
    last = NO_NUMBER if cells.words else MISSING
    return Bars([*labels, last], bar_of_cell, _sums(bar_of_cell, column.real_rows), min_cell)


def _between(lower: str | None, upper: str | None) -> str:
    """An open end is "", and the real minimum None."""
    if upper is None:
        return "lowest value or less"
    if lower is None:
        return f"above the lowest, up to {upper}" if upper else "above the lowest value"
    if lower and upper:
        return f"over {lower}, up to {upper}"
    return f"over {lower}" if lower else f"up to {upper}" if upper else "any value"


def _sums(bar_of_cell: Ints, rows: Ints) -> Ints:
    return np.bincount(bar_of_cell, rows).astype(np.int64)


def distribution(candidate: str, column: Column, synthetic: Ints, min_cell: int) -> list[Cell]:
    """The synthetic count is hidden with the real one, since in a copy the two are equal."""
    shown = bars(column, min_cell)
    real, own, secret = shown.real_rows, _sums(shown.bar_of_cell, synthetic), shown.hidden
    return [
        Cell(
            candidate=candidate,
            column=column.name,
            position=bar,
            label=label,
            real_rows=None if bar in secret else int(real[bar]),
            synthetic_rows=None if bar in secret else int(own[bar]),
            real_share=None if bar in secret else float(real[bar] / real.sum()),
            synthetic_share=None if bar in secret else float(own[bar] / own.sum()),
            suppressed=bar in secret,
        )
        for bar, label in enumerate(shown.labels)
        if real[bar] or own[bar]
    ]
