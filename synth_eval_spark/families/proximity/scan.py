"""Plan the neighbour searches from the common counts, and run them."""

import logging

from synth_eval_spark.counting.counts import Common
from synth_eval_spark.families.base import Prepared
from synth_eval_spark.families.proximity.alignment_scan import scan_alignments
from synth_eval_spark.families.proximity.lookups import entropy, plan_searches
from synth_eval_spark.search.neighbours import Neighbours
from synth_eval_spark.search.scan import describe_searches, scan_neighbours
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
    return scan_neighbours(tables, plan, settings, common.most_repeats())


def describe(run: Prepared) -> list[str]:
    plan = plan_searches(run, [1.0] * len(run.profile.columns), run.tables.holdout is not None, {})
    return describe_searches(run.tables, plan, run.settings)
