"""Group rows by their digests, and join the tables' groups."""

from collections.abc import Mapping, Sequence

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from synth_eval_spark.engine.table import Table
from synth_eval_spark.engine.transport import numbered


def group_and_join(frames: Mapping[Table, DataFrame], keys: Sequence[str]) -> tuple[DataFrame, dict[Table, str]]:
    """The full outer join of the tables' groups, and the name of the column that sums each table's `rows`.

    It is written as one groupBy over their union, which shuffles real once however many candidates there are. It is
    null-safe because missing has a key of its own.
    """
    names = {table: f"rows{number}" for number, table in enumerate(frames)}
    sums = [F.expr(f"sum(if(source = {number}, `rows`, 0)) as {name}") for number, name in enumerate(names.values())]
    return numbered(frames.values(), "source").groupBy(*keys).agg(*sums), names
