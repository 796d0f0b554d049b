"""Plan the neighbour searches from the common counts, and run them."""

import logging

import numpy as np

from synth_eval_spark.counting.counts import Common
from synth_eval_spark.families.base import Prepared
from synth_eval_spark.families.proximity.alignment_scan import scan_alignments
from synth_eval_spark.families.proximity.lookups import entropy, plan_searches
from synth_eval_spark.model.roles import REAL, TableId
from synth_eval_spark.search.neighbours import Neighbours
from synth_eval_spark.search.scan import describe_searches, scan_neighbours
from synth_eval_spark.values.canonical import EXACT_WHOLE
from synth_eval_spark.values.cells import NumberCells
from synth_eval_spark.values.generalise import EVERYONE

log = logging.getLogger(__name__)

_FEW_QUERIES = 2000


def scan_proximity(run: Prepared, common: Common) -> Neighbours:
    tables, settings = run.tables, run.settings
    if settings.queries != "all" and settings.queries < min(tables.real.rows, _FEW_QUERIES):
        run.warn(f"With only {settings.queries} queries, the proximity checks can miss a large leak. Raise `queries`.")
    # Entropy uses only real's counts, which are the same beside any candidate.
    entropies = list(map(entropy, common.cells[tables.candidates[0].id, EVERYONE]))
    plan = plan_searches(run, entropies, common.use_holdout, scan_alignments(tables, common))
    log.info("Searching for nearest neighbours. %s", describe_searches(tables, plan, settings)[-1])
    return scan_neighbours(tables, plan, settings, _most_repeats(common))


def describe(run: Prepared) -> list[str]:
    plan = plan_searches(run, [1.0] * len(run.profile.columns), run.tables.holdout is not None, {})
    return describe_searches(run.tables, plan, run.settings)


def _most_repeats(common: Common) -> dict[TableId, int]:
    """How often the commonest row occurs, in each table whose whole rows were counted."""
    edges = [column.cells.edges for column in common.profile.columns if isinstance(column.cells, NumberCells)]
    if any(np.abs(each).max(initial=0) >= EXACT_WHOLE for each in edges):
        return {}  # The search rounds such numbers, so rows that were counted apart may be repeats to it.
    if common.profile.whole_row:
        return {}  # People with different histories can have one summary.
    repeats: dict[TableId, int] = {}
    for (table, subgroup), classes in common.whole_rows.items():
        if subgroup == EVERYONE:
            repeats |= {REAL: int(classes.real.max()), table: int(classes.synthetic.max())}
    return repeats
