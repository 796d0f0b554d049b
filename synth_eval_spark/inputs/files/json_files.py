"""JSON Lines, or one JSON array of objects. One pass finds the keys, and a second reads the rows."""

import re
from contextlib import ExitStack
from functools import partial

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from synth_eval_spark.config.settings import MOST_COLUMNS
from synth_eval_spark.engine.table import Content
from synth_eval_spark.errors import InputError
from synth_eval_spark.inputs.files.json_kernel import KINDS, MOST_DEPTH, find_keys, parse_json
from synth_eval_spark.inputs.files.parts import part_name
from synth_eval_spark.inputs.files.text_files import REPLACED, Parsed, first_fault, text_files
from synth_eval_spark.inputs.files.text_kernel import MOST_LINE_BYTES, Tally
from synth_eval_spark.inputs.paths.locations import Location

_OBJECT_OF_COLUMNS = re.compile(r'\{\s*"[^"]*"\s*:\s*[\[{].*')
_RESAVE = "Save JSON Lines, with one whole object on each line: in pandas, `to_json(orient='records', lines=True)`."
_FAULTS = {
    "encoding": "is not UTF-8, the one `encoding` that JSON may have. Save the file as UTF-8.",
    "replaced": REPLACED,
    "long": f"is past the limit for a line of JSON, {MOST_LINE_BYTES // 2**20} MB. {_RESAVE}",
    "deep": f"is nested past the limit, {MOST_DEPTH} deep. Flatten it, or leave that part out.",
    "twice": "has an object with the same key twice. Rename one.",
    "syntax": f"is not a JSON object, which has double quotes and no comments. {_RESAVE}",
}


def read_json_lines(spark: SparkSession, location: Location, kept: ExitStack | None) -> Content:
    files = text_files(spark, location, "utf-8")
    head = "".join(files.head()).strip("\ufeff \t\r\n")
    if _OBJECT_OF_COLUMNS.fullmatch(head):
        # Its keys may be people's numbers, and would become the names of columns.
        raise InputError(
            f"{location.text} is one object that holds the whole table, not an object for each row. {_RESAVE}"
        )
    is_array = head.startswith("[")
    kinds = _keys(files.parse(partial(find_keys, is_array, MOST_COLUMNS), 1, whole=is_array), location)
    names = [name for name in kinds if name not in files.folder_columns]
    if not names:
        raise InputError(f"{location.text} is empty. Check that the export finished.")
    parsed = files.parse(partial(parse_json, is_array, names), len(names), kept, whole=is_array)
    rows = sum(block.counts.get("data", 0) for block in _sound_blocks(parsed, location))
    # Bytes stand in for nested values, since both are left out.
    slots = zip(parsed.frame.columns, names, strict=False)
    nested = {slot: F.col(slot).cast("binary") for slot, name in slots if kinds[name] in (KINDS[dict], KINDS[list])}
    frame = parsed.frame.withColumns(nested) if nested else parsed.frame
    return Content(frame, [*names, *files.folder_columns], rows)


def _keys(parsed: Parsed, location: Location) -> dict[str, int]:
    kinds: dict[str, int] = {}
    for block in _sound_blocks(parsed, location):
        kinds |= {name: kinds.get(name, 0) | kind for name, kind in block.counts.items()}
    return kinds


def _sound_blocks(parsed: Parsed, location: Location) -> list[Tally]:
    for file, blocks in parsed.tallies.items():
        fault, line = first_fault(blocks)
        if fault == "wide":
            raise InputError(f"{location.text} has too many keys: the limit is {MOST_COLUMNS} columns. {_RESAVE}")
        if fault:
            raise InputError(f"Line {line} of {part_name(file, location)} {_FAULTS[fault]}")
    return [block for blocks in parsed.tallies.values() for block in blocks]
