"""Each kind of leak in words, with what cures that kind."""

from collections.abc import Iterator

from synth_eval_spark.errors import listed
from synth_eval_spark.model.reasons import Reason
from synth_eval_spark.verdict.cause import Cause, causes

RETRAIN = (
    "Retrain the generator so that it memorises less (fewer epochs, larger leaves, or differential privacy). "
    "Deleting the matching rows is not enough: near copies stay."
)
_NAMED = 5
_FAR_MORE = 2  # Times the whole table's risk. A leak of everyone is over the limit in every group too.

_CAUSES = {
    "rows": "The leak is in whole rows, which are too like real people's.",
    "values": "The leak is in the values of {}, which are real people's own.",
    "parts": "The leak is in {} together, which keep a real person's combination of values.",
    "identifier": "The leak is an identifier, in {}.",
    "text": "The leak is in the free text of {}, which repeats real people's phrases.",
    "classes": "The leak is in the detail of {}, which together put people in groups that are too small.",
    "subgroup": "The leak is above all in a subgroup, by {}.",
}
# What can be done to the table as it is.
_MENDS = {
    "values": "blur the values of {}",
    "parts": "coarsen or drop one of {}",
    "identifier": "remove {}",
    "text": "remove the free text in {}",
    "classes": "coarsen or drop one of {}",
}
# What can be done in making it again.
_OTHERWISE = {
    "rows": RETRAIN,
    "values": "Have the generator draw {} from a smooth curve or broad classes, and not from real people's values.",
    "parts": "Have the generator make {} anew, and pass none of them through from real rows.",
    "identifier": "Remove {} from the candidate, or fill it with values that no real person has.",
    "text": "Leave the free text in {} out of the release, or write it without the real text as a source.",
    "classes": (
        "Coarsen or drop one of {}, and generate the table again. Declare a column that you band as coarsened, so "
        "that real is compared in the same bands."
    ),
    "subgroup": "Merge those groups of {} with larger ones, or leave them out of the training, and generate it again.",
}
_IF_LABELS = "If {} only holds labels from a public list, make it categorical in `kinds`."


def leaks(reasons: list[Reason]) -> list[Cause]:
    """The causes that are worth naming, the hardest to cure first."""
    known = next((each.figures.get("columns", ()) for each in reasons if each.metric == "idr"), ())
    found = causes(reasons, tuple(known))
    covered = {"values", "parts"} if Cause("rows") in found else set()  # A copied row brings its values along.
    if not any(_is_in_a_subgroup(each, reasons) for each in reasons if each.code == "exposed_groups"):
        covered.add("subgroup")
    return [cause for cause in found if cause.kind not in covered]


def _is_in_a_subgroup(groups: Reason, reasons: list[Reason]) -> bool:
    overall = (each.figures["value"] for each in reasons if (each.code, each.metric) == ("over_limit", groups.metric))
    return max(groups.figures["risks"]) >= _FAR_MORE * (next(overall, None) or 0)


def cause_words(cause: Cause) -> str:
    return _CAUSES[cause.kind].format(_columns(cause))


def cures(found: list[Cause], may_mend: bool) -> Iterator[str]:
    """No change to the table cures whole rows."""
    mendable = [] if not may_mend or Cause("rows") in found else [each for each in found if each.kind in _MENDS]
    if mendable:
        what = ", and ".join(dict.fromkeys(_MENDS[each.kind].format(_columns(each)) for each in mendable))
        yield f"Mend the table, with no new training: {what}. `synth-eval mend` tries this, and tests the result."
    # A subgroup only says where another kind of leak is worst, so that kind's cure serves it too.
    rest = [each for each in found if each not in mendable and not (mendable and each.kind == "subgroup")]
    yield from (_OTHERWISE[each.kind].format(_columns(each)) for each in rest)
    yield from (_IF_LABELS.format(_columns(each)) for each in found if each.kind == "text")


def _columns(cause: Cause) -> str:
    """An earlier release did not store the quasi-identifiers with its reason."""
    return listed(cause.columns, _NAMED) or "the quasi-identifiers"
