"""The errors that PySpark raises, whichever engine it speaks to."""

from contextlib import suppress

from pyspark.errors import PySparkException

SPARK_ERRORS: tuple[type[Exception], ...] = (PySparkException,)
with suppress(ImportError):  # pyspark-client, which only speaks Spark Connect, comes without py4j.
    from py4j.protocol import Py4JError

    SPARK_ERRORS += (Py4JError,)
