"""Find the columns of small whole numbers, so that later scans can hand several to Python in one field."""

from collections.abc import Sequence
from dataclasses import replace

from synth_eval_spark.engine.memory import figures
from synth_eval_spark.engine.table import Table
from synth_eval_spark.values.decoding import SmallWholes

LEAST_ROWS = 200_000  # On fewer, the extra job costs more than it saves.


def with_ranges(table: Table, keys: Sequence[str]) -> Table:
    ranged = {key: replace(table.fields[key], wholes=found) for key, found in scan_ranges(table, keys).items()}
    return replace(table, fields=table.fields | ranged)


def scan_ranges(table: Table, keys: Sequence[str]) -> dict[str, SmallWholes]:
    wholes = [key for key in keys if table.has(key) and table.fields[key].type == "bigint"]
    if not wholes or table.rows < LEAST_ROWS:
        return {}
    row = figures(table, (f"{end}({table.fields[key].slot})" for key in wholes for end in ("min", "max")))
    ranges = {key: SmallWholes.within(*row[2 * place : 2 * place + 2]) for place, key in enumerate(wholes)}
    return {key: found for key, found in ranges.items() if found}
