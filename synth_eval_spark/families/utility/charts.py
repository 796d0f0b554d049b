"""The report's section on utility."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from markupsafe import Markup

from synth_eval_spark.display import svg
from synth_eval_spark.display.templates import render
from synth_eval_spark.families.utility.analyses.comparing import beside
from synth_eval_spark.model.record import Record
from synth_eval_spark.model.scores import Score, Scores

_HEADLINES = {
    "equivalent_sample": "Equivalent sample",
    "pair_distance_mean": "Pairs",
    "triple_distance_mean": "Triples",
    "discriminator_auc": "Told apart (AUC)",
}
_WORST_SHOWN, _TERMS_DRAWN = 4, 36


class Term(NamedTuple):
    label: str
    real: Score
    estimates: list[Score]  # By candidate.
    held: list[Score]


def _terms(scores: dict[str, Scores]) -> dict[str, list[Term]]:
    """By analysis. Every candidate has the same terms, in the same order."""
    terms, every = defaultdict(list), list(scores.values())
    estimates, held = (
        zip(*(beside(own, m) for own in every), strict=True) for m in ("estimate_synthetic", "same_conclusion")
    )
    for real, own, same in zip(every[0].every("estimate_real"), estimates, held, strict=True):
        label = ": ".join(filter(None, (real.column, real.subgroup))) or "(everyone, or the intercept)"
        terms[real.detail or ""].append(Term(label, real, list(own), list(same)))
    return terms


def _chart(names: list[str], terms: Sequence[Term], is_mean: bool) -> Markup:
    """Coefficients are in different units, so each predictor has a scale of its own."""
    columns: dict[str | None, list[Term]] = defaultdict(list)
    for term in terms:
        columns[term.real.column].append(term)
    line, marks = (
        0.12 + 0.075 * (len(names) + 1),
        [{"marker": "o", "color": "black", "markersize": 4, "linestyle": "none"}],
    )
    marks += map(svg.mark, range(len(names)))
    chart = svg.canvas(0.4 + 0.3 * len(columns) + line * len(terms))
    panels = chart.subplots(len(columns), squeeze=False, height_ratios=list(map(len, columns.values())))
    for axes, own in zip(panels.flat, columns.values(), strict=True):
        for row, term in enumerate(own):
            for place, (score, mark) in enumerate(zip([term.real, *term.estimates], marks, strict=True)):
                height = row - 0.4 + 0.8 * (place + 0.5) / len(marks)
                axes.plot([score.low, score.high], [height, height], color=mark["color"], linewidth=1)
                axes.plot([score.value], [height], **mark | {"markersize": 4})
        if not is_mean and own[0].real.column:
            axes.axvline(0, color="#aaaaaa", linewidth=0.6, zorder=0)
        svg.rows_axis(axes, [term.label for term in own], 40)
    svg.legend(chart, names, {"real": marks[0]})
    told = "; ".join(f"{term.label} {term.real.value:.3g}" for term in terms)
    return svg.inline(chart, f"Estimates with their 95% intervals. Real's are: {told}.")


def _analysis(name: str, terms: list[Term], names: list[str], options: dict[str, str]) -> dict[str, object]:
    measured = [term for term in terms if term.real.value is not None]
    notes = {f"{term.label}. {term.real.note}": None for term in terms if term.real.value is None}
    for term in measured:
        notes |= {
            f"{term.label}, for {each.candidate}. {each.note}": None for each in term.estimates if each.value is None
        }
    changed = {
        candidate: [term.label for term in measured if term.real.column and term.held[place].value == 0]
        for place, candidate in enumerate(names)
    }
    size = max(int(7 / (0.42 + 0.075 * (len(names) + 1))), 1)
    return {
        "name": name,
        "options": options,
        "charts": svg.in_pages(
            measured[:_TERMS_DRAWN], size, lambda own: _chart(names, own, options["model"] == "mean")
        ),
        "not_drawn": len(measured[_TERMS_DRAWN:]),
        "notes": list(notes)[:_TERMS_DRAWN],
        "changed": {candidate: labels for candidate, labels in changed.items() if labels},
    }


def _weakest(scores: Scores) -> list[tuple[Score, bool]]:
    """The links of which the least is kept, and whether each is reversed."""
    turned = {(score.column, score.other_column) for score in scores.every("reversed_effect") if score.value}
    kept = [(score, (score.column, score.other_column) in turned) for score in scores.every("association_kept")]
    weak = (each for each in kept if (each[0].value or 0) < min(0.75, (each[0].baseline or 1) - 0.25))
    return sorted(weak, key=lambda each: (not each[1], each[0].value or 0))[:_WORST_SHOWN]


def section(record: Record, scores: dict[str, Scores]) -> Markup:
    options, names = record.run.configuration.get("analyses", {}), list(scores)
    disorder = {
        name: sorted(
            (s for s in own.every("order_violations") if (s.value or 0) > (s.baseline or 0)),
            key=lambda s: -(s.value or 0),
        )[:_WORST_SHOWN]
        for name, own in scores.items()
    }
    return render(
        "families/utility/section.html",
        record=record,
        scores=scores,
        headlines=_HEADLINES,
        weakest={name: _weakest(own) for name, own in scores.items()},
        disorder=disorder,
        analyses=[_analysis(name, terms, names, options[name]) for name, terms in _terms(scores).items()],
    )
