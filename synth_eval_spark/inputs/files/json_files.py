"""JSON Lines, or one JSON array of objects. Values are read as text, so that no digit is lost to a guessed type."""

import json
import re
from contextlib import ExitStack
from dataclasses import replace

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from synth_eval_spark.engine.embedded.session import is_embedded
from synth_eval_spark.engine.failures import as_input_error
from synth_eval_spark.engine.keeping import keep
from synth_eval_spark.engine.table import Content
from synth_eval_spark.errors import InputError
from synth_eval_spark.inputs.files import staging
from synth_eval_spark.inputs.files.json_depth import with_depth
from synth_eval_spark.inputs.files.parts import part_name
from synth_eval_spark.inputs.files.staging_json import json_objects
from synth_eval_spark.inputs.paths.listing import file_reader, must_recurse
from synth_eval_spark.inputs.paths.locations import Location

MOST_LINE_BYTES = 200 * 2**20
MOST_DEPTH = 50
_OBJECT_OF_COLUMNS = re.compile(r'\{\s*"[^"]*"\s*:\s*[\[{].*')
_BROKEN = "_line_that_is_not_json"
_HEAD_CHARACTERS = 2**15
_RESAVE = "Save JSON Lines, with one whole object on each line: in pandas, `to_json(orient='records', lines=True)`."


def read_json_lines(spark: SparkSession, location: Location, kept: ExitStack | None) -> Content:
    lines = _lines(spark, location)
    in_order = lines.orderBy("file", "line") if is_embedded(spark) else lines
    # A limit on the text too: an array may be all on one line.
    first_lines = in_order.limit(700).select(F.substring("value", 1, _HEAD_CHARACTERS).cast("binary")).collect()
    head = b"\n".join(line[0] for line in first_lines).decode(errors="replace").strip()
    if not head:
        raise InputError(f"{location.text} is empty. Check that the export finished.")
    if _OBJECT_OF_COLUMNS.fullmatch(head):
        # Its keys may be people's numbers, and would become the names of columns.
        raise InputError(
            f"{location.text} is one object that holds the whole table, not an object for each row. {_RESAVE}"
        )
    _refuse_unsafe(lines, location, is_array=head.startswith("["))
    frame = (json_objects if is_embedded(spark) else _objects)(spark, location, head.startswith("["))
    if frame is None:
        place = _first(lines, F.expr("trim(value) != '' and json_object_keys(value) is null"), location)
        raise InputError(f"{place or f'Part of {location.text}'} is not a JSON object. {_RESAVE}")
    content = _in_written_order(Content.of(frame), head)
    return replace(content, frame=keep(content.frame, kept)) if kept else content


def _lines(spark: SparkSession, location: Location) -> DataFrame:
    if is_embedded(spark):
        return staging.lines(spark, location)
    lines = file_reader(spark, must_recurse(spark, location)).text(location.for_reader)
    return lines.select("value", F.col("_metadata.file_path").alias("file"))


def _objects(spark: SparkSession, location: Location, is_array: bool) -> DataFrame | None:
    """None if some part of it is not a JSON object."""
    with as_input_error(f"Can't read {location.text}", "Check that no object has the same key twice."):
        frame = (
            file_reader(spark, must_recurse(spark, location))
            .options(columnNameOfCorruptRecord=_BROKEN, allowComments=True)
            .json(location.for_reader, primitivesAsString=True, multiLine=is_array)
        )
        return None if _BROKEN in frame.columns else frame


def _refuse_unsafe(lines: DataFrame, location: Location, is_array: bool) -> None:
    if place := _first(lines, F.octet_length("value") > MOST_LINE_BYTES, location):
        raise InputError(f"{place} is past the limit for a line of JSON, {MOST_LINE_BYTES // 2**20} MB. {_RESAVE}")
    # A regular expression makes Java decode the line, which turns bytes that are not UTF-8 into U+FFFD.
    if place := _first(lines, F.col("value").rlike("\ufffd"), location):
        raise InputError(f"{place} is not UTF-8, as JSON must be. Save the file as UTF-8.")
    if place := _first(with_depth(lines, is_array), F.col("depth") > MOST_DEPTH, location):
        raise InputError(f"{place} is nested past the limit, {MOST_DEPTH} deep. Flatten it, or leave that part out.")


def _first(lines: DataFrame, test: Column, location: Location) -> str | None:
    """The place of the first line that passes the test."""
    found = lines.where(test).select("file").limit(1).collect()
    if not found:
        return None
    numbered = lines.where(F.col("file") == found[0].file)
    if "line" not in lines.columns:
        numbered = numbered.coalesce(1).withColumn("line", F.monotonically_increasing_id())
    return f"Line {numbered.where(test).agg(F.min('line')).collect()[0][0] + 1} of {part_name(found[0].file, location)}"


def _in_written_order(content: Content, head: str) -> Content:
    """Undo Spark's sorting of the JSON keys, since real's column order decides how pairs of columns are named."""

    def written_at(place: int) -> int:
        found = head.find(json.dumps(content.names[place], ensure_ascii=False))
        found = found if found >= 0 else head.find(json.dumps(content.names[place]))
        return found if found >= 0 else len(head)

    order = sorted(range(len(content.names)), key=written_at)
    slots = content.frame.columns
    ordered = Content.of(content.frame.select(*(slots[place] for place in order)))
    return replace(ordered, names=[content.names[place] for place in order])
