"""The committee's report: one HTML file that needs no network and runs no script."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from synth_eval_spark.cair.assessments import CREDIT, published, ranked, rubric
from synth_eval_spark.display import figures, svg
from synth_eval_spark.errors import printable
from synth_eval_spark.families.fidelity import charts as fidelity_charts
from synth_eval_spark.families.identity import charts as identity_charts
from synth_eval_spark.families.proximity import charts as proximity_charts
from synth_eval_spark.metric_names import FAMILIES
from synth_eval_spark.model.record import Record
from synth_eval_spark.model.scores import Score, Scores
from synth_eval_spark.report import first_page, privacy_charts, wording
from synth_eval_spark.values.parsing import column_key

_SUBGROUP_METRICS = ("copy_risk", "membership_risk", "idr", "hellinger_mean")
_SUBGROUPS_SHOWN = 10


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        # Control characters and text that reverses the line are spelled out. Markup is a subclass, and is left alone.
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.globals |= {"wording": wording, "figures": figures, "first_page": first_page, "svg": svg}
    environment.filters |= {"figure": figures.figure, "thousands": "{:,}".format}
    return environment


def _scores(record: Record) -> dict[str, Scores]:
    return {name: Scores(record.scores, name) for name in record.candidates}


def notebook_summary(record: Record) -> str:
    return _templates().get_template("notebook.html").render(record=record, scores=_scores(record))


def page(record: Record) -> str:
    scores = _scores(record)
    with svg.drawing():
        fidelity = _fidelity(record, scores) if "fidelity" in record.run.configuration["only"] else None
        privacy = _privacy(record, scores)
        radars = privacy_charts.radars(ranked(published()))
    cair = {"radars": radars, "dimensions": rubric(), "credit": CREDIT}
    template = _templates().get_template("report.html")
    return template.render(record=record, scores=scores, fidelity=fidelity, privacy=privacy, cair=cair)


def _fidelity(record: Record, scores: dict[str, Scores]) -> dict[str, Any]:
    columns = [name for name, kind in record.columns.items() if kind != "identifier"]
    drawn, distributions = fidelity_charts.distributions(record, fidelity_charts.worst_first(scores))
    tests = [zip(own.every("hellinger_p_value"), own.every("dpc_p_value"), strict=True) for own in scores.values()]
    return {
        "by_column": fidelity_charts.hellinger_by_column(scores),
        "boxes": fidelity_charts.hellinger_boxes(scores),
        "drawn": drawn,
        "distributions": distributions,
        "maps": fidelity_charts.dpc_maps(scores, columns) if len(columns) > 1 else [],
        "tests": [pair for own in tests for pair in own],
    }


def _privacy(record: Record, scores: dict[str, Scores]) -> dict[str, Any]:
    limits = {check.metric: check.limit for check in record.checks}
    spelled = {column_key(name): name for name in record.columns}
    known = list(dict.fromkeys(spelled[column_key(name)] for name in record.run.configuration["quasi_identifiers"]))
    metrics = [metric for family, names in FAMILIES.items() if family != "fidelity" for metric in names]
    return {
        "risks": privacy_charts.risks(scores, limits),
        "distances": proximity_charts.distances(record),
        "attacks": proximity_charts.attacks(scores),
        "attack_rows": [
            pair
            for attack in ("membership", "attribute")
            for own in scores.values()
            for pair in proximity_charts.attack_points(own, attack)
        ],
        "drivers": identity_charts.drivers(scores, known, limits.get("idr")),
        "subgroups": {name: groups for name, own in scores.items() if (groups := _subgroups(own))},
        "subgroups_shown": _SUBGROUPS_SHOWN,
        "trade_off": privacy_charts.trade_off(scores, limits),
        "every_score": [
            score
            for own in scores.values()
            for metric in metrics
            for score in own.national(metric)
            if _is_listed(score)
        ],
    }


def _is_listed(score: Score) -> bool:
    """The attacks' precision and recall have a table of their own."""
    return not score.metric.endswith(("_precision", "_recall", "_f1"))


def _subgroups(scores: Scores) -> list[tuple[str, list[Score]]]:
    """Each group's four scores, the most surely exposed first."""
    found = {(score.subgroup, metric): score for metric in _SUBGROUP_METRICS for score in scores.every(metric)}
    labels = dict.fromkeys(label for label, _ in found if label is not None)
    groups = [(label, [found.get((label, m), Score(metric=m)) for m in _SUBGROUP_METRICS]) for label in labels]
    return sorted(groups, key=lambda group: (-max(0, *(s.low or 0 for s in group[1])), -(group[1][2].value or 0)))
