"""Run each part's scans, side by side where they can be."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from synth_eval_spark import progress
from synth_eval_spark.api.parts import Part
from synth_eval_spark.counting.cell_scan import Wanted
from synth_eval_spark.counting.counts import Common
from synth_eval_spark.counting.scan import scan_common, with_holdout_tested
from synth_eval_spark.engine.table import Table
from synth_eval_spark.families.base import Family, Scoring
from synth_eval_spark.families.effort import COUNTING, scanning_for
from synth_eval_spark.families.scoring import Scanned, Scored
from synth_eval_spark.threads import concurrently, in_background
from synth_eval_spark.values.parsing import column_key

log = logging.getLogger(__name__)


def scan_parts(parts: list[Part]) -> list[Scored]:
    """The holdout is tested on the last part, which has a row for each person. That settles it for the others."""
    names = dict.fromkeys(family.name for part in parts for family in part.families)
    log.info("Scanning every row for the families %s", ", ".join(names))
    progress.estimate().begin(COUNTING)
    of_people = in_background(partial(_count_people, parts[-1]))
    commons = [*(in_background(partial(_count_rows, part, of_people)) for part in parts[:-1]), of_people]
    return [_scan(part, common) for part, common in zip(parts, commons, strict=True)]


def _count_people(part: Part) -> Common:
    run, families = part.run, part.families
    shared = in_background(part.shared_people)
    # The holdout's whole rows are always compared, to see whether it overlaps real.
    is_needed = any(family.needs_whole_rows for family in families)
    compared = [table for table in run.tables.others if is_needed or table is run.tables.holdout]
    return with_holdout_tested(_count(part, compared), shared(), run.warn)


def _count_rows(part: Part, of_people: Callable[[], Common]) -> Common:
    return replace(_count(part, []), holdout=of_people().holdout)


def _count(part: Part, compared: list[Table]) -> Common:
    run, families = part.run, part.families
    extras = [extra_counts for family in families if (extra_counts := family.extra_counts(run))]
    assert len(extras) < 2, "The cells scan takes one family's extra counts."
    weight = run.settings.weight if part.matching else None
    wanted = Wanted(any(family.needs_pairs for family in families), weight and column_key(weight), *extras)
    joins = {family.name: join for family in families if (join := family.extra_join(run))}
    common = scan_common(run.tables, run.profile, run.by, wanted, compared, joins)
    for table in run.tables.all:
        if weights := common.counts[table.id].weights:
            weights.check(f"column {weight!r} of {table}", table.id.role != "synthetic", run.warn)
    return common


def _scan(part: Part, common: Callable[[], Common]) -> Scored:
    run, families = part.run, part.families

    def scan(family: Family[Any]) -> Scanned[Any]:
        found = family.scan(run, common)
        if found is not None:
            log.info("Finished the scan for %s", family.name)
        return Scanned(family, found)

    scanned = concurrently(scan, [family for family in families if not family.scans_last])
    counted = common()
    for family in (each for each in families if each.scans_last):
        progress.estimate().begin(scanning_for(family))
        scanned.append(scan(family))
    scanned.sort(key=lambda each: families.index(each.family))
    unmatched = part.matching.unmatched if part.matching else {}
    return Scored(Scoring(counted, run.settings), scanned, run.tables.real.link, unmatched)
