"""JSON for the embedded engine, read as Spark reads it: every plain value as text."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from synth_eval_spark.errors import InputError
from synth_eval_spark.inputs.files.staging import Columns, files_of, in_batches, opened, reading, staged
from synth_eval_spark.inputs.paths.locations import Location


def json_objects(spark: SparkSession, location: Location, is_array: bool) -> DataFrame | None:
    """None if some part of it is not a JSON object."""

    def of_pairs(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            raise InputError(f"Can't read {location.text}. Check that no object has the same key twice.")
        return found

    decode = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=of_pairs).decode

    def objects(file: Path) -> Iterator[Any]:
        with opened(file, "utf-8") as text:
            yield from decode(text.read()) if is_array else (decode(line) for line in text if line.strip())

    types: dict[str, set[type]] = defaultdict(set)
    try:
        with reading(location):
            for row in (row for file in files_of(location) for row in objects(file)):
                for name, value in row.items():
                    types[name] |= {type(value)} - {type(None)}
    except (ValueError, AttributeError):
        return None
    # Bytes stand in for nested values, since both are left out.
    schema = pa.schema(
        (name, pa.binary() if own in ({dict}, {list}) else pa.string()) for name, own in sorted(types.items())
    )

    def read(file: Path) -> Iterator[Columns]:
        for rows in in_batches(objects(file), len(types)):
            yield {name: pa.array([_as_text(row.get(name)) for row in rows], pa.string()) for name in types}

    return staged(spark, location, schema, read) if types else spark.range(0)


def _as_text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value)
