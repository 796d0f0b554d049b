"""The report's section on histories."""

from collections.abc import Sequence

from markupsafe import Markup

from synth_eval_spark.display import svg
from synth_eval_spark.display.figures import figure
from synth_eval_spark.display.templates import render
from synth_eval_spark.model.metric import Metric
from synth_eval_spark.model.record import Record
from synth_eval_spark.model.scores import Score, Scores

_WORST_SHOWN = 6  # Of a metric's columns.
_ROWS_PER_CHART = 40

Line = tuple[str, list[Score]]  # A label, and each candidate's score.


def _lines(scores: dict[str, Scores], metric: Metric) -> list[Line]:
    """The worst first."""
    by_place = [{score.place: score for score in own.overall(metric.name)} for own in scores.values()]
    places = dict.fromkeys(place for own in by_place for place in own)
    rows = [[own.get(place, Score(metric=metric.name, column=place[1])) for own in by_place] for place in places]
    rows.sort(key=lambda row: -max((score.value or 0) - (score.baseline or 0) for score in row))
    return [(": ".join(filter(None, (metric.title, row[0].column or row[0].detail))), row) for row in rows]


def _chart(names: list[str], lines: Sequence[Line]) -> Markup:
    chart = svg.canvas(0.9 + 0.17 * len(lines))
    axes, places = chart.subplots(), range(len(lines))
    for candidate in range(len(names)):
        axes.plot([row[candidate].value for _, row in lines], places, **svg.mark(candidate), clip_on=False)
    axes.plot([row[0].baseline for _, row in lines], places, **svg.BASELINE)
    svg.rows_axis(axes, [label for label, _ in lines], 56)
    axes.set(xlim=(0, 1), xlabel="Difference from real (0 = the same, 1 = nothing alike)")
    svg.legend(chart, names, {"other real people": svg.BASELINE})
    told = "; ".join(f"{label} {figure(row[0].value)}" for label, row in lines)
    return svg.inline(chart, f"Differences in people's histories. For {names[0]}: {told}.")


def section(record: Record, scores: dict[str, Scores], metrics: Sequence[Metric]) -> Markup:
    every = [_lines(scores, metric) for metric in metrics]
    measured = [[line for line in lines if any(score.value is not None for score in line[1])] for lines in every]
    shown = [line for lines in measured for line in lines[:_WORST_SHOWN]]
    unmeasured = {
        metric.title: lines[0][1][0].note
        for metric, lines, own in zip(metrics, every, measured, strict=True)
        if lines and not own
    }
    charts = svg.in_pages(shown, _ROWS_PER_CHART, lambda lines: _chart(list(scores), lines))
    return render(
        "families/histories/section.html",
        record=record,
        scores=scores,
        charts=charts,
        unmeasured=unmeasured,
        most=_WORST_SHOWN,
    )
