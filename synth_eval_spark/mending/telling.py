"""What the terminal adds to a mend's summary: each try, the output, and the recipe as YAML."""

import json
from typing import Any

from rich.console import Group, RenderableType

from synth_eval_spark.errors import listed
from synth_eval_spark.mending.recipes import USUAL
from synth_eval_spark.model.reasons import percent
from synth_eval_spark.model.record import Mending, Record, Try
from synth_eval_spark.report.terminal import grid, text

RETRAIN = (
    "It gives away whole rows of real people. Changing columns would only hide that from the audit, so retrain the "
    "generator: with larger leaves, fewer epochs, or a method that does not copy or interpolate rows."
)
_HEADINGS = ["Try", "Recipe", "Verdict", "Usable", "Named at 1%", "Column loss", "Pair loss"]


def _in_yaml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_in_yaml(key)}: {_in_yaml(each)}" for key, each in value.items()) + "}"
    is_word = isinstance(value, str) and value.isidentifier()
    is_plain = is_word and value.lower() not in ("null", "true", "false", "yes", "no", "on", "off")
    return str(value) if is_plain else json.dumps(value, ensure_ascii=False)


def in_line(recipe: dict[str, Any]) -> str:
    return _in_yaml(recipe)[1:-1]


def _row(label: str, tried: Try) -> list[str]:
    named = tried.scores.get("membership_tpr")
    losses = (tried.scores.get(f"{mean}_mean_corrected") for mean in ("hellinger", "dpc"))
    return [
        label,
        in_line(tried.recipe) or "(as it came)",
        "too close" if tried.too_close else tried.verdict,
        {True: "yes", False: "no", None: "not measured"}[tried.usable],
        "not measured" if named is None else percent(named),
        *("not measured" if loss is None else f"{loss:.3f}" for loss in losses),
    ]


def _outcome(mending: Mending, record: Record) -> list[str]:
    if mending.recipe is None:
        return []  # The run's summary says why.
    output = next(each.source for each in record.run.inputs if each.role == "synthetic")
    lines = [
        f"Wrote {output}, which passes." if mending.recipe else f"It passes already. Wrote it unchanged to {output}."
    ]
    if mending.unjudged:
        lines.append(f"That leaves out {listed(mending.unjudged)}: written as it came, and NOT JUDGED.")
    if record.candidates[mending.candidate].usable is False:
        lines.append("It passes, but is NOT USABLE: it has lost too much of real.")
    if "drop" in mending.recipe.values():
        lines.append("Its usefulness is that of the columns that are left.")
    if any(isinstance(step, dict) and step.keys().isdisjoint(USUAL) for step in mending.recipe.values()):
        lines.append("It was compared with real in the same bands. To run it again, give those in coarsened.")
    return lines


def mend_summary(record: Record) -> Group:
    mending = record.mending
    assert mending
    parts: list[RenderableType] = [""]
    if mending.tries:
        rows = [_row("-", mending.before), *(_row(str(number), each) for number, each in enumerate(mending.tries, 1))]
        parts.append(grid("Each try", _HEADINGS, rows))
    parts += [text(line, "bold") for line in _outcome(mending, record)]
    if mending.recipe:
        parts += [text("recipe:"), *(text(f"  {in_line({name: step})}") for name, step in mending.recipe.items())]
    return Group(*parts)
