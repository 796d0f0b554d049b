"""Which files of a folder Spark reads."""

from pyspark.sql import DataFrameReader, SparkSession

from synth_eval_spark.inputs.paths.locations import Location


def must_recurse(spark: SparkSession, location: Location) -> bool:
    """Spark skips plain subfolders unless told to recurse, and if told, misses the column in folders like year=2020."""
    if location.local and location.local.exists():
        subfolders = [path.name for path in location.local.glob("[!._]*") if path.is_dir()]
        return any("=" not in name for name in subfolders)
    found = [file_reader(spark, each).format("binaryFile").load(location.text).inputFiles() for each in (False, True)]
    return len(found[1]) > len(found[0])


def file_reader(spark: SparkSession, recurse: bool) -> DataFrameReader:
    return spark.read.option("recursiveFileLookup", recurse)
