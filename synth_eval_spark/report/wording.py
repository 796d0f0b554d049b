"""Figures and answers in the words that the terminal and the report share."""

import re

from synth_eval_spark.metric_names import FAMILY_OF
from synth_eval_spark.model.record import Candidate, Input

NOT_PROOF = "A pass is evidence against these attacks, not proof of anonymity."


def usable(candidate: Candidate) -> str:
    return {True: "usable", False: "not usable", None: "usability not measured"}[candidate.usable]


def version(table: Input) -> str:
    return f"version {table.version}" if table.pinned else "not pinned"


# The report's names for the risks, in the order that it shows them.
RISKS = {
    "idr": "Singling people out",
    "copy_risk": "Exact copies",
    "membership_risk": "Telling who was in the table",
    "source_risk": "Rows made from real people",
    "near_copy_risk": "Near copies",
    "unique_copy_risk": "Copies of one-of-a-kind people",
    "near_source_risk": "Rows that shadow one person",
    "disguised_copy_risk": "Copies in other units or codes",
    "identifier_risk": "Real identifiers",
    "attribute_risk": "Guessing secrets",
    "meaningful_idr": "Singling out and learning something",
}
SAFE = {"pass": "✓ Passed the checks", "fail": "✗ No", "inconclusive": "? Can't tell"}
USABLE = {True: "Yes", False: "No", None: "Not measured"}

# For limits that users add. A name that is not here is spelled as words.
_MEASURES = {
    "dcr": "distance to real people",
    "nndr": "distance ratio",
    "dpc": "difference in links",
    "hellinger": "difference in columns",
    "idr": "singling out",
    "p05": "at the 5th percentile",
    "sd": "spread",
    "iqr": "middle spread",
    "max": "at worst",
}
_FIGURES = re.compile(r" \(\w+ is [^()]*the limit is [^()]*\)")
_QUOTED_OR_METRIC = re.compile(rf"""(?<!\w)'[^']*'|"[^"]*"|\b({"|".join(FAMILY_OF)})\b""")


def measure(metric: str) -> str:
    """A metric's name for people who do not know it."""
    return RISKS.get(metric) or " ".join(_MEASURES.get(word, word) for word in metric.split("_")).capitalize()


def plain(sentence: str) -> str:
    """Without the figures in brackets, and with words for metrics' names. Quoted text is the user's, and stays."""
    return _QUOTED_OR_METRIC.sub(
        lambda found: f"“{measure(found[1])}”" if found[1] else found[0], _FIGURES.sub("", sentence)
    )


def brief(candidate: Candidate, most: int) -> list[str]:
    """The first reasons, in plain words."""
    lines = list(map(plain, candidate.reasons[:most]))
    if candidate.verdict == "pass" and candidate.usable is False:
        lines[0] += " But it is too unlike the real table."
    return lines
