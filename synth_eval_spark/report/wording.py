"""Answers in the words that the terminal and the report share."""

from synth_eval_spark.config.settings import USABLE_MEANS
from synth_eval_spark.display import figures
from synth_eval_spark.families.registry import METRICS
from synth_eval_spark.model.reasons import NOT_USABLE, Figures, MetricName, Sentence
from synth_eval_spark.model.record import Candidate, Check, Input
from synth_eval_spark.model.scores import Score, Scores

NOT_PROOF = "A pass is evidence against these attacks, not proof of anonymity."
SAFE = {"pass": "✓ Passed the checks", "fail": "✗ No", "inconclusive": "? Can't tell"}
USABLE = {True: "Yes", False: "No", None: "Not measured"}
USABLE_HEADINGS = ("Candidate", "Mean difference in", "Corrected for size", "Usable up to")


def usable(candidate: Candidate) -> str:
    return {True: "usable", False: "not usable", None: "usability not measured"}[candidate.usable]


def version(table: Input) -> str:
    return f"version {table.version}" if table.pinned else "not pinned"


def title(metric: str) -> str:
    """A result from a later release may have a metric that this one does not know."""
    return METRICS[metric].title if metric in METRICS else metric.replace("_", " ").capitalize()


def plain(sentence: Sentence) -> str:
    """Without its figures, and with titles for metrics' names."""
    parts = (part for part in sentence.parts if not isinstance(part, Figures))
    return "".join(f"“{title(part.metric)}”" if isinstance(part, MetricName) else part for part in parts)


def loss(candidate: Candidate) -> list[str]:
    """Why it is not usable, if it is not."""
    return [text for text in map(str, candidate.reasons) if text.startswith(NOT_USABLE)]


def of_verdict(candidate: Candidate) -> list[Sentence]:
    return [reason for reason in candidate.reasons if not str(reason).startswith(NOT_USABLE)]


def brief(candidate: Candidate, most: int) -> list[str]:
    """The first reasons for the verdict, in plain words."""
    lines = list(map(plain, of_verdict(candidate)[:most]))
    if candidate.verdict == "pass" and candidate.usable is False and not loss(candidate):  # An earlier release's.
        lines[0] += " But it is too unlike the real table."
    return lines


def usable_means(scores: dict[str, Scores]) -> list[list[str]]:
    """Rows under USABLE_HEADINGS. An earlier release's result has none."""
    rows = []
    for name, own in scores.items():
        for metric, subject in zip(USABLE_MEANS, ("Columns", "Links"), strict=True):
            allowed = {each.detail: each.value for each in own.overall(f"{metric}_allowed")}
            for each in own.overall(f"{metric}_corrected"):
                where = f"{subject} of {each.detail}" if each.detail else subject
                rows.append([name, where, figures.figure(each.value), figures.figure(allowed.get(each.detail))])
    return rows


def with_interval(score: Score | Check) -> str:
    return figures.with_interval(score, score.metric in METRICS and METRICS[score.metric].is_count)
