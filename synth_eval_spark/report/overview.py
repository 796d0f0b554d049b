"""The charts that draw on several families, and the CAIR radar plots."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from markupsafe import Markup
from matplotlib.ticker import MaxNLocator

from synth_eval_spark.cair.assessments import Assessment, rubric
from synth_eval_spark.display import svg
from synth_eval_spark.display.figures import with_interval
from synth_eval_spark.families.registry import METRICS
from synth_eval_spark.model.scores import Score, Scores
from synth_eval_spark.verdict.checks import backups, default_limits

_REQUIRED = default_limits(True) | default_limits(False)
# The required checks come first, then their backups, then the rest.
_CHARTED = [name for name in dict.fromkeys([*_REQUIRED, *backups(True), *METRICS]) if METRICS[name].charted]


def _worst(scores: Scores, metric: str, limits: dict[str, float]) -> Score:
    """Of the scores that its limit is held against."""
    rule = backups(True).get(metric)
    retired = rule.retired_detail if rule and rule.backs not in limits else None
    rows = (each for each in scores.overall(metric) if not retired or each.detail != retired)
    return max(rows, key=lambda each: -np.inf if each.value is None else each.value, default=Score(metric=metric))


def risks(scores: dict[str, Scores], limits: dict[str, float]) -> list[Markup]:
    worst = partial(_worst, limits=limits)

    def draw(metrics: Sequence[str]) -> Markup:
        chart, all_axes = svg.panels(len(metrics), 2, 0.6 + 0.19 * len(scores))
        for axes, metric in zip(all_axes, metrics, strict=True):
            for place, score in enumerate(worst(own, metric) for own in scores.values()):
                if score.value is None:
                    axes.text(0.02, place, "not measured", va="center", transform=axes.get_yaxis_transform())
                    continue
                axes.plot([score.low, score.high], [place, place], color=svg.mark(place)["color"])
                axes.plot([score.value], [place], **svg.mark(place))
                axes.plot([score.baseline], [place], **svg.BASELINE)
            # So that no scale starts just under its values.
            axes.axvline(METRICS[metric].origin, color="#aaaaaa", linewidth=0.6, zorder=0)
            if metric in limits:
                axes.axvline(limits[metric], **svg.LIMIT)
            axes.set_title(METRICS[metric].title + ("" if metric in limits else " (no limit)"), loc="left")
            axes.xaxis.set_major_locator(MaxNLocator(5))
            svg.rows_axis(axes, list(scores), 16)
        svg.legend(chart, [], {"what chance gives": svg.BASELINE, "limit": svg.LIMIT})
        told = (
            f"{METRICS[m].title}: " + ", ".join(f"{n} {with_interval(worst(own, m))}" for n, own in scores.items())
            for m in metrics
        )
        return svg.inline(chart, ". ".join(told))

    measured = [metric for metric in _CHARTED if any(worst(own, metric).value is not None for own in scores.values())]
    return svg.in_pages(measured, 2 * max(int(7.5 / (0.6 + 0.19 * len(scores))), 1), draw)


def radars(assessments: Sequence[Assessment]) -> Markup:
    chart, all_axes = svg.panels(len(assessments), 3, 2.5, subplot_kw={"projection": "polar"})
    angles = np.linspace(0, 2 * np.pi, len(rubric()) + 1)
    for axes, assessment in zip(all_axes, assessments, strict=True):
        values = list(assessment.scores.values())
        axes.set(
            theta_offset=np.pi / 2, theta_direction=-1, ylim=(0, 4), title=f"{assessment.name}\n{assessment.result}"
        )
        axes.fill(angles, values + values[:1], facecolor=svg.COLOURS[0] + "40", edgecolor=svg.COLOURS[0])
        axes.set_xticks(angles[:-1], list(assessment.scores), fontsize=6.5)
        axes.set_yticks([1, 2, 3, 4], [""] * 4)
        axes.tick_params(pad=-3)
    return svg.inline(chart, "CAIR radar plots: " + ", ".join(f"{each.name} {each.result}" for each in assessments))
