"""A mend in plain words: its recipe, its tries and what it cost."""

from collections.abc import Iterator
from typing import Any, cast, get_args

from synth_eval_spark.config.settings import USABLE_MEANS, Generalise
from synth_eval_spark.display.figures import figure
from synth_eval_spark.errors import listed
from synth_eval_spark.model.record import Mending, Try
from synth_eval_spark.report.cures import cause_words
from synth_eval_spark.verdict.cause import Cause, Kind

_SUBJECTS = dict(zip(USABLE_MEANS, ("columns", "links"), strict=True))
_OUTCOMES = {"pass": "Passed", "fail": "Failed", "inconclusive": "Can't tell"}


def summary(mending: Mending) -> Iterator[tuple[str, str]]:
    """Each line with its heading."""
    tries = f"{len(mending.tries)} of at most {mending.most_tries}, which the limits allow for."
    if mending.recipe is None:
        yield "Not mended", f"No table was written. {mending.why_not or ''}".strip()
    elif not mending.recipe:
        yield "Not changed", f"{mending.candidate!r} passed as it came."
    else:
        how = "passed" if mending.before.verdict == "pass" else "did not pass"
        yield "Before", " ".join([f"{mending.candidate!r} {how} as it came.", *_causes(mending.before)])
        yield "Mended", recipe_words(mending.recipe)
        yield "Cost", _cost(mending.before, mending.after)
    if mending.tries:
        yield "Tries", tries
    if mending.unjudged:
        yield "Not judged", _unjudged(mending)


def _unjudged(mending: Mending) -> str:
    return (
        f"The written table still holds {listed(mending.unjudged)}, which the checks were told to ignore. "
        "Real people's identifiers or values there would go out unseen: drop what you can't vouch for."
    )


def _causes(tried: Try) -> Iterator[str]:
    """A later release may have kinds that this one can't word."""
    for kind, columns in tried.causes:
        if kind in get_args(Kind) and kind != "subgroup":
            yield cause_words(Cause(cast(Kind, kind), tuple(columns))).replace("The leak is", "The leak was", 1)


def recipe_words(recipe: dict[str, Any]) -> str:
    return (
        "; ".join(f"{column!r} {_change(rule)}" for column, rule in recipe.items()) + "." if recipe else "As it came."
    )


def outcome(tried: Try) -> str:
    if tried.too_close:
        return "Too close to a limit to rule out luck"
    return _OUTCOMES[tried.verdict] + (", but not usable" if (tried.verdict, tried.usable) == ("pass", False) else "")


def _change(rule: Any) -> str:
    name, size = next(iter(rule.items())) if isinstance(rule, dict) else (rule, None)
    if name == "drop":
        return "was removed"
    if name == "smooth":
        return "was blurred with noise" + (f" of about {100 * size:g}% in rank" if size else "")
    if name == "clip":
        return "had its highest and lowest " + (f"{100 * size:g}% " if size else "") + "values pulled in"
    if name == "pool":
        return "had its " + (f"categories of under {size:,} people" if size else "rare categories") + " pooled"
    return f"was coarsened ({Generalise.parse(rule)})"


def _cost(before: Try, after: Try | None) -> str:
    changes = []
    for metric, subject in _SUBJECTS.items():
        was, now = (each.scores.get(f"{metric}_corrected") if each else None for each in (before, after))
        if was is not None and now is not None:
            old, new = figure(was), figure(now)
            changes.append((f"stayed at {old}" if old == new else f"went from {old} to {new}") + f" in its {subject}")
    if not changes:
        return "What it cost in usefulness was not measured."
    left = " That leaves out what was removed." if after and "drop" in after.recipe.values() else ""
    return f"Its mean difference from real, where 0 is none and 1 the most, {', and '.join(changes)}.{left}"
