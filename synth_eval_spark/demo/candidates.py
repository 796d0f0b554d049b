"""The demo's simulated tables, generated in Spark at any size."""

from functools import partial

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from synth_eval_spark.demo.cohort import SCHEMA, cohort_batches, most_unusual
from synth_eval_spark.demo.episodes import EPISODE_SCHEMA, PEOPLE_SCHEMA, episode_batches, people_batches
from synth_eval_spark.demo.trees import BLOCK, tree_batches
from synth_eval_spark.engine.running import run_kernel

_ROWS_PER_PARTITION = 1_000_000
_PEOPLE_PER_PARTITION = 250_000
_UNUSUAL, _SHIFTED = 50, 150


def demo_tables(spark: SparkSession, rows: int, seed: int) -> dict[str, DataFrame]:
    def people(start: int, count: int, apart: bool = False) -> DataFrame:
        numbers = spark.range(start, start + count, numPartitions=1 + count // _ROWS_PER_PARTITION)
        return run_kernel(numbers, partial(cohort_batches, seed, apart), SCHEMA)

    copied, blocks = rows // 5, -(-rows // BLOCK)
    numbers = most_unusual(_UNUSUAL, min(rows, _ROWS_PER_PARTITION), seed).tolist()
    unusual = run_kernel(
        spark.range(1).select(F.explode(F.lit(numbers).cast("array<long>"))),
        partial(cohort_batches, seed, False),
        SCHEMA,
    )
    return {
        "real": people(0, rows),
        "holdout": people(rows, max(rows // 2, 1)),
        "faithful": people(2 * rows, rows),
        "shuffled": people(3 * rows, rows, apart=True),
        "leaky": people(0, copied).union(people(4 * rows, rows - copied)),
        "outliers": unusual.union(people(5 * rows, rows - _UNUSUAL)),
        "trees": run_kernel(spark.range(blocks, numPartitions=blocks), partial(tree_batches, seed, rows), SCHEMA),
    }


def episode_tables(spark: SparkSession, people: int, seed: int) -> dict[str, tuple[DataFrame, DataFrame]]:
    """By name, a table of people and one of their episodes."""

    def both(start: int, count: int, copied: int = 0, dealt: bool = False) -> tuple[DataFrame, DataFrame]:
        """The first `copied` are real's, under new keys."""
        numbers = spark.range(start, start + count, numPartitions=1 + count // _PEOPLE_PER_PARTITION)
        numbers = numbers.selectExpr("id as key", f"if(id < {start + copied}, id - {start}, id) as person")
        return (
            run_kernel(numbers, partial(people_batches, seed), PEOPLE_SCHEMA),
            run_kernel(numbers, partial(episode_batches, seed, dealt), EPISODE_SCHEMA),
        )

    return {
        "real": both(0, people),
        "holdout": both(people, max(people // 4, 1)),
        "faithful": both(2 * people, people),
        "dealt": both(3 * people, people, dealt=True),
        "shifted": both(4 * people, people, copied=min(_SHIFTED, people)),
    }
