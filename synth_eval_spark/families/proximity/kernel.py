"""What executors work out for undoing a change of units."""

import numpy as np

from synth_eval_spark.arrays import Floats
from synth_eval_spark.model.summary import Key
from synth_eval_spark.search.aligning import Relabelling, Rescaling, knot_shares
from synth_eval_spark.values.histogram import Histogram

Alignment = Rescaling | Relabelling

KNOTS: Key[Floats] = Key("knots")


def knots(real_rows: int, column: int, histogram: Histogram) -> Floats:
    """The numbers at evenly spaced ranks; none if the column is empty."""
    rows = int(histogram.counts.sum())
    return histogram.at_ranks(np.ceil(knot_shares(real_rows) * rows).astype(np.int64)) if rows else np.empty(0)
