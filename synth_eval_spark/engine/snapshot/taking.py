"""Read a large table once, and keep it in a form that later scans can take at a fraction of the cost.

Spark hands rows to Python one at a time, which takes longer than most kernels. A snapshot's rows are pieces of blocks
of many thousand, so that cost is paid once.

Three quarters of that read is spent in the JVM: even with a kernel that does nothing, it takes up to twice a bare read.
Coming nearer needs counting inside the JVM or a columnar hand-over, and PySpark offers neither through Spark Connect.
"""

import shutil
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from pyspark.sql import functions as F

from synth_eval_spark.arrays import Ints
from synth_eval_spark.engine.keeping import keep, try_to_keep
from synth_eval_spark.engine.lookup import engine_of
from synth_eval_spark.engine.running import numbered, run_kernel
from synth_eval_spark.engine.snapshot.files import BlockFiles, as_file
from synth_eval_spark.engine.snapshot.kernel import SNAPSHOT_SCHEMA, Writer
from synth_eval_spark.engine.table import Snapshot, Table
from synth_eval_spark.engine.transport import SPLIT_THE_METHOD

HashRows = dict[int | None, int]  # The rows that have each expected hash. Those with any other are under None.

_LISTED_TYPES = ("bigint", "double", "string")
_MOST_TERMS_IN_ONE_METHOD = 100  # Columns and hashes, at about 50 bytes of Java each. See `SPLIT_THE_METHOD`.


def take_snapshot(table: Table, keys: Sequence[str], hashed: Mapping[str, Ints], until: ExitStack) -> Snapshot | None:
    """None if there is nowhere to keep it. Where Spark persists it, nothing is read until the snapshot is.

    The text columns in `hashed` are kept as hashes, and the rows with each of the given ones are counted.
    """
    cells = [f"xxhash64({table.fields[key].sql})" if key in hashed else table.fields[key].sql for key in keys]
    engine = engine_of(table.frame.sparkSession)
    # Spark's cost is by the field, and a list is one field.
    listed = _LISTED_TYPES if engine.hands_over_by_the_row else ()
    together: dict[str | int | None, list[int]] = defaultdict(list)
    for place, key in enumerate(keys):
        kind = "bigint" if key in hashed else table.fields[key].type
        together[kind if kind in listed else place].append(place)
    if listed and hashed and len(keys) + len(hashed) > _MOST_TERMS_IN_ONE_METHOD:
        cells[keys.index(next(iter(hashed)))] += f" | {SPLIT_THE_METHOD}"
    fields = [_field([cells[place] for place in places]) for places in together.values()]
    sent = table.frame.selectExpr(*(f"{sql} as _field{place}" for place, sql in enumerate(fields)))
    writer = Writer(tuple(map(tuple, together.values())), {keys.index(key): hashed[key] for key in hashed})
    places = {table.fields[key].sql: place for place, key in enumerate(keys)}
    snapshot = partial(Snapshot, table.frame, places=places, hashed=frozenset(map(keys.index, hashed)))
    if folder := engine.folder_for_kernels():
        until.callback(shutil.rmtree, folder, ignore_errors=True)
        frame = keep(run_kernel(sent, replace(writer, store=partial(as_file, folder)), SNAPSHOT_SCHEMA), until)
        names = sorted(row.piece.decode() for row in frame.where("piece is not null").select("piece").collect())
        return snapshot(frame, files=BlockFiles(folder, tuple(names), engine.cores()))
    pieces = try_to_keep(run_kernel(sent, writer, SNAPSHOT_SCHEMA), until, in_order=True)
    return None if pieces is None else snapshot(pieces)


def _field(cells: list[str]) -> str:
    return cells[0] if len(cells) == 1 else f"array({', '.join(cells)})"


def count_hashes(snapshots: Sequence[Snapshot]) -> list[dict[int, HashRows]]:
    """For each snapshot, by a column's place. One job fills them all."""
    rows = numbered((each.frame.where("piece is null") for each in snapshots), "source")
    counts: list[dict[int, HashRows]] = [defaultdict(dict) for _ in snapshots]
    for source, place, hashed, total in rows.groupBy("source", "place", "hash").agg(F.sum("rows")).collect():
        counts[source][place][hashed] = total
    return counts
