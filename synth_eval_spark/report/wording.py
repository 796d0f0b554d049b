"""Answers in the words that the terminal and the report share."""

from contextlib import suppress
from itertools import compress, filterfalse
from operator import not_
from typing import NamedTuple

from synth_eval_spark.config.settings import USABLE_MEANS
from synth_eval_spark.display import figures
from synth_eval_spark.families.registry import METRICS
from synth_eval_spark.model.reasons import NOT_USABLE
from synth_eval_spark.model.record import Candidate, Check, Input
from synth_eval_spark.model.scores import Score, Scores
from synth_eval_spark.report.reasons import all_words, quoted_title
from synth_eval_spark.verdict import text_only

NOT_PROOF = "A pass is evidence against these attacks, not proof of anonymity."
SAFE = {"pass": "✓ Passed the checks", "fail": "✗ No", "inconclusive": "? Can't tell"}
USABLE = {True: "Yes", False: "No", None: "Not measured"}
USABLE_HEADINGS = ("Candidate", "Mean difference in", "Corrected for size", "Usable up to")


def usable(candidate: Candidate) -> str:
    return {True: "usable", False: "not usable", None: "usability not measured"}[candidate.usable]


def version(table: Input) -> str:
    return f"version {table.version}" if table.pinned else "not pinned"


class Plain(NamedTuple):
    """A candidate's reasons without their figures, and with titles for metrics' names."""

    of_verdict: list[str]
    loss: list[str]  # Why it is not usable, if it is not.
    steps: list[str]


def plain(candidate: Candidate) -> Plain:
    if candidate.reason_records:
        # A later release may have saved a code that this one can't word, or other figures. Its text is still good.
        with suppress(KeyError, TypeError, ValueError):
            lines, steps = all_words(candidate.reason_records, is_plain=True)
            is_loss = [reason.code == NOT_USABLE for reason in candidate.reason_records]
            return Plain(list(compress(lines, map(not_, is_loss))), list(compress(lines, is_loss)), steps)
    return Plain(
        [text_only.plain(text, quoted_title) for text in filterfalse(text_only.is_a_loss, candidate.reasons)],
        list(filter(text_only.is_a_loss, candidate.reasons)),
        [text_only.plain(step, quoted_title) for step in candidate.next_steps],
    )


def brief(candidate: Candidate, most: int) -> list[str]:
    """The first reasons for the verdict, in plain words."""
    lines = plain(candidate).of_verdict[:most]
    if candidate.verdict == "pass" and candidate.usable is False and not plain(candidate).loss:  # An earlier release's.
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
