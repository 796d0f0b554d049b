"""Find how to undo a change of units or codes in each candidate whose columns are not distributed as real's are."""

from collections import defaultdict
from functools import partial

import numpy as np

from synth_eval_spark.arrays import Ints
from synth_eval_spark.counting.counts import Classes, Common
from synth_eval_spark.counting.holdout import same_population_p
from synth_eval_spark.engine.run_tables import Tables
from synth_eval_spark.engine.transport import summarise
from synth_eval_spark.families.proximity.kernel import KNOTS, Alignment, knots
from synth_eval_spark.model.roles import REAL, TableId
from synth_eval_spark.model.summary import Finish
from synth_eval_spark.search.aligning import Relabelling, Rescaling
from synth_eval_spark.values.cells import CategoryCells
from synth_eval_spark.values.histogram import HISTOGRAM, histograms

_DIFFERS = 1e-4  # The p-value under which a column is taken to differ from real's.

Alignments = dict[TableId, dict[int, Alignment]]  # By candidate, then by the column's place.


def scan_alignments(tables: Tables, common: Common) -> Alignments:
    columns = common.profile.columns
    found: Alignments = defaultdict(dict)
    shifted = []
    for table in (candidate.id for candidate in tables.candidates):
        for place, column in enumerate(columns):
            real, own = (common.counts[each].cells[place].sum(axis=0)[: column.cells.missing] for each in (REAL, table))
            if not (real.any() and own.any()):
                continue
            differs = same_population_p(Classes.of_cells(real, own)) < _DIFFERS
            if isinstance(column.cells, CategoryCells):
                named = column.cells.inside
                if relabelling := _relabelling(column.cells.keys, real[named], own[named], differs):
                    found[table][place] = relabelling
            elif differs:
                shifted.append((table, place))
    if shifted:
        places = sorted({place for _, place in shifted})
        scans = {each: (tables[each], histograms) for each in {REAL, *(table for table, _ in shifted)}}
        finish = Finish(HISTOGRAM, KNOTS, partial(knots, tables.real.rows))
        ranked = summarise(scans, [columns[place].key for place in places], finish)
        for table, place in shifted:
            found[table][place] = Rescaling.between(
                *(ranked[each][KNOTS.at(places.index(place))] for each in (table, REAL))
            )
    return dict(found)


def _relabelling(keys: Ints, real: Ints, own: Ints, differs: bool) -> Relabelling | None:
    """Match the categories by how common they are, if that fits real much better. `real` is commonest first.

    Chance alone reorders categories that are about as common, so the column must also differ from real's, or have
    exactly its counts.
    """
    order = np.argsort(-own, kind="stable")
    if not own.any():
        return None
    before, after = (np.abs(rows / own.sum() - real / real.sum()).sum() for rows in (own, own[order]))
    fits_better = after < before / 2 and (differs or np.array_equal(own[order], real))
    return Relabelling(keys[order], keys) if fits_better else None
