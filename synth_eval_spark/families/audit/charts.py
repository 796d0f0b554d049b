"""The attacker's whole curve, beside chance, and the columns that it rests on."""

from collections.abc import Sequence
from typing import Any

from markupsafe import Markup
from matplotlib.ticker import FuncFormatter, NullLocator

from synth_eval_spark.display import svg
from synth_eval_spark.display.figures import figure, with_interval
from synth_eval_spark.display.templates import render
from synth_eval_spark.families.audit.cause.reporting import COLUMN_EXPOSURE
from synth_eval_spark.families.audit.curve import AUC, FALSE_ALARMS, TPR
from synth_eval_spark.families.audit.epsilon import EPSILON
from synth_eval_spark.families.audit.reviewing import ALONE
from synth_eval_spark.families.audit.scoring import TOGETHER
from synth_eval_spark.model.record import Record
from synth_eval_spark.model.scores import Score, Scores

_COLUMNS = 6
_LINES: dict[str, dict[str, Any]] = {
    ALONE: {"color": svg.COLOURS[1], "linewidth": 1.8},
    TOGETHER: {"color": svg.COLOURS[0], "linewidth": 1.4, "linestyle": "-."},
}
_CHANCE: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 1}
_LIMIT: dict[str, Any] = {"color": svg.LIMIT["color"], "marker": "x", "linestyle": "none"}


def curves(record: Record, scores: dict[str, Scores]) -> list[Markup]:
    limit = next((check.limit for check in record.checks if check.metric == TPR), None)
    drawn = {
        name: {tables: curve for tables, curve in each.curves.items() if tables in _LINES and curve[0]}
        for name, each in record.candidates.items()
    }
    least = min([FALSE_ALARMS / 10, *(rates[0] for own in drawn.values() for rates, _ in own.values())])

    def draw(names: Sequence[str]) -> Markup:
        chart, all_axes = svg.panels(len(names), 2 if len(names) == 4 else 3, 2.1, sharey=True)
        for axes, name in zip(all_axes, names, strict=True):
            axes.set(title=svg.short(name), xscale="log", yscale="log", xlim=(least, 1), ylim=(least, 1.2))
            axes.plot([least, 1], [least, 1], **_CHANCE)
            for tables, curve in drawn[name].items():
                axes.plot(*curve, **_LINES[tables])
            if limit:
                axes.plot([FALSE_ALARMS], [limit], **_LIMIT)
            for axis in (axes.xaxis, axes.yaxis):
                axis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:g}%"))
                axis.set_minor_locator(NullLocator())
            axes.grid(True)
        chart.supxlabel("False alarms: the holdout's people named", fontsize=8)
        chart.supylabel("Real people named", fontsize=8)
        lines = {"the attack" if tables == ALONE else tables: _LINES[tables] for tables in drawn[names[0]]}
        svg.legend(chart, [], lines | {"what chance gives": _CHANCE} | ({"limit": _LIMIT} if limit else {}))
        told = "; ".join(f"{name}: {with_interval(scores[name].one(TPR))}" for name in names)
        return svg.inline(chart, f"Real people named, against false alarms. At 1% the shares are: {told}.")

    return svg.in_pages([name for name, own in drawn.items() if own], 9, draw)


def columns(record: Record, scores: dict[str, Scores]) -> list[Markup]:
    """Of a candidate that passes, the shares would be those of noise."""
    worst = {
        name: sorted((each for each in own.overall(COLUMN_EXPOSURE) if each.value), key=_value, reverse=True)[:_COLUMNS]
        for name, own in scores.items()
        if record.candidates[name].verdict == "fail"
    }

    def draw(names: Sequence[str]) -> Markup:
        chart, all_axes = svg.panels(len(names), 3, 1.3, sharex=True)
        for axes, name in zip(all_axes, names, strict=True):
            bars = axes.barh(range(len(worst[name])), list(map(_value, worst[name])), 0.7, color=svg.COLOURS[1])
            axes.bar_label(bars, [figure(each.value) for each in worst[name]], padding=2, fontsize=7)
            svg.rows_axis(axes, [each.column or "" for each in worst[name]], 16)
            axes.set(title=svg.short(name), ylim=(_COLUMNS - 0.5, -0.5), xmargin=0.3)
        told = (
            f"{name}: " + ", ".join(f"{each.column} {figure(each.value)}" for each in worst[name]) for name in names
        )
        return svg.inline(chart, f"What the attack rests on. {'; '.join(told)}.")

    return svg.in_pages([name for name, own in worst.items() if own], 12, draw)


def _value(score: Score) -> float:
    return score.value or 0


def _rows(scores: Scores) -> list[tuple[Score, Score, Score | None]]:
    pairs = zip(scores.overall(TPR), scores.overall(AUC), strict=False)
    return [(tpr, auc, None if tpr.detail else scores.one(EPSILON)) for tpr, auc in pairs if tpr.value is not None]


def section(record: Record, scores: dict[str, Scores]) -> Markup:
    rows = [row for own in scores.values() for row in _rows(own)]
    return render(
        "families/audit/section.html", charts=curves(record, scores), columns=columns(record, scores), rows=rows
    )
