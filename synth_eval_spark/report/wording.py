"""Figures and answers in the words that the terminal and the report share."""

import re
from math import floor, log10

from synth_eval_spark.families import FAMILY_OF
from synth_eval_spark.model.record import Candidate, Check, Input
from synth_eval_spark.model.scores import Score, Scores

NOT_MEASURED = "not measured"
NOT_PROOF = "A pass is evidence against these attacks, not proof of anonymity."
PAPER_COLUMNS = ("S-R IDR", "R-S IDR", "Mean Hellinger", "Mean DPC")


def figure(value: float | None) -> str:
    """Three decimals, as in the paper, but never 0.000 for something that is not 0."""
    if value is None:
        return NOT_MEASURED
    if abs(value) < 1e-12:
        return "0.000"
    return f"{value:.{max(3, -floor(log10(abs(value))))}f}"


def p_value(value: float | None) -> str:
    return "under 0.0001" if value is not None and value < 0.0001 else figure(value)


def with_interval(score: Score | Check) -> str:
    interval = "" if score.low is None else f" ({figure(score.low)} to {figure(score.high)})"
    return figure(score.value) + interval


def usable(candidate: Candidate) -> str:
    return {True: "usable", False: "not usable", None: "usability not measured"}[candidate.usable]


def version(table: Input) -> str:
    return f"version {table.version}" if table.pinned else "not pinned"


def paper_row(scores: Scores, field: str = "value") -> list[str]:
    """A row of Hu's Table 1, from the scores' values or their baselines."""

    def of(metric: str) -> float | None:
        return getattr(scores.one(metric), field)

    means = [
        figure(of(f"{name}_mean")) + ("" if of(f"{name}_sd") is None else f" ± {figure(of(f'{name}_sd'))}")
        for name in ("hellinger", "dpc")
    ]
    return [figure(of("idr_synthetic_to_real")), figure(of("idr_real_to_synthetic")), *means]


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
