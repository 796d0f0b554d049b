"""Group rows by their digests, and join the tables' groups."""

from collections.abc import Sequence

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from synth_eval_spark.engine.transport import numbered


def group_and_join(frames: list[DataFrame], keys: Sequence[str]) -> DataFrame:
    """The full outer join of all the tables' groups, with table k's rows as `nk`.

    It is written as one groupBy over their union, which shuffles real once however many candidates there are. It is
    null-safe because missing has a key of its own.
    """
    sums = [F.expr(f"sum(if(source = {number}, `rows`, 0)) as n{number}") for number in range(len(frames))]
    return numbered(frames, "source").groupBy(*keys).agg(*sums)
