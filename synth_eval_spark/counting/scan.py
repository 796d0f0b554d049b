"""The scans that every run makes, and the test of the holdout that follows from them."""

import logging
from collections.abc import Callable
from dataclasses import replace

from synth_eval_spark.counting.cell_scan import Wanted, scan_counts
from synth_eval_spark.counting.class_scan import scan_cells, scan_whole_rows
from synth_eval_spark.counting.counts import Common
from synth_eval_spark.counting.holdout import holdout_fault
from synth_eval_spark.engine.run_tables import Tables
from synth_eval_spark.engine.table import Table
from synth_eval_spark.profiling.subgroups import By
from synth_eval_spark.threads import in_background
from synth_eval_spark.values.columns import Profile

log = logging.getLogger(__name__)


def scan_common(tables: Tables, profile: Profile, by: By | None, wanted: Wanted, compared: list[Table]) -> Common:
    """`compared` are the tables whose whole rows are to be matched with real's."""
    columns = [profile.whole_row] if profile.whole_row else profile.columns
    whole_rows = in_background(lambda: scan_whole_rows(tables.real, compared, columns, by))
    counts = scan_counts(tables, profile, by, wanted)
    cells = scan_cells(tables, profile.columns, counts, by)
    rows, subgroups = {table.id: table.rows for table in tables.all}, by.subgroups if by else None
    common = Common(profile, rows, subgroups, counts, cells, whole_rows(), "used" if tables.holdout else "none")
    log.info("Finished the counts")
    return common


def with_holdout_tested(common: Common, shared_people: int, warn: Callable[[str], None]) -> Common:
    if fault := holdout_fault(common, shared_people):
        warn(
            f"The holdout was set aside, because {fault}. It still gives baselines, but risks are measured without it."
        )
        return replace(common, holdout="set aside")
    return common
