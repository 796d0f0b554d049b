"""Draw the audit's samples: one of the pool for its rarity, and one of each table for the readings, all in one pass."""

from dataclasses import dataclass
from functools import partial

from pyspark.sql import functions as F

from synth_eval_spark.arrays import Ints
from synth_eval_spark.counting.counts import Common
from synth_eval_spark.engine.memory import recalled_of_all
from synth_eval_spark.engine.running import stacked
from synth_eval_spark.engine.table import Table
from synth_eval_spark.engine.transport import summarise
from synth_eval_spark.families.audit.disguises.candidates import rows_for_readings
from synth_eval_spark.families.audit.linkage.plan import rows_to_sample
from synth_eval_spark.families.audit.samples.kernel import FOR_RARITY, FOR_READINGS, Drawn, draw, for_rarity
from synth_eval_spark.families.base import Prepared
from synth_eval_spark.model.roles import HOLDOUT, REAL, TableId
from synth_eval_spark.model.summary import Key, Summary
from synth_eval_spark.values.columns import Column
from synth_eval_spark.values.generalise import EVERYONE


@dataclass(frozen=True)
class Samples:
    pool: list[Table]
    distinct_rows: int  # Of the pool, if it was sampled for rarity.
    drawn: dict[TableId, Summary]

    def for_rarity(self, numeric: list[bool]) -> tuple[Ints, Ints]:
        return for_rarity([self.drawn[table.id] for table in self.pool], numeric)


def scan_samples(run: Prepared, common: Common, with_rarity: bool) -> Samples:
    """There are no readings without a usable holdout, since real alone would not be blind to side."""
    tables, columns = run.tables, run.profile.columns
    # A holdout that was set aside may share people with real, who would then seem to be no one's alone.
    pool = [tables.real, *([tables[HOLDOUT]] if common.use_holdout else [])]
    distinct = distinct_rows(run, columns, pool, common) if with_rarity else 0
    numeric, kernels = [place for place, column in enumerate(columns) if column.kind == "numeric"], {}
    for table in tables.all:
        rates: dict[Key[Drawn], float] = {}
        if with_rarity and table in pool:
            rates[FOR_RARITY] = rows_to_sample(len(columns)) / distinct
        if common.use_holdout and columns:
            rates[FOR_READINGS] = rows_for_readings(len(columns)) / max(_distinct_whole_rows(common, table.id), 1)
        if rates:
            kernels[table.id] = table, partial(draw, rates, numeric, run.settings.seed)
    return Samples(pool, distinct, summarise(kernels, [column.key for column in columns]))


def draw_sample(pool: list[Table], keys: list[str], numeric: list[bool], distinct: int, seed: int) -> tuple[Ints, Ints]:
    """One for rarity, of other columns or tables."""
    kernel = partial(draw, {FOR_RARITY: rows_to_sample(len(keys)) / distinct}, [], seed)
    return for_rarity(summarise({table: (table, kernel) for table in pool}, keys).values(), numeric)


def distinct_rows(run: Prepared, columns: list[Column], pool: list[Table], common: Common) -> int:
    if run.profile.whole_row:  # Whole histories were counted, and people with different ones can have one summary.
        hashes = (F.xxhash64(*(table.fields[each.key].slot for each in columns)) for table in pool)
        rows = stacked(table.frame.select(own) for table, own in zip(pool, hashes, strict=True)).distinct()
        what = "distinct rows", *(each.key for each in columns)
        return recalled_of_all([table.memory for table in pool], what, rows.count)
    if common.use_holdout:
        return _distinct_whole_rows(common, REAL)
    classes = next(each for (_, subgroup), each in common.whole_rows.items() if subgroup == EVERYONE)
    return int(classes.count @ (classes.real > 0))


def _distinct_whole_rows(common: Common, table: TableId) -> int:
    """Real and the holdout are counted together, so that both are drawn at one rate."""
    is_pool = table in (REAL, HOLDOUT)
    classes = common.whole_rows[HOLDOUT if is_pool else table, EVERYONE]
    return int(classes.count @ (classes.synthetic + is_pool * classes.real > 0))
