"""The scans that every run makes, and the test of the holdout that follows from them."""

import logging
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from synth_eval_spark.counting.cell_scan import Wanted, scan_counts
from synth_eval_spark.counting.class_scan import scan_cells, whole_rows_join
from synth_eval_spark.counting.counts import Common
from synth_eval_spark.counting.holdout import holdout_fault
from synth_eval_spark.engine.run_tables import Tables
from synth_eval_spark.engine.shuffle.joins import Join, joined
from synth_eval_spark.engine.table import Table
from synth_eval_spark.model.record import HoldoutUse
from synth_eval_spark.profiling.subgroups import By
from synth_eval_spark.threads import in_background
from synth_eval_spark.values.columns import Profile

log = logging.getLogger(__name__)
_WHOLE_ROWS = "whole rows"


def scan_common(
    tables: Tables, profile: Profile, by: By | None, wanted: Wanted, compared: list[Table], joins: dict[str, Join[Any]]
) -> Common:
    """`compared` are the tables whose whole rows are to be matched with real's. `joins` are the families', by name."""
    columns = [profile.whole_row] if profile.whole_row else profile.columns
    if compared:
        joins = {_WHOLE_ROWS: whole_rows_join(tables.real, compared, columns, by)} | joins
    joining = in_background(lambda: dict(zip(joins, joined(*joins.values()), strict=True)))
    counts = scan_counts(tables, profile, by, wanted)
    cells, found = scan_cells(tables, profile.columns, counts, by), joining()
    rows, subgroups = {table.id: table.rows for table in tables.all}, by.subgroups if by else None
    holdout: HoldoutUse = "used" if tables.holdout else "none"
    common = Common(profile, rows, subgroups, counts, cells, found.pop(_WHOLE_ROWS, {}), holdout, found)
    log.info("Finished the counts")
    return common


def with_holdout_tested(common: Common, shared_people: int, warn: Callable[[str], None]) -> Common:
    if fault := holdout_fault(common, shared_people):
        warn(
            f"The holdout was set aside, because {fault}. It still gives baselines, but risks are measured without it."
        )
        return replace(common, holdout="set aside")
    return common
