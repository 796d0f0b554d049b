"""Learn each candidate's readings from its sample and the pool's."""

from collections.abc import Iterable, Mapping

from synth_eval_spark.families.audit.disguises.learning import readings
from synth_eval_spark.families.audit.disguises.reading import Reading
from synth_eval_spark.families.audit.disguises.sample import sample_of
from synth_eval_spark.model.roles import HOLDOUT, REAL, TableId
from synth_eval_spark.model.summary import Summary
from synth_eval_spark.values.columns import Column

_MOST_ROWS, _MOST_CELLS = 12_000, 600_000  # Of each sample.


def rows_for_readings(columns: int) -> int:
    return min(_MOST_ROWS, _MOST_CELLS // columns)


def readings_of(
    candidates: Iterable[TableId], drawn: Mapping[TableId, Summary], columns: list[Column]
) -> dict[TableId, list[Reading]]:
    """There are none unless the holdout was sampled."""
    found: dict[TableId, list[Reading]] = {table: [] for table in candidates}
    if HOLDOUT not in drawn:
        return found
    numeric = [place for place, column in enumerate(columns) if column.kind == "numeric"]
    most = rows_for_readings(len(columns))
    if pool := sample_of([drawn[REAL], drawn[HOLDOUT]], numeric, most):
        for table in found:
            if own := sample_of([drawn[table]], numeric, most):
                found[table] = readings(pool, own)
    return found
