"""Split a table into training rows and a holdout, and save the two."""

import shutil
import tempfile
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as F

from synth_eval_spark.errors import InputError
from synth_eval_spark.tables.failures import as_input_error
from synth_eval_spark.tables.locations import Location, require_writable
from synth_eval_spark.tables.table import Table

_BUCKETS = 2**30


def split(table: Table, fraction: float, seed: int) -> tuple[DataFrame, DataFrame]:
    """Only the seed and the rows' contents decide, so the order and partitioning of the table don't matter."""
    slots = [field.slot for field in table.fields.values()]
    # JSON keeps nulls in their places, which Spark's own row hashes don't. The zone is fixed so that it can't matter.
    content = F.sha2(F.to_json(F.struct(*slots), {"timeZone": "UTC"}), 256)
    # Equal rows are different people, so each is numbered and drawn on its own.
    copy = F.row_number().over(Window.partitionBy("_content").orderBy("_content"))
    drawn = F.pmod(F.xxhash64(F.lit(seed), "_content", copy), F.lit(_BUCKETS)) < fraction * _BUCKETS
    marked = table.frame.withColumn("_content", content).withColumn("_drawn", drawn)
    names = [field.name for field in table.fields.values()]
    return marked.where("not _drawn").select(*slots).toDF(*names), marked.where("_drawn").select(*slots).toDF(*names)


def check_target(spark: SparkSession, location: Location) -> None:
    if location.local.exists() if location.local else not location.is_path and spark.catalog.tableExists(location.sql):
        raise InputError(f"{location.text} already exists. Remove it, or name another place.")
    if location.local:
        require_writable(location.local, "the split")
    if location.evident_format() == "xlsx":
        raise InputError(f"A split can't be saved as a workbook. Name a .csv or .parquet file, not {location.text}.")


def save(frame: DataFrame, location: Location, separator: str | None) -> None:
    """A local path with a file's suffix gets one file, as the libraries that train generators expect."""
    kind = location.evident_format() or ("parquet" if location.is_path else "delta")
    one_file = location.local if kind != "delta" and location.evident_format() else None
    writer = (frame.repartition(1) if one_file else frame).write.format(kind)
    if kind == "csv":
        # Text is kept as it was read, so a file with decimal commas keeps its semicolons.
        separator = "\t" if ".tsv" in location.text.lower() else ";" if separator == ";" else ","
        writer = writer.options(
            header=True, escape='"', sep=separator, timestampFormat="yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX"
        )
    if location.text.lower().endswith((".gz", ".bz2")):
        writer = writer.option("compression", "gzip" if location.text.lower().endswith(".gz") else "bzip2")
    with as_input_error(
        f"Can't write {location.text}", "Check that it does not exist yet, and that you may write there."
    ):
        if not location.is_path:
            writer.saveAsTable(location.sql)
        elif one_file is None:
            writer.save(location.text)
        else:
            one_file.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=one_file.parent) as scratch:
                writer.save(f"{scratch}/parts")
                shutil.move(max(Path(scratch, "parts").glob("part-*"), key=lambda part: part.stat().st_size), one_file)
