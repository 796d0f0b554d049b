"""Spark's errors, without their text: it can quote the value or the row that Spark failed on."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from synth_eval_spark.engine.limits import memory_limit, shortage
from synth_eval_spark.engine.lookup import active_engine
from synth_eval_spark.engine.spark.errors import SPARK_ERRORS
from synth_eval_spark.engine.spark.session import WINUTILS, lacks_winutils
from synth_eval_spark.engine.table import table_changed
from synth_eval_spark.errors import DEBUG_VARIABLE, InputError, SynthEvalError
from synth_eval_spark.values.decoding import TABLE_CHANGED
from synth_eval_spark.values.person_ids import MOST_ROWS_FOR_A_PERSON, TOO_MANY_ROWS

_WITHOUT_FILTERS = (
    "Evaluate a copy that was made by someone who sees every row and value, kept where no filter or mask applies."
)
_FILTER_ERROR = re.compile("COLUMN_MASK|ROW_FILTER|ROW_LEVEL_SECURITY|ROW_COLUMN_ACCESS|FGAC_|ABAC_")

NOT_INSTALLED = "SYNTH_EVAL_NOT_INSTALLED"


def error_name(error: BaseException) -> str:
    """The names that Spark, Java and Python have for an error and its causes, which say nothing of the data."""
    conditions = re.findall(r"(?:^|Exception: )\[([A-Z]+(?:[_.][A-Z0-9]+)+)\]", str(error), re.MULTILINE)
    classes = re.findall(r"^(?:Caused by: |: )?(?:[a-z0-9_]+\.)*(\w+(?:Error|Exception)):", str(error), re.MULTILINE)
    return ", ".join(dict.fromkeys(conditions or classes or [type(error).__name__]))


def no_delta() -> InputError:
    return InputError(
        "This Spark session has no Delta. Start it with Delta's jars, SQL extension and catalog. If synth-eval started "
        "it, the jars could not be fetched: name local ones in `delta_jars`."
    )


def explained(error: BaseException) -> InputError | None:
    """The message for a failure that has a known cause."""
    text = str(error)
    found, engine = re.search(rf"(?:{NOT_INSTALLED}: |No module named ')([\w.]+)", text), active_engine()
    if engine and (cause := engine.explain(text, found[1] if found else None)):
        return InputError(cause)
    if found:
        return InputError(
            f"Spark's Python workers can't import {found[1]}, or have another version of it. Install this version of "
            "synth-eval-spark on every executor (as a cluster or job library), or point PYSPARK_PYTHON at a Python "
            "that has it."
        )
    if lacks_winutils(text):
        return InputError(WINUTILS)
    if TOO_MANY_ROWS in text:
        return InputError(
            f"One person has over {MOST_ROWS_FOR_A_PERSON:,} rows, which is the limit. Check that `person` names the "
            "right column, and list any placeholder key, such as 0 or unknown, in `missing`."
        )
    if TABLE_CHANGED in text:
        return table_changed("a later scan met a value that an earlier one had not")
    if "delta" in text.lower() and re.search("DATA_SOURCE_NOT_FOUND|DELTA_CONFIGURE_SPARK_SESSION", text):
        return no_delta()
    return None


@contextmanager
def as_input_error(problem: str, fix: str) -> Iterator[None]:
    try:
        yield
    except SPARK_ERRORS as error:
        if names_a_filter(error_name(error)):
            fix = f"A row filter or column mask is in the way. {_WITHOUT_FILTERS}"
        fix = shortage(str(error)) or fix
        raise explained(error) or InputError(f"{problem} ({error_name(error)}). {fix}") from _cause(error)


@contextmanager
def without_values() -> Iterator[None]:
    loggers = _query_loggers()
    for logger in loggers:
        logger.addFilter(_drop)
    try:
        yield
    except SPARK_ERRORS as error:
        raise explained(error) or _engine_failed(error) from _cause(error)
    finally:
        for logger in loggers:
            logger.removeFilter(_drop)


def _engine_failed(error: BaseException) -> SynthEvalError:
    engine = active_engine()
    failed = f"{engine.title if engine else 'Spark'} failed ({error_name(error)})."
    if cause := shortage(str(error)):
        return InputError(f"{failed} {cause}")
    withheld = f"Its own message may quote real values, so it is withheld; set {DEBUG_VARIABLE}=1 to see it."
    return SynthEvalError(" ".join(filter(None, (failed, withheld, memory_limit()))))


def _query_loggers() -> list[logging.Logger]:
    """The loggers to which PySpark 4 writes some errors' text. It needs them to be made by its own class."""
    if find_spec("pyspark.logger") is None:
        return []
    from pyspark.logger import PySparkLogger

    return [PySparkLogger.getLogger(f"{name}QueryContextLogger") for name in ("SQL", "DataFrame")]


def _drop(record: logging.LogRecord) -> bool:
    return False


def _cause(error: BaseException) -> BaseException | None:
    return error if os.environ.get(DEBUG_VARIABLE) else None


def names_a_filter(error_text: str) -> bool:
    return bool(_FILTER_ERROR.search(error_text))
