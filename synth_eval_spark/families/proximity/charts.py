"""How near synthetic rows come to real people, and how well the attacks work."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib.ticker import MaxNLocator, PercentFormatter

from synth_eval_spark.display import svg
from synth_eval_spark.display.figures import figure
from synth_eval_spark.display.templates import render
from synth_eval_spark.model.record import Record
from synth_eval_spark.model.scores import Score, Scores


def distances(record: Record) -> list[Markup]:
    lines: dict[str, dict[str, Any]] = {
        "real": {"color": svg.COLOURS[6], "linewidth": 1.8},
        "holdout": {"color": svg.COLOURS[4], "linestyle": "--"},
    }

    def draw(names: Sequence[str]) -> Markup:
        chart, all_axes = svg.panels(len(names), 2 if len(names) == 4 else 3, 1.9, sharey=True)
        for axes, name in zip(all_axes, names, strict=True):
            for table, percentiles in record.candidates[name].distances.items():
                axes.plot(percentiles, np.arange(1, 100), **lines[table])
            axes.set(title=svg.short(name), xlabel="Distance to the closest row", ylim=(0, 100))
            axes.yaxis.set_major_formatter(PercentFormatter())
            axes.xaxis.set_major_locator(MaxNLocator(4))
            axes.grid(True)
        chart.supylabel("Synthetic rows this close", fontsize=8)
        svg.legend(chart, [], {f"to {table}": lines[table] for table in record.candidates[names[0]].distances})
        medians = (f"{n} to {t} {figure(p[49])}" for n in names for t, p in record.candidates[n].distances.items())
        return svg.inline(chart, f"Distances to the closest row. The medians are: {', '.join(medians)}.")

    return svg.in_pages([name for name, each in record.candidates.items() if each.distances], 9, draw)


def attack_points(scores: Scores, attack: str) -> list[tuple[Score, Score]]:
    """(precision, recall) for each threshold, or each secret and level of knowledge."""
    pairs = zip(scores.overall(f"{attack}_precision"), scores.overall(f"{attack}_recall"), strict=True)
    return [(precision, recall) for precision, recall in pairs if recall.value is not None]


def attacks(scores: dict[str, Scores]) -> Markup | None:
    titles = {"membership": "Was this person in the real table?", "attribute": "What is this person's secret?"}
    points = {
        attack: [[pair for pair in attack_points(own, attack) if pair[0].value is not None] for own in scores.values()]
        for attack in titles
    }
    points = {attack: found for attack, found in points.items() if any(found)}
    if not points:
        return None
    chart, all_axes = svg.panels(len(points), 2, 2.3)
    for axes, (attack, found) in zip(all_axes, points.items(), strict=True):
        for place, pairs in enumerate(found):
            axes.plot([r.value for _, r in pairs], [p.value for p, _ in pairs], **svg.mark(place), clip_on=False)
        if attack == "membership":
            axes.axhline(0.5, color="black", linewidth=0.9)
        else:
            axes.plot([r.baseline for _, r in found[0]], [p.baseline for p, _ in found[0]], **svg.BASELINE)
        axes.set(
            title=titles[attack],
            xlim=(0, 1),
            ylim=(0, 1),
            xlabel="Recall: share found",
            ylabel="Precision: share right",
        )
        axes.grid(True)
    svg.legend(chart, list(scores), {"chance (black)": svg.BASELINE})
    return svg.inline(chart, "Precision against recall for each attack. The table below gives every figure.")


def section(record: Record, scores: dict[str, Scores]) -> Markup:
    rows = [
        pair for attack in ("membership", "attribute") for own in scores.values() for pair in attack_points(own, attack)
    ]
    return render(
        "families/proximity/section.html",
        record=record,
        distances=distances(record),
        attacks=attacks(scores),
        attack_rows=rows,
    )
