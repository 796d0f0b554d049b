"""The report's section on fidelity, with the charts of Hu's study."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from synth_eval_spark.display import svg
from synth_eval_spark.display.figures import figure
from synth_eval_spark.display.templates import render
from synth_eval_spark.model.record import Cell, Record
from synth_eval_spark.model.scores import Scores
from synth_eval_spark.values.canonical import NOT_COMPARED

_ROWS_PER_CHART = 50
_NAMED_IN_A_HEAT_MAP = 24
_BARS_PER_COLUMN = 24
_MOST_MARKS = 1600  # Columns times candidates, which keeps the file small.


def _hellinger(scores: dict[str, Scores], field: str = "value") -> dict[str, dict[str, float | None]]:
    return {name: {s.column or "": getattr(s, field) for s in own.overall("hellinger")} for name, own in scores.items()}


def worst_first(scores: dict[str, Scores]) -> list[str]:
    values = list(_hellinger(scores).values())
    return sorted(values[0], key=lambda column: -max(each[column] or 0 for each in values))


def hellinger_by_column(scores: dict[str, Scores]) -> list[Markup]:
    values, baselines = _hellinger(scores), next(iter(_hellinger(scores, "baseline").values()))
    has_baselines = any(each is not None for each in baselines.values())
    widest = max((value or 0 for own in (*values.values(), baselines) for value in own.values()), default=0)

    def draw(columns: Sequence[str]) -> Markup:
        chart = svg.canvas(0.9 + 0.155 * len(columns))
        axes = chart.subplots()
        for place, own in enumerate(values.values()):
            axes.plot([own[column] for column in columns], range(len(columns)), **svg.mark(place), clip_on=False)
        if has_baselines:
            axes.plot([baselines[column] for column in columns], range(len(columns)), **svg.BASELINE)
        svg.rows_axis(axes, columns)
        axes.set(xlim=(0, max(widest * 1.05, 0.02)), xlabel="Hellinger distance (0 = the same, 1 = no overlap)")
        svg.legend(chart, list(values), {"holdout": svg.BASELINE} if has_baselines else None)
        first = ", ".join(f"{name} {figure(own[columns[0]])}" for name, own in values.items())
        return svg.inline(chart, f"Hellinger distance for {len(columns)} columns. The worst is {columns[0]}: {first}.")

    return svg.in_pages(worst_first(scores), _ROWS_PER_CHART, draw)


def hellinger_boxes(scores: dict[str, Scores]) -> Markup:
    chart = svg.canvas(2.3)
    axes = chart.subplots()
    values = [[value or 0 for value in own.values()] for own in _hellinger(scores).values()]
    boxes = axes.boxplot(values, patch_artist=True, medianprops={"color": "black"}, flierprops={"markersize": 3})
    for place, box in enumerate(boxes["boxes"]):
        box.set(facecolor=svg.mark(place)["color"], alpha=0.6)
    axes.set_xticks(
        range(1, len(scores) + 1), [svg.short(name, 18) for name in scores], rotation=90 * (len(scores) > 5)
    )
    axes.set(ylabel="Hellinger distance", ylim=(0, None))
    axes.grid(True, axis="y")
    medians = ", ".join(f"{name} {figure(own.one('hellinger_median').value)}" for name, own in scores.items())
    return svg.inline(chart, f"Box plot of the columns' Hellinger distances. The medians are: {medians}.")


def dpc_maps(scores: dict[str, Scores], columns: list[str]) -> list[tuple[Markup, list[str]]]:
    """For each candidate, its map and its three worst pairs in words."""
    top = max(0.1, *(own.one("dpc_max").value or 0 for own in scores.values()))
    place = {column: number for number, column in enumerate(columns)}
    maps = []
    for name, own in scores.items():
        grid = np.full((len(columns), len(columns)), np.nan)
        pairs = [score for score in own.overall("dpc") if score.value is not None]
        for score in pairs:
            grid[place[score.other_column or ""], place[score.column or ""]] = score.value
        chart = svg.canvas(3.5, 4.2)
        axes = chart.subplots()
        image = axes.imshow(grid[1:, :-1], cmap="YlGnBu", vmin=0, vmax=top, interpolation="none")
        chart.colorbar(image, shrink=0.7, label="DPC")
        if len(columns) <= _NAMED_IN_A_HEAT_MAP:
            labels = [svg.short(column, 16) for column in columns]
            axes.set_xticks(range(len(columns) - 1), labels[:-1], rotation=90, fontsize=7)
            axes.set_yticks(range(len(columns) - 1), labels[1:], fontsize=7)
        else:
            axes.set(xlabel="Columns, in the real table's order")
        axes.set_title(svg.short(name))
        worst = sorted(pairs, key=lambda score: -(score.value or 0))[:3]
        words = [f"{score.column} with {score.other_column} ({figure(score.value)})" for score in worst]
        maps.append((svg.inline(chart, f"Heat map of DPC for {name}. The worst pairs are {'; '.join(words)}."), words))
    return maps


@dataclass(frozen=True)
class Bar:
    label: str
    real: float | None  # As a percentage of the chart's width, like the marks; None if suppressed.
    marks: list[float]


@dataclass(frozen=True)
class Distribution:
    column: str
    bars: list[Bar]
    scale: float  # The share at the right-hand edge.
    not_shown: int
    alternative: str


def distributions(record: Record, order: list[str]) -> tuple[list[str], list[Distribution]]:
    """The candidates drawn, and each column's bars. The page draws these itself: hundreds of figures would be slow."""
    names = list(record.candidates)[: max(_MOST_MARKS // max(len(order), 1), 1)]
    cells: dict[str, dict[int, dict[str, Cell]]] = {column: {} for column in order}
    for cell in record.distributions:
        cells[cell.column].setdefault(cell.position, {})[cell.candidate] = cell
    return names, [_distribution(column, [bar for _, bar in sorted(cells[column].items())], names) for column in order]


def _distribution(column: str, cells: list[dict[str, Cell]], names: list[str]) -> Distribution:
    # The last two are the pooled and missing values, which are worth seeing however many categories there are.
    shown = cells if len(cells) <= _BARS_PER_COLUMN else cells[: _BARS_PER_COLUMN - 2] + cells[-2:]
    firsts = [next(iter(bar.values())) for bar in shown]
    shares = [[(bar[name].synthetic_share or 0) if name in bar else 0 for name in names] for bar in shown]
    scale = max(0.01, *(cell.real_share or 0 for cell in firsts), *map(max, shares))
    bars = [
        Bar(cell.label, None, [])
        if cell.real_share is None
        else Bar(cell.label, round(100 * cell.real_share / scale, 1), [round(100 * share / scale, 1) for share in own])
        for cell, own in zip(firsts, shares, strict=True)
    ]
    gaps = [
        (abs(share - cell.real_share), f"{cell.label}: {cell.real_share:.1%} of real, {share:.1%} of {name}")
        for cell, own in zip(firsts, shares, strict=True)
        for name, share in zip(names, own, strict=True)
        if cell.real_share is not None
    ]
    widest = f"The widest gap is at {max(gaps)[1]}." if gaps else "Every count is hidden."
    return Distribution(column, bars, scale, len(cells) - len(shown), f"Distribution of {column}. {widest}")


def section(record: Record, scores: dict[str, Scores]) -> Markup:
    columns = [name for name, kind in record.columns.items() if kind not in NOT_COMPARED]
    drawn, bars = distributions(record, worst_first(scores))
    tests = [zip(own.every("hellinger_p_value"), own.every("dpc_p_value"), strict=True) for own in scores.values()]
    return render(
        "families/fidelity/section.html",
        record=record,
        scores=scores,
        by_column=hellinger_by_column(scores),
        boxes=hellinger_boxes(scores),
        drawn=drawn,
        distributions=bars,
        maps=dpc_maps(scores, columns) if len(columns) > 1 else [],
        tests=[pair for own in tests for pair in own],
    )
