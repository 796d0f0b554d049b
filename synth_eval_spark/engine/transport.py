"""Getting columns to kernels, and their summaries back."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from pyspark.sql import DataFrame

from synth_eval_spark.engine.keeping import keep
from synth_eval_spark.engine.memory import answered, question
from synth_eval_spark.engine.partials import (
    PARTIAL_SCHEMA,
    ROWS,
    RowKernel,
    SummaryKernel,
    counted,
    decoded,
    partials,
)
from synth_eval_spark.engine.running import run_kernel
from synth_eval_spark.engine.shuffle.merging import merged
from synth_eval_spark.engine.snapshot.files import in_turn
from synth_eval_spark.engine.snapshot.kernel import Reader
from synth_eval_spark.engine.table import Field, Table
from synth_eval_spark.model.summary import Finish, Joint, Summary
from synth_eval_spark.values.decoding import Decode, Decoder, Packing
from synth_eval_spark.values.generalise import Generalisation, View

Name = TypeVar("Name", bound=Hashable)

# Spark generates one Java method for a whole projection, and the JVM never compiles a method of over 8,000 bytes. So a
# long projection gets an extra term, always 0, for which Spark can't generate code. That makes it fall back to many
# small methods.
_MOST_HASHES_IN_ONE_METHOD = 32
_HASHES_PER_WHOLE = 2  # The Java that packs a whole number counts as this many hashes.
SPLIT_THE_METHOD = "cast(exists(array(false), x -> x) as bigint)"


@dataclass
class Selection:
    """The columns that a scan reads, gathered as its kernel is described."""

    keys: list[str] = field(default_factory=list)

    def view(self, key: str, generalisation: Generalisation | None = None) -> View:
        if key not in self.keys:
            self.keys.append(key)
        return View(self.keys.index(key), generalisation)


def hand_over(
    table: Table, keys: Sequence[str], grouped: bool = False, carried: Sequence[str] = ()
) -> tuple[DataFrame, Decoder]:
    """The frame to send to Python for the columns `keys`, and the decoder of its batches.

    With `grouped`, Spark first collapses equal rows into one with its repeats, which pays where few are distinct.
    `carried` is the SQL of further fields, which are not decoded.
    """
    fields, packings = _pack([table.fields[key] for key in keys])
    names = [f"_field{place}" for place in range(len(fields))]
    frame = table.frame.selectExpr(
        *(f"{' | '.join(parts)} as {name}" for parts, name in zip(fields, names, strict=True)), *carried
    )
    return frame.groupBy(*names).count() if grouped else frame, Decoder(tuple(packings), grouped)


def _pack(columns: list[Field]) -> tuple[list[list[str]], list[Packing]]:
    """Pack columns into 64-bit fields. Returns the SQL terms to OR into each field, and where each column went."""
    fields: list[list[str]] = []
    packings = []
    shared, used = 0, 64
    for column in columns:
        known, width = column.known, _width(column)
        if width == 64:
            packings.append(Packing(len(fields), column.conventions, known))
            fields.append([_code(column)])
            continue
        if used + width > 64:
            shared, used = len(fields), 0
            fields.append([])
        packings.append(Packing(shared, column.conventions, known, used))
        fields[shared].append(f"shiftleft({_code(column)}, {used})")
        used += width
    length = sum(_HASHES_PER_WHOLE if column.wholes else 1 for column in columns if _width(column) < 64)
    if length > _MOST_HASHES_IN_ONE_METHOD:
        fields[shared].append(SPLIT_THE_METHOD)
    return fields, packings


def _width(column: Field) -> int:
    return column.known.width if column.known else 64


def _code(column: Field) -> str:
    """The SQL for what is sent of a column: a short code if its values are all known, or else the value."""
    sql = column.sql
    if column.wholes:
        zero = column.wholes.zero
        return f"if({sql} is null, 0, least(greatest({sql}, {1 - zero}), {zero - 1}) + {zero})"
    if column.vocabulary:
        shift, width = column.vocabulary.window
        return f"xxhash64({sql})" if width == 64 else f"shiftright(xxhash64({sql}), {shift}) & {2**width - 1}"
    return sql


def transform(
    table: Table, keys: Sequence[str], kernel: RowKernel, schema: str, grouped: bool = False, takes_turns: bool = False
) -> DataFrame:
    """Run a kernel that yields rows of `schema`. A batch's columns are those of `keys`, in that order.

    Only one whose rows are read as they come may take turns: see `in_turn`.
    """
    frame, decoder = _source(table, keys, grouped)
    if takes_turns and isinstance(decoder, Reader) and table.snapshot and table.snapshot.files:
        kernel = partial(in_turn, table.snapshot.files.readers, kernel)
    return run_kernel(frame, partial(decoded, decoder, kernel), schema)


def transform_once(
    table: Table, keys: Sequence[str], kernel: RowKernel, schema: str, takes_turns: bool = False
) -> DataFrame:
    """The same, for rows that are to meet a candidate's. They are kept for a mend's later tries."""
    rows = partial(transform, table, keys, kernel, schema, takes_turns=takes_turns)
    asked = question(table, keys, kernel, schema)
    return asked.memory.made(schema, asked.digest, lambda until: keep(rows(), until))[0] if asked else rows()


def _source(table: Table, keys: Sequence[str], grouped: bool) -> tuple[DataFrame, Decode]:
    if table.derive:
        return table.frame, table.derive(keys)
    snapshot = table.snapshot
    if snapshot is None or snapshot.source is not table.frame:
        return hand_over(table, keys, grouped)
    columns = tuple(filter(None, (snapshot.column(table.fields[key]) for key in keys)))
    if not columns or len(columns) < len(keys):
        return hand_over(table, keys, grouped)
    places = [column.place for column in columns]
    if files := snapshot.files:
        readers = table.frame.sparkSession.range(files.readers, numPartitions=files.readers)
        return readers, Reader(columns, grouped, partial(files.read, places))
    pieces = snapshot.frame.where(f"piece is not null and place in ({', '.join(map(str, places))})")
    return pieces.select("block", "place", "start", "piece"), Reader(columns, grouped)


def summarise(
    scans: Mapping[Name, tuple[Table, SummaryKernel]], keys: Sequence[str], finish: Finish[Any, Any] | None = None
) -> dict[Name, Summary]:
    """Run each kernel over its table, all in one job. A batch's columns are those of `keys`, in that order."""
    return summarise_each({name: (table, keys, kernel) for name, (table, kernel) in scans.items()}, finish)


def summarise_each(
    scans: Mapping[Name, tuple[Table, Sequence[str], SummaryKernel]],
    finish: Finish[Any, Any] | None = None,
    joints: Sequence[Joint[Any, Any]] = (),
) -> dict[Name, Summary]:
    """The same, where each table has keys of its own. A scan that an earlier run has made is not made again."""
    asked = {name: None if joints else question(*scan, finish) for name, scan in scans.items()}

    def scan(names: list[Name]) -> dict[Name, Summary]:
        return dict(zip(names, _scanned([scans[name] for name in names], finish, joints), strict=True))

    return answered(asked, scan)


def _scanned(
    scans: Sequence[tuple[Table, Sequence[str], SummaryKernel]],
    finish: Finish[Any, Any] | None,
    joints: Sequence[Joint[Any, Any]],
) -> list[Summary]:
    run = transform_once if joints else transform  # A joint needs each table's partial summaries again.
    frames = [
        run(table, keys, partial(partials, partial(counted, kernel)), PARTIAL_SCHEMA, takes_turns=True)
        for table, keys, kernel in scans
    ]
    summaries = merged(frames, finish, joints)
    for (table, _, _), summary in zip(scans, summaries, strict=True):
        table.expect_rows(summary.get(ROWS) or 0)
    return summaries
