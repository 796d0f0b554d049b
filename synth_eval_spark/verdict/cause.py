"""Which kinds of leak a candidate failed for, from its stored reasons. The report and `mend` both go by this."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from synth_eval_spark.model.reasons import LEAK, Reason

# rows: whole rows, exactly or nearly. values: one column's rare values. parts: a few columns together. text: phrases.
# classes: the quasi-identifiers are too fine. subgroup: the leak is worst in some groups of `by`.
Kind = Literal["rows", "values", "parts", "identifier", "text", "classes", "subgroup"]

_OF_WHOLE_ROWS = ("copy_risk", "unique_copy_risk", "near_copy_risk", "near_source_risk", "disguised_copy_risk")


class Cause(NamedTuple):
    kind: Kind
    columns: tuple[str, ...] = ()  # The candidate's, the worst first. Whole rows have none.


def causes(reasons: list[Reason], quasi_identifiers: tuple[str, ...] = ()) -> list[Cause]:
    """The hardest to cure first. It is empty unless a check failed, and for a limit that says nothing of a leak."""
    found = list(dict.fromkeys(cause for reason in reasons for cause in _causes(reason, quasi_identifiers)))
    order = ("rows", "identifier", "text", "parts", "values", "classes", "subgroup")
    has_failed = any(reason.code == "over_limit" for reason in reasons)
    return sorted(found, key=lambda cause: order.index(cause.kind)) if has_failed else []


def _causes(reason: Reason, quasi_identifiers: tuple[str, ...]) -> Iterator[Cause]:
    if reason.code == LEAK:
        yield Cause(reason.figures["kind"], tuple(reason.figures["columns"]))
    elif reason.code == "exposed_groups":
        yield Cause("subgroup", (reason.column or "",))
    elif reason.code == "over_limit":
        if reason.metric == "identifier_risk":
            yield Cause("identifier", (reason.figures["detail"] or reason.column or "",))
        elif reason.metric == "idr":
            yield Cause("classes", quasi_identifiers)
        elif reason.metric in _OF_WHOLE_ROWS:
            yield Cause("rows")
