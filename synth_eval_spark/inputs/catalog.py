"""Catalog tables and Delta folders, each read at one version where it has versions."""

import re
import uuid
from contextlib import ExitStack
from dataclasses import replace

from pyspark.errors import ParseException
from pyspark.sql import DataFrame, SparkSession

from synth_eval_spark.engine.failures import SPARK_ERRORS, as_input_error, error_name
from synth_eval_spark.engine.keeping import keep
from synth_eval_spark.engine.table import Caveats, Content
from synth_eval_spark.inputs.filters import Answers, table_facts, tables_in_plan
from synth_eval_spark.inputs.paths.locations import Location

# The steps and functions of a query plan whose result can depend on chance, the clock, or the order in which rows come.
_UNSETTLED = re.compile(
    r"\b(?:(?:Global)?Limit|Offset|Sample|Deduplicate|Window|Aggregate)\b"
    r"|\b(?:randn?|random|randstr|uniform|uuid|shuffle|monotonically_increasing_id|now|current_(?:date|timestamp))\("
)


def read_catalog(spark: SparkSession, location: Location) -> Content:
    fix = "Check the name and your access to it. If you meant a file or folder, there is none of that name here."
    with as_input_error(f"There is no table {location.text}", fix):
        content = Content.of(spark.table(location.sql))
    answers, warning = Answers(_facts(spark, location), _policies(spark, location)), None
    if location.version is not None:
        content = read_delta(spark, location, location.version)
    else:
        try:
            content = _at_version(spark, location, latest_version(spark, location))
        except SPARK_ERRORS as error:
            answers = replace(answers, version_error=str(error))
            if answers.should_have_had_a_version:
                warning = (
                    f"Table {location.text} could not be read at one version ({error_name(error)}), so it is read as "
                    "it stands. Keep it from changing during the run."
                )
    hiding = answers.hiding or (hiding_beneath(content.frame) if content.version is None else None)
    return replace(content, caveats=Caveats(hiding, warning))


def hiding_beneath(frame: DataFrame) -> str | None:
    """What hides rows or values in the catalog tables that a DataFrame or a view reads."""
    spark = frame.sparkSession
    for name in tables_in_plan(_plan(frame)):
        location = Location(name, is_path=False)
        answers = Answers(_facts(spark, location), _policies(spark, location))
        try:
            Content.of(_frame_at(spark, location, latest_version(spark, location)))
        except SPARK_ERRORS as error:
            answers = replace(answers, version_error=str(error))
        if answers.hiding:
            return f"reads {name}, which {answers.hiding}"
    return None


def drawn_once(content: Content, until: ExitStack | None) -> Content:
    """Keep the rows of a DataFrame or view that could give others to each scan, as `limit` and `rand` can."""
    if until is None or content.version is not None or not _UNSETTLED.search(_plan(content.frame)):
        return content
    return replace(content, frame=keep(content.frame, until))


def _plan(frame: DataFrame) -> str:
    """The frame's query plan, through a temporary view, since `explain` only prints it.

    The view is of a derived frame: dropping a view of the user's own would also drop their cache of it.
    """
    view = f"synth_eval_{uuid.uuid4().hex}"
    frame.selectExpr("1 as one").createTempView(view)
    try:
        return str(frame.sparkSession.sql(f"EXPLAIN EXTENDED SELECT * FROM {view}").collect()[0][0])
    finally:
        frame.sparkSession.catalog.dropTempView(view)


def _facts(spark: SparkSession, location: Location) -> dict[str, str] | None:
    try:
        return table_facts([row[:2] for row in spark.sql(f"DESCRIBE TABLE EXTENDED {location.sql}").collect()])
    except SPARK_ERRORS:
        return None


def _policies(spark: SparkSession, location: Location) -> list[str] | None:
    try:
        policies = spark.sql(f"SHOW EFFECTIVE POLICIES ON TABLE {location.sql}").select("`Policy Type`").collect()
    except ParseException:  # A platform without the statement has no such policies.
        return []
    except SPARK_ERRORS:
        return None
    return [policy[0] for policy in policies]


def latest_version(spark: SparkSession, location: Location) -> int:
    return int(spark.sql(f"DESCRIBE HISTORY {location.sql} LIMIT 1").select("version").collect()[0][0])


def read_delta(spark: SparkSession, location: Location, latest: int) -> Content:
    version = latest if location.version is None else location.version
    fix = (
        "Check that it is a Delta table and still keeps that version: by default one can be lost 7 days after it is "
        "replaced. If it is gone, name the table without @v, under a new `run_id`."
    )
    with as_input_error(f"Can't read version {version} of {location.text}", fix):
        return _at_version(spark, location, version)


def _frame_at(spark: SparkSession, location: Location, version: int) -> DataFrame:
    reader = spark.read.option("versionAsOf", version)
    return reader.format("delta").load(location.text) if location.is_path else reader.table(location.sql)


def _at_version(spark: SparkSession, location: Location, version: int) -> Content:
    content = Content.of(_frame_at(spark, location, version), version)
    return replace(content, rows=content.frame.count())
