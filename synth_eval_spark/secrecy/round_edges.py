"""Round numbers and dates to show in place of a column's edges, each of which is some person's exact value.

An edge is rounded up to the end of a step, such as 5 kg or a month, that holds enough people. Up, because many people
may have the edge's very value, and "up to" is then true of them all.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import count
from math import ceil

import numpy as np

from synth_eval_spark.arrays import Floats, Ints
from synth_eval_spark.values.cells import NumberCells
from synth_eval_spark.values.clock import DAY_SECONDS, time_label
from synth_eval_spark.values.columns import Column
from synth_eval_spark.values.parsing import DAY, date_label

_MINUTE = 60_000_000
_MINUTES = (1, 10, 60, 360)
_SECONDS = (1, 10, 60, 300, 900, 1800, 3600, 3 * 3600, 6 * 3600)
_DAYS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000)
_MONTHS = (1, 3, 6, 12, 24, 60, 120, 600, 1200)
_PARTS_OF_A_CELL = 10  # A finer step than this would tell a reader nothing more.


@dataclass(frozen=True)
class _Step:
    """The values over `start`, up to `end`."""

    start: float
    end: float
    label: str


def round_edges(column: Column, min_cell: int) -> dict[int, str]:
    """By cell, what may be shown of the edges between the minimum and the maximum. Some can't be shown at all."""
    assert isinstance(column.cells, NumberCells)
    edges, landmarks = column.cells.edges, column.landmarks
    if landmarks is None:
        return {}
    if column.cells.single:
        edges, landmarks = _as_written(edges), replace(landmarks, values=_as_written(landmarks.values))
    people, labels = np.cumsum(column.real_rows[: len(edges)]), {}
    for cell in range(1, len(edges) - 1):
        for step in _steps(column, edges, cell):
            is_near = _is_near(step.end, edges, people, cell, min_cell)
            if is_near and landmarks.surely_within(step.start, step.end) >= min_cell:
                labels[cell] = step.label
                break
    return labels


def _as_written(singles: Floats) -> Floats:
    """Or a FLOAT's 0.1, which is 0.10000000149, would be rounded up to 0.11."""
    return np.array([float(str(each)) for each in singles.astype(np.float32)])


def _steps(column: Column, edges: Floats, cell: int) -> Iterator[_Step]:
    """The steps that hold this cell's edge, finest first."""
    before, edge, after = edges[cell - 1 : cell + 2].tolist()
    finest = min(edge - before, after - edge) / _PARTS_OF_A_CELL
    if column.holds == "date":
        steps = _date_steps(int(edge), has_times=bool((edges % DAY).any()))
        return (step for step in steps if step.end - step.start >= finest / 2)
    if column.holds == "time" and finest * _PARTS_OF_A_CELL >= 1:
        return _time_steps(edge, finest)
    return _number_steps(edge, max(finest, 1) if column.whole else finest, float(edges[-1]) - float(edges[0]))


def _number_steps(edge: float, finest: float, spread: float) -> Iterator[_Step]:
    """Steps of 1, 2, 5, 10 and so on, in decimals, since floats would give labels such as 0.30000000000000004."""
    for power in count(Decimal(finest).adjusted()):
        for size in (Decimal(digit).scaleb(power) for digit in (1, 2, 5)):
            end = ceil(Decimal(repr(edge)) / size) * size
            yield _Step(float(end - size), float(end), f"{end.normalize():f}")
        if float(size) >= spread:
            return


def _time_steps(edge: float, finest: float) -> Iterator[_Step]:
    for size in (*_SECONDS, *(days * DAY_SECONDS for days in _DAYS)):
        if size >= finest / 2:
            end = ceil(edge / size) * size
            yield _Step(end - size, end, time_label(end))


def _date_steps(instant: int, has_times: bool) -> Iterator[_Step]:
    """A day, month or year is named for all of it: "up to 2019" includes that December."""
    for size in (minutes * _MINUTE for minutes in _MINUTES if has_times):
        end = -(-instant // size) * size
        yield _Step(end - size, end, f"{date_label(end)} 00:00"[:16])
    midnight = instant // DAY * DAY
    # A date without a time is the midnight at which it starts, so that is where its step must end.
    last = DAY - 1 if has_times else 0
    yield _Step(midnight + last - DAY, midnight + last, date_label(midnight))
    month = int(np.datetime64(instant, "us").astype("datetime64[M]").astype(np.int64))
    for size in _MONTHS:
        first = month // size * size
        start, end = (_month_start(each) - DAY + last for each in (first, first + size))
        yield _Step(start, end, date_label(end)[: 7 if size < 12 else 4])


def _month_start(months_since_1970: int) -> int:
    return int(np.datetime64(months_since_1970, "M").astype("datetime64[us]").astype(np.int64))


def _is_near(end: float, edges: Floats, people: Ints, cell: int, min_cell: int) -> bool:
    """Whether `end` is near enough to the true edge to be its label.

    Rows are counted by the true edge, so people between the two are in the bar above the one that their value suggests.
    """
    before, edge, after = edges[cell - 1 : cell + 2].tolist()
    are_few = 2 * (people[cell + 1] - people[cell]) <= min_cell
    return bool(end < after and (are_few or end - edge <= min(edge - before, after - edge) / 2))
