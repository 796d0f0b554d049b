"""The one way in for users' SQL, so that it means the same on both engines."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from synth_eval_spark.engine.embedded.dialect import for_sail
from synth_eval_spark.engine.embedded.session import is_embedded
from synth_eval_spark.errors import InputError


def users_sql(frame: DataFrame, sql: str) -> Column:
    """An expression on the columns of `frame`."""
    if not is_embedded(frame.sparkSession):
        return F.expr(sql)
    last = f"`{frame.columns[-1].replace('`', '``')}`"
    try:
        return F.expr(for_sail(sql, lambda part: frame.select(F.expr(part)).schema[0].dataType.typeName(), last))
    except InputError as error:
        raise InputError(f"{sql!r} can't be used: {error}.") from None
