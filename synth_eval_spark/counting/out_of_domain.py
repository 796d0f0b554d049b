"""How much of a candidate could not have matched a real row, even if it was copied from one.

A value is *out of domain* if no real row could have it: it can't be read, is outside the real range, is a category
that real lacks, or is missing where real never is. New people from the same population bring a few such values too, so
theirs are taken off every share.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from synth_eval_spark.counting.counts import Common
from synth_eval_spark.model.chance import excess, wilson
from synth_eval_spark.model.roles import HOLDOUT, REAL, TableId
from synth_eval_spark.values.columns import Column, Profile
from synth_eval_spark.values.generalise import EVERYONE

_CLOSED = (
    0.05  # If more new people than this share are out of domain in a column, one such value says little about its row.
)

Cause = Literal["unreadable", "outside", "missing"]


@dataclass(frozen=True)
class OutOfDomainColumn:
    column: Column
    share: float  # Of the values that are present, those out of domain.
    rows: float  # The same, as a share of all rows.
    estimate: float  # The best estimate of that. The two above are the lower ends of 99% intervals.
    cause: Cause  # The main one.
    band_rule: str | None = None  # The rule for `coarsened`, if it holds labels of bands.


@dataclass(frozen=True)
class OutOfDomain:
    """Each share is the lower end of its 99% interval."""

    columns: list[OutOfDomainColumn]  # Worst first.
    once: float  # Rows with an out-of-domain value.
    twice: float  # Rows with two or more.


def _by_chance(column: Column, profile: Profile) -> float:
    """The share of new people who would be out of domain in a column.

    For categories it is Good and Turing's estimate, from those seen once. A number can pass either end of the range.
    """
    new = 2 if column.kind == "numeric" else (column.real_rows[column.cells.inside] == 1).sum()
    return float((new + profile.unreadable.get((REAL, column.name), 0)) / (column.real_rows.sum() + 1))


def out_of_domain_cells(column: Column) -> list[int]:
    """The cells that no real row could be in. They are next to each other, so a range tests for them all."""
    return column.cells.outside + ([] if column.real_rows[column.cells.missing] else [column.cells.missing])


def closed_columns(profile: Profile) -> dict[int, float]:
    """By place, the columns in which new people are seldom out of domain, each with the chance that one is.

    Only these count towards a row's out-of-domain values.
    """
    chances = {
        place: _by_chance(column, profile)
        for place, column in enumerate(profile.columns)
        if not column.real_rows[column.cells.outside].any()  # Or real's rare values would count as out of domain too.
    }
    return {place: chance for place, chance in chances.items() if chance <= _CLOSED}


def out_of_domain(common: Common, table: TableId) -> OutOfDomain:
    """Where a person has several rows, real's understate how many values new people bring. The holdout shows it."""
    own = _out_of_domain(common, table)
    if common.profile.clustering == 1 or not common.use_holdout:
        return own
    usual = _out_of_domain(common, HOLDOUT)
    chance = {each.column.name: each for each in usual.columns}
    columns = [_beyond(each, chance[each.column.name]) for each in own.columns]
    once, twice = _excess(own.once, usual.once), _excess(own.twice, usual.twice)
    return OutOfDomain(sorted(columns, key=lambda each: -each.share), once, twice)


def _excess(share: float, chance: float) -> float:
    return (share - chance) / (1 - chance) if share > chance else 0.0


def _beyond(own: OutOfDomainColumn, usual: OutOfDomainColumn) -> OutOfDomainColumn:
    most = max(usual.estimate, usual.share)
    return replace(own, share=_excess(own.share, most), rows=max(own.rows - most, 0.0), estimate=own.estimate - most)


def _out_of_domain(common: Common, table: TableId) -> OutOfDomain:
    closed, counts, rows = closed_columns(common.profile), common.counts[table], common.rows[table]
    columns = [_column(common, table, place) for place in range(len(common.profile.columns))]
    chances = np.array(list(closed.values()))
    none = float(np.prod(1 - chances))
    just_one = none * float((chances / (1 - chances)).sum())
    once, twice = (
        max(excess("", found / rows, rows, max(chance, 0.0), common.rows[REAL]).low or 0.0, 0.0)
        for found, chance in (
            (counts.out_of_domain_rows, 1 - none),
            (counts.twice_out_of_domain_rows, 1 - none - just_one),
        )
    )
    # The other columns are not counted row by row, so assume the worst: that their values are in other rows.
    once += sum(each.rows for place, each in enumerate(columns) if place not in closed)
    return OutOfDomain(sorted(columns, key=lambda each: -each.share), min(once, 1.0), twice)


def _column(common: Common, table: TableId, place: int) -> OutOfDomainColumn:
    column, rows = common.profile.columns[place], common.rows[table]
    counts = common.counts[table].cells[place].sum(axis=0)
    missing, real_missing = int(counts[column.cells.missing]), int(column.real_rows[column.cells.missing])
    unreadable, real_unreadable = (common.profile.unreadable.get((n, column.name), 0) for n in (table, REAL))
    unreadable = min(unreadable, missing)
    present, real_present = rows - missing + unreadable, common.rows[REAL] - real_missing + real_unreadable
    if column.kind == "numeric":
        outside, expected = counts[column.cells.outside].sum(), 2 + real_unreadable
    else:
        cells = common.cells[table, EVERYONE][place]
        # Missing is one of these classes, but it is no value, and so is neither out of domain nor rare.
        outside = (cells.synthetic * (cells.real == 0)) @ cells.count - (0 if real_missing else missing)
        expected = cells.count @ (cells.real == 1) - (real_missing == 1)
    blank = 0 if real_missing else missing - unreadable
    present, found = present + blank, outside + unreadable + blank
    if not present or not real_present:
        return OutOfDomainColumn(column, 0.0, 0.0, 0.0, "outside")
    least = wilson(found / present, present)[0] - wilson(min(expected / real_present, 1), real_present)[1]
    share = max(float(least), 0.0)
    estimate = float(found - expected * present / real_present) / rows
    most = max(outside, unreadable, blank)
    cause: Cause = "outside" if outside == most else "unreadable" if unreadable == most else "missing"
    band_rule = common.profile.band_rules.get((table, column.name))
    return OutOfDomainColumn(column, share, share * float(present) / rows, estimate, cause, band_rule)
