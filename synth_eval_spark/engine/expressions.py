"""The one way in for users' SQL, so that it means the same on both engines."""

from pyspark.sql import Column, DataFrame

from synth_eval_spark.engine.lookup import engine_of


def users_sql(frame: DataFrame, sql: str) -> Column:
    """An expression on the columns of `frame`."""
    return engine_of(frame.sparkSession).expression(frame, sql)
