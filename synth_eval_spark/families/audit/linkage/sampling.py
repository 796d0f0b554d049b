"""Draw the sample of the pool from which the rarity of values is learnt."""

from functools import partial

from pyspark.sql import functions as F

from synth_eval_spark.arrays import Ints
from synth_eval_spark.engine.fetching import collect_arrow
from synth_eval_spark.engine.running import stacked
from synth_eval_spark.engine.table import Table
from synth_eval_spark.engine.transport import transform
from synth_eval_spark.families.audit.linkage import kernel
from synth_eval_spark.families.audit.linkage.plan import rows_to_sample


def draw_sample(
    pool: list[Table], keys: list[str], numeric: list[bool], distinct_rows: int, seed: int
) -> tuple[Ints, Ints]:
    """Its values, with a row for each column, and its repeats."""
    draw = partial(kernel.sample, numeric, rows_to_sample(len(keys)) / distinct_rows, seed)
    drawn = stacked(transform(table, keys, draw, kernel.SAMPLE_SCHEMA) for table in pool)
    distinct = drawn.groupBy("digest").agg(F.min("row").alias("row"), F.sum("repeats").alias("repeats"))
    return kernel.unpacked(collect_arrow(distinct))
