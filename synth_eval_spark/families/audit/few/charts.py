"""The top of each candidate's ranking of people, against chance."""

from collections.abc import Sequence
from typing import Any

from markupsafe import Markup
from matplotlib.ticker import MaxNLocator

from synth_eval_spark.display import svg
from synth_eval_spark.display.templates import render
from synth_eval_spark.families.audit.few.reporting import EXPOSED, SMALLEST
from synth_eval_spark.model.record import Record
from synth_eval_spark.model.scores import Scores

_FOUND: dict[str, Any] = {"color": svg.COLOURS[1], "linewidth": 1.8}
_CHANCE: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 1}


def rankings(record: Record) -> list[Markup]:
    def draw(names: Sequence[str]) -> Markup:
        chart, all_axes = svg.panels(len(names), 2 if len(names) == 4 else 3, 1.9)
        told = []
        for axes, name in zip(all_axes, names, strict=True):
            depth, found, chance = (record.candidates[name].ranking[key] for key in ("depth", "found", "chance"))
            axes.plot(depth, found, **_FOUND)
            axes.plot(depth, chance, **_CHANCE)
            axes.set(title=svg.short(name), xlabel="Closest matches, the best first", xlim=(0, depth[-1]))
            axes.set_ylim(-0.02 * depth[-1], 1.1 * depth[-1])
            axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
            axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
            axes.grid(True)
            told.append(f"{name}: {found[-1]:,.0f} in the first {depth[-1]:,.0f}, where chance gives {chance[-1]:,.0f}")
        chart.supylabel("Real people among them", fontsize=8)
        svg.legend(chart, [], {"found": _FOUND, "what chance gives": _CHANCE})
        return svg.inline(chart, f"Real people among the closest matches. {'; '.join(told)}.")

    return svg.in_pages([name for name, each in record.candidates.items() if each.ranking], 9, draw)


def section(record: Record, scores: dict[str, Scores]) -> Markup:
    rows = [(name, own.one(EXPOSED), own.one(SMALLEST)) for name, own in scores.items() if own.every(EXPOSED)]
    return render("families/audit/few/section.html", record=record, charts=rankings(record), rows=rows)
