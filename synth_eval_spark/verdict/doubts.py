"""What keeps a candidate from passing although no check fails."""

from collections.abc import Iterator

from synth_eval_spark.errors import listed
from synth_eval_spark.kernels.classes import EVERYONE
from synth_eval_spark.results import Check, Scores
from synth_eval_spark.summaries import Classes, Summaries
from synth_eval_spark.verdict.reasons import Reason, not_computed, percent

_WIDEST_COPY_RISK = 0.05
_MOST_SHARED_IDENTIFIERS = 0.01
_MOST_FOREIGN = 0.5
_NOTICEABLY_FOREIGN = 0.01


def foreign_share(cells: Classes) -> float:
    """The share of synthetic rows with values that real never has, beyond what fresh people would bring."""
    unseen = (cells.synthetic * (cells.real == 0)) @ cells.count / cells.synthetic_rows
    return float(unseen - cells.count @ (cells.real == 1) / cells.real_rows)


def coding_warnings(summaries: Summaries, table: int, title: str) -> Iterator[str]:
    for column, cells in zip(summaries.profile.columns, summaries.cells[table, EVERYONE], strict=True):
        if column.kind == "categorical" and (share := foreign_share(cells)) > _NOTICEABLY_FOREIGN:
            yield (
                f"In column {column.name!r} of {title}, about {share:.0%} of rows have values that real never has. "
                "If a category or missing marker is coded differently, those rows can't match."
            )


def check_doubts(checks: list[Check], scores: Scores) -> Iterator[Reason]:
    if not checks:
        yield Reason("Every check was dropped, so nothing was tested.", "Keep at least one check in `limits`.")
    for check in checks:
        if check.outcome == "not computed":
            yield not_computed(check)
        elif check.metric == "copy_risk" and check.outcome == "pass" and (check.high or 0) > _WIDEST_COPY_RISK:
            yield Reason(
                f"There are too few rows to tell: copies of up to {percent(check.high or 0)} of "
                "people can't be ruled out.",
                "Evaluate more rows, or a larger holdout.",
            )
    for score in scores.national("identifier_overlap"):
        if (score.value or 0) > _MOST_SHARED_IDENTIFIERS:
            yield Reason(
                f"{percent(score.value or 0)} of the real identifiers in {score.column!r} appear in it.",
                f"Remove or replace {score.column!r}. If it is only a row number, put it in `ignore`.",
            )


def column_doubts(summaries: Summaries, table: int, unchecked: list[str]) -> Iterator[Reason]:
    """Ways in which matches could be hidden. `unchecked` are real columns that it holds but that were left out."""
    for column, cells in zip(summaries.profile.columns, summaries.cells[table, EVERYONE], strict=True):
        unreadable = summaries.profile.unreadable.get((table, column.name), 0) / summaries.rows[table]
        if column.kind == "categorical" and foreign_share(cells) > _MOST_FOREIGN:
            yield Reason(
                f"Column {column.name!r} is coded differently from real: most of its values never "
                "occur there, which hides matches.",
                f"Recode {column.name!r} to the real table's values (as from M/F to male/female), or "
                "list a marker in `missing`.",
            )
        elif unreadable - column.real_rows[-1] / summaries.rows[0] > _MOST_FOREIGN:
            yield Reason(
                f"Most of column {column.name!r} can't be read as {column.holds}s, as real's are, which hides matches.",
                f"Write {column.name!r} as {column.holds}s, in the real table's units.",
            )
    if unchecked:
        yield Reason(
            f"It holds {listed(unchecked)}, which could not be checked because another table lacks it "
            "or stores it nested.",
            "Evaluate this candidate in a run of its own, with a holdout that has all its columns.",
        )
