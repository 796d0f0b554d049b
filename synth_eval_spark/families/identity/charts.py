"""What drives the risk of singling people out."""

from markupsafe import Markup

from synth_eval_spark.display import svg
from synth_eval_spark.display.figures import figure
from synth_eval_spark.display.templates import render
from synth_eval_spark.model.record import Record
from synth_eval_spark.model.scores import Scores
from synth_eval_spark.values.parsing import column_key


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


def section(record: Record, scores: dict[str, Scores]) -> Markup:
    spelled = {column_key(name): name for name in record.columns}
    known = list(dict.fromkeys(spelled[column_key(name)] for name in record.run.configuration["quasi_identifiers"]))
    limit = next((check.limit for check in record.checks if check.metric == "idr"), None)
    return render("families/identity/section.html", drivers=drivers(scores, known, limit))
