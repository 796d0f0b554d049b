"""Draw a sample of the pool and of each candidate, in one pass, and learn the candidates' readings from them."""

from functools import partial

from synth_eval_spark.counting.counts import Common
from synth_eval_spark.engine.transport import summarise
from synth_eval_spark.families.audit.disguises.kernel import draw
from synth_eval_spark.families.audit.disguises.learning import readings
from synth_eval_spark.families.audit.disguises.reading import Reading
from synth_eval_spark.families.audit.disguises.sample import sample_of
from synth_eval_spark.families.base import Prepared
from synth_eval_spark.model.roles import HOLDOUT, REAL, TableId
from synth_eval_spark.values.generalise import EVERYONE

_MOST_ROWS, _MOST_CELLS = 12_000, 600_000  # Of each sample.


def scan_readings(run: Prepared, common: Common) -> dict[TableId, list[Reading]]:
    """By candidate. There are none without a usable holdout, since real alone would not be blind to side."""
    tables, columns, seed = run.tables, run.profile.columns, run.settings.seed
    found: dict[TableId, list[Reading]] = {table.id: [] for table in tables.candidates}
    if not (common.use_holdout and columns):
        return found
    most = min(_MOST_ROWS, _MOST_CELLS // len(columns))
    numeric = [place for place, column in enumerate(columns) if column.kind == "numeric"]
    kernels = {
        table.id: (table, partial(draw, most / max(_distinct_rows(common, table.id), 1), numeric, seed))
        for table in tables.all
    }
    drawn = summarise(kernels, [column.key for column in columns])
    if pool := sample_of([drawn[REAL], drawn[HOLDOUT]], numeric, most):
        for table in found:
            if own := sample_of([drawn[table]], numeric, most):
                found[table] = readings(pool, own)
    return found


def _distinct_rows(common: Common, table: TableId) -> int:
    """Real and the holdout are counted together, so that both are drawn at one rate."""
    is_pool = table in (REAL, HOLDOUT)
    classes = common.whole_rows[HOLDOUT if is_pool else table, EVERYONE]
    return int(classes.count @ (classes.synthetic + is_pool * classes.real > 0))
