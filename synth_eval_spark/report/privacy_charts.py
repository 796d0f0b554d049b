"""The evidence on privacy, and the CAIR radar plots."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib.ticker import MaxNLocator, PercentFormatter

from synth_eval_spark.cair.assessments import Assessment, rubric
from synth_eval_spark.model.record import Record
from synth_eval_spark.model.scores import Score, Scores
from synth_eval_spark.report import svg
from synth_eval_spark.report.wording import RISKS, figure, with_interval

_BEYOND_CHANCE = ("copy_risk", "membership_risk", "source_risk", "near_copy_risk")


def worst(scores: Scores, metric: str) -> Score:
    return max(
        scores.national(metric), key=lambda s: -np.inf if s.value is None else s.value, default=Score(metric=metric)
    )


def risks(scores: dict[str, Scores], limits: dict[str, float]) -> list[Markup]:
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
            axes.axvline(0, color="#aaaaaa", linewidth=0.6, zorder=0)  # So that no scale starts just under its values.
            if metric in limits:
                axes.axvline(limits[metric], **svg.LIMIT)
            axes.set_title(RISKS[metric] + ("" if metric in limits else " (no limit)"), loc="left")
            axes.xaxis.set_major_locator(MaxNLocator(5))
            svg.rows_axis(axes, list(scores), 16)
        svg.legend(chart, [], {"what chance gives": svg.BASELINE, "limit": svg.LIMIT})
        told = (
            f"{RISKS[m]}: " + ", ".join(f"{n} {with_interval(worst(own, m))}" for n, own in scores.items())
            for m in metrics
        )
        return svg.inline(chart, ". ".join(told))

    measured = [metric for metric in RISKS if any(worst(own, metric).value is not None for own in scores.values())]
    return svg.in_pages(measured, 2 * max(int(7.5 / (0.6 + 0.19 * len(scores))), 1), draw)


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
    pairs = zip(scores.national(f"{attack}_precision"), scores.national(f"{attack}_recall"), strict=True)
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


def drivers(scores: dict[str, Scores], known: list[str], limit: float | None) -> Markup | None:
    rows: dict[str | None, str] = {None: "all of them"}
    rows |= {", ".join(other for other in known if other != name): f"all but {name}" for name in known}
    rows |= {name: f"{name} alone" for name in known}
    by_detail = [{s.detail: s for s in own.every("idr") if s.subgroup is None} for own in scores.values()]
    if len(known) < 2 or not rows.keys() <= by_detail[0].keys():
        return None
    chart = svg.canvas(min(1 + 0.17 * len(rows), 8.5))
    axes = chart.subplots()
    for place, own in enumerate(by_detail):
        axes.plot([own[detail].value for detail in rows], range(len(rows)), **svg.mark(place), clip_on=False)
    axes.plot([by_detail[0][detail].baseline for detail in rows], range(len(rows)), **svg.BASELINE)
    extra = {} if by_detail[0][None].baseline is None else {"holdout": svg.BASELINE}
    if limit is not None:
        axes.axvline(limit, **svg.LIMIT)
        extra["limit"] = svg.LIMIT
    svg.rows_axis(axes, list(rows.values()))
    axes.set(xlim=(0, None), xlabel="IDR", ylabel="The attacker knows")
    svg.legend(chart, list(scores), extra)
    told = ", ".join(f"{label} {figure(by_detail[0][detail].value)}" for detail, label in rows.items())
    return svg.inline(chart, f"IDR by what the attacker knows. For {next(iter(scores))}: {told}.")


def trade_off(scores: dict[str, Scores], limits: dict[str, float]) -> Markup | None:
    """Only the risks that decide the verdict are drawn."""
    chart, told = svg.canvas(2.8), []
    axes = chart.subplots()
    for place, (name, own) in enumerate(scores.items()):
        losses = [own.one(metric).value for metric in ("hellinger_mean", "dpc_mean")]
        measured = [own.one(metric).value for metric in _BEYOND_CHANCE if metric in limits]
        if measured and None not in losses + measured:
            loss, risk = sum(filter(None, losses)), max(0, *filter(None, measured), 0)
            axes.plot([loss], [risk], **svg.mark(place) | {"markersize": 8}, clip_on=False)
            told.append(f"{name}: loss {figure(loss)}, risk {figure(risk)}")
    axes.set_xlim(0, axes.get_xlim()[1] * 1.1)
    axes.set_ylim(0, max(axes.get_ylim()[1] * 1.1, 0.05))
    axes.set(xlabel="Loss of faithfulness (mean Hellinger + mean DPC)", ylabel="Highest risk beyond chance")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(True)
    svg.legend(chart, list(scores))
    return svg.inline(chart, f"Faithfulness against risk. {'; '.join(told)}.") if told else None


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
