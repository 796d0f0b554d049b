"""Split a table into training rows and a holdout, and save the two."""

import os
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as F

from synth_eval_spark.config.settings import Settings
from synth_eval_spark.engine.embedded.joining import join_parquet, join_text
from synth_eval_spark.engine.embedded.session import is_embedded, require_plain_name
from synth_eval_spark.engine.failures import as_input_error
from synth_eval_spark.engine.person_keys import with_ids
from synth_eval_spark.engine.table import DURATION, Table
from synth_eval_spark.errors import InputError
from synth_eval_spark.inputs.paths.locations import SPARK_FORMATS, Location, require_writable
from synth_eval_spark.inputs.paths.reach import reach_new_folder, reach_this_machine
from synth_eval_spark.inputs.paths.sight import exists_to_spark
from synth_eval_spark.threads import uninterrupted

_BUCKETS = 2**30
_TIME = "yyyy-MM-dd'T'HH:mm:ss.SSSSSS"


def split(table: Table, fraction: float, settings: Settings, key: tuple[str, ...]) -> tuple[DataFrame, DataFrame]:
    """Only the seed and the rows' contents decide, so the order and partitioning of the table don't matter.

    With a person's `key`, only the seed and that do. So a person falls on the same side in every table.
    """
    fields, embedded = table.fields.values(), is_embedded(table.frame.sparkSession)
    # A duration is saved as seconds, which compare equal to it: only Spark could read its own notation back.
    # The embedded engine's own cast gives seconds for some durations and microseconds for others.
    seconds = "unix_micros(timestamp_micros(0) + {}) / 1e6" if embedded else "double(cast({} as decimal(25, 6)))"
    saved = [seconds.format(field.sql) if field.type == DURATION else field.slot for field in fields]
    hashed = [
        F.expr(own if embedded else field.slot).alias(field.slot) for field, own in zip(fields, saved, strict=True)
    ]
    # JSON keeps nulls in their places, which Spark's own row hashes don't. The zone is fixed so that it can't matter.
    content = F.sha2(F.to_json(F.struct(*hashed), {"timeZone": "UTC"}), 256)
    # Equal rows are different people, so each is numbered and drawn on its own.
    repeat = F.row_number().over(Window.partitionBy("_content").orderBy("_content"))
    frame, draw = table.frame, F.xxhash64(F.lit(settings.seed), "_content", repeat)
    if key:
        frame = with_ids(table, key, settings.missing)
        draw = F.when(F.isnull("_person"), draw).otherwise(F.xxhash64(F.lit(settings.seed), "_person"))
    drawn = F.pmod(draw, F.lit(_BUCKETS)) < fraction * _BUCKETS
    marked = frame.withColumn("_content", content).withColumn("_drawn", drawn)
    names = [field.name for field in fields]
    training, holdout = (marked.where(side).selectExpr(*saved).toDF(*names) for side in ("not _drawn", "_drawn"))
    return training, holdout


def check_target(spark: SparkSession, location: Location) -> Location:
    """Refuse a target that exists or can't be written. Returns its location in the form that Spark needs."""
    if not location.is_path:
        with as_input_error(f"Can't look up {location.text}", "Check the name, and your access to it."):
            if spark.catalog.tableExists(location.sql):
                raise _taken(location)
        return location
    if location.local:
        if os.path.lexists(location.local):
            raise _taken(location)
        require_writable(location.local, "the split")
    if (kind := location.evident_format()) and kind not in SPARK_FORMATS:
        raise InputError(f"A split can't be saved as .{kind}. Name a .csv or .parquet file, not {location.text}.")
    if kind == "orc" and is_embedded(spark):
        raise InputError(f"The embedded engine can't write ORC. Name a .csv or .parquet file, not {location.text}.")
    if location.local and is_embedded(spark):
        require_plain_name(location.local.absolute(), "Name another place, or use engine spark.")
    location = reach_this_machine(spark, location) if _is_one_file(location) else reach_new_folder(spark, location)
    if not location.local and exists_to_spark(spark, location):
        raise _taken(location)
    return location


def save_both(parts: Sequence[DataFrame], targets: Sequence[Location], separator: str | None) -> None:
    """If one write fails, the other is removed where Python can reach it: half a split is a stray copy of real rows."""
    beyond_reach = ""
    with ExitStack() as undo:
        # Those that can be undone go first.
        for part, target in sorted(zip(parts, targets, strict=True), key=lambda pair: pair[1].local is None):
            if target.local:
                if os.path.lexists(target.local):  # On a disk that ignores case, it may be the one just written.
                    raise _taken(target)
                undo.callback(_remove, target.local)
            fix = f"Check that it does not exist yet, and that you may write there.{beyond_reach}"
            try:
                with as_input_error(f"Can't write {target.text}", fix):
                    _save(part, target, separator)
            except OSError as error:
                raise InputError(f"Can't write {target.text}: {error.strerror}. Choose another place.") from None
            if not target.local:
                beyond_reach = f" {target.text} was written, and holds real rows: remove it."
        undo.pop_all()


def _taken(location: Location) -> InputError:
    return InputError(f"{location.text} already exists. Remove it, or name another place.")


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    elif os.path.lexists(path):
        path.unlink()


def _is_one_file(location: Location) -> bool:
    """A local path with a file's suffix gets one file, as the libraries that train generators expect."""
    return bool(location.local) and location.evident_format() not in (None, "delta")


def _save(frame: DataFrame, location: Location, separator: str | None) -> None:
    kind = location.evident_format() or ("parquet" if location.is_path else "delta")
    one_file = location.local if _is_one_file(location) else None
    writer = (frame.repartition(1) if one_file else frame).write.format(kind)
    if kind == "csv":
        # Text is kept as it was read, so a file with decimal commas keeps its semicolons.
        separator = "\t" if ".tsv" in location.text.lower() else ";" if separator == ";" else ","
        writer = writer.options(header=True, escape='"', sep=separator)
    if kind in ("csv", "json") and not is_embedded(frame.sparkSession):  # Spark would stop at milliseconds.
        writer = writer.options(timestampFormat=f"{_TIME}XXX", timestampNTZFormat=_TIME)
    compression = {".gz": "gzip", ".bz2": "bz2"}.get(Path(location.text.lower()).suffix)
    must_join = one_file is not None and is_embedded(frame.sparkSession)
    if compression and not must_join:
        writer = writer.option("compression", compression.replace("bz2", "bzip2"))
    if not location.is_path:
        writer.saveAsTable(location.sql)
    elif one_file is None:
        uninterrupted(lambda: writer.save(location.text))
    else:
        one_file.parent.mkdir(parents=True, exist_ok=True)
        # Beside the target, and open to this user alone: the rows never pass through a shared temporary folder.
        with tempfile.TemporaryDirectory(prefix=".synth-eval-", dir=one_file.parent) as scratch:
            scheme = "file:" if location.text.startswith("file:") else ""
            uninterrupted(lambda: writer.save(f"{scheme}{scratch}/parts"))
            parts, whole = sorted(Path(scratch, "parts").glob("[!._]*")), Path(scratch, "whole")
            if not must_join:
                (whole,) = parts
            elif kind == "parquet":
                join_parquet(parts, whole)
            else:
                header_lines = 1 + "".join(frame.columns).count("\n") if kind == "csv" else 0
                join_text(parts, whole, header_lines, compression)
            shutil.move(whole, one_file)
