"""The one place that tells which engine a session has."""

from pyspark.sql import SparkSession

from synth_eval_spark.engine.embedded.engine import EmbeddedEngine
from synth_eval_spark.engine.embedded.session import is_embedded
from synth_eval_spark.engine.interface import Engine
from synth_eval_spark.engine.spark.engine import SparkEngine
from synth_eval_spark.engine.spark.session import active_session


def engine_of(spark: SparkSession) -> Engine:
    return EmbeddedEngine(spark) if is_embedded(spark) else SparkEngine(spark)


def active_engine() -> Engine | None:
    spark = active_session()
    return engine_of(spark) if spark else None
