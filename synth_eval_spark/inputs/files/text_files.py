"""Brings the bytes of text files to a parser. No engine parses text itself, so a file reads the same on each."""

import codecs
import io
import json
import posixpath
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from synth_eval_spark.engine.keeping import keep
from synth_eval_spark.engine.lookup import engine_of
from synth_eval_spark.engine.running import run_kernel
from synth_eval_spark.engine.shuffle.spreading import leaves_cores_idle, task_count
from synth_eval_spark.engine.table import slot_names
from synth_eval_spark.errors import InputError
from synth_eval_spark.inputs.files import text_kernel as kernel
from synth_eval_spark.inputs.files.parts import files_of, files_to_spark, reading
from synth_eval_spark.inputs.files.staging import staged
from synth_eval_spark.inputs.files.text_kernel import TALLY, Folders, Parser, Tally
from synth_eval_spark.inputs.paths.listing import file_reader
from synth_eval_spark.inputs.paths.locations import Location, escaped

REPLACED = (
    "has the replacement character U+FFFD, which an earlier program left for a letter that it could not read. No "
    "`encoding` brings that letter back: export the table again, or mend the value."
)
_HEAD_LINES = 400
_HEAD_LINE_BYTES = 2**18
_LEAST_GZIPPED, _MOST_GZIPPED = 2**20, 2**25  # Bytes for a task.
_LINES_IN_A_BLOCK = 2**14


class Parsed(NamedTuple):
    frame: (
        DataFrame  # The parser's columns and then the folders', all as text. It is sound only if no tally has a fault.
    )
    tallies: dict[str, list[Tally]]  # By file and then by block, both in order.


class TextFiles(ABC):
    def __init__(self, spark: SparkSession, location: Location, encoding: str, files: Mapping[str, Folders]) -> None:
        if not files:
            raise InputError(f"{location.text} is empty. Check that the export finished.")
        self.spark, self.location, self.encoding, self.files = spark, location, encoding, files
        self.largest = next(iter(files))
        self.folder_columns = list(files[self.largest])

    def head(self) -> Iterator[str]:
        """The first lines of the largest file, since another part's header would pass for data. The last may be cut."""
        pieces = []
        for piece in self._first_lines():
            pieces.append(piece)
            if not piece.endswith(b"\n"):
                break
        decoder = codecs.getincrementaldecoder(self.encoding)(kernel.MARKED)
        yield from io.StringIO(decoder.decode(b"".join(pieces)), newline="")

    @abstractmethod
    def _first_lines(self) -> list[bytes]:
        """Each with its line feed, unless it is cut short."""

    @abstractmethod
    def parse(self, parser: Parser, width: int, kept: ExitStack | None = None, whole: bool = False) -> Parsed:
        """`width` counts the parser's columns. `whole` says that it can't start in the middle of a file."""


def text_files(spark: SparkSession, location: Location, encoding: str) -> TextFiles:
    if engine_of(spark).is_on_this_machine:
        files = files_of(location)
        by_size = sorted(files, key=lambda file: -file.stat().st_size)
        return _ReadHere(spark, location, encoding, {str(file): files[file] for file in by_size})
    return _ReadByExecutors(spark, location, encoding, *files_to_spark(spark, location))


def _in_order(files: Mapping[str, object]) -> list[str]:
    return sorted(files, key=lambda file: file.split("/"))


class _ReadHere(TextFiles):
    def _first_lines(self) -> list[bytes]:
        with reading(self.location), self._opened(self.largest) as file:
            return list(islice(iter(partial(file.readline, _HEAD_LINE_BYTES), b""), _HEAD_LINES))

    def parse(self, parser: Parser, width: int, kept: ExitStack | None = None, whole: bool = False) -> Parsed:
        tallies = {file: [Tally()] for file in _in_order(self.files)}

        def batches() -> Iterator[list[pa.Array]]:
            for path, (tally,) in tallies.items():
                with self._opened(path) as file:
                    chunks = iter(partial(file.read, kernel.CHUNK_BYTES), b"")
                    for columns in kernel.parsed(chunks, self.encoding, parser, tally):
                        yield kernel.with_folders(columns, self.files[path])

        schema = pa.schema((slot, pa.string()) for slot in slot_names(width + len(self.folder_columns)))
        return Parsed(staged(self.spark, self.location, schema, batches()), tallies)

    def _opened(self, path: str) -> io.BufferedReader:
        """Spark drops UTF-8's byte order mark whatever the encoding is, and so this does."""
        file = io.BufferedReader(pa.input_stream(Path(path)))
        file.read(len(codecs.BOM_UTF8) * file.peek().startswith(codecs.BOM_UTF8))
        return file


class _ReadByExecutors(TextFiles):
    def __init__(
        self,
        spark: SparkSession,
        location: Location,
        encoding: str,
        files: Mapping[str, Folders],
        sizes: Mapping[str, int],
    ) -> None:
        super().__init__(spark, location, encoding, files)
        self.sizes = sizes

    def _first_lines(self) -> list[bytes]:
        lines = self._lines(escaped(self.largest)).select(_line(_HEAD_LINE_BYTES)).limit(_HEAD_LINES).collect()
        return [(bytes(row.line) + b"\n")[:_HEAD_LINE_BYTES] for row in lines]

    def parse(self, parser: Parser, width: int, kept: ExitStack | None = None, whole: bool = False) -> Parsed:
        slots = slot_names(width + len(self.folder_columns))
        folders = {posixpath.dirname(kernel.without_scheme(file)): own for file, own in self.files.items() if own}
        whole = whole or kernel.newline_bytes(self.encoding) > 1
        frame = run_kernel(
            self._blocks(whole),
            partial(kernel.parse_blocks, parser, self.encoding, slots, folders),
            ", ".join(f"{name} string" for name in (*slots, TALLY)),
        )
        frame = keep(frame, kept) if kept else frame
        blocks = defaultdict(list)
        for (note,) in frame.select(TALLY).dropna().collect():
            file, start, tally = json.loads(note)
            blocks[file].append((start, Tally(**tally)))
        tallies = {
            file: [tally for _, tally in sorted(blocks[file], key=lambda own: own[0])] for file in _in_order(blocks)
        }
        # A block was cut inside a quoted value, so the next one was misread.
        if any(tally.fault == "unclosed" for own in tallies.values() for tally in own[:-1]):
            return self.parse(parser, width, kept, whole=True)
        return Parsed(frame.where(F.col(TALLY).isNull()).select(*slots), tallies)

    def _lines(self, path: str) -> DataFrame:
        """Cut at line feeds alone, and not decoded, so that every other byte arrives as it is in the file."""
        return file_reader(self.spark, recurse=True).text(path, lineSep="\n")

    def _blocks(self, whole: bool) -> DataFrame:
        """Each line, with its file and the start of the block in which Spark read it."""
        lines = self._lines(self.location.for_reader).select(
            F.col("_metadata.file_path").alias("file"),
            F.col("_metadata.file_block_start").alias("start"),
            _line(kernel.MOST_LINE_BYTES + 1),
        )
        numbered, engine = lines.withColumn("number", F.monotonically_increasing_id()), engine_of(self.spark)
        if whole:
            # Spark can't be told to leave a file of lines in one piece, so its blocks are brought together again.
            in_order = engine.in_groups(numbered, len(self.files), ["file", "start", "number"])
            return in_order.select("file", F.lit(0).alias("start"), "line")
        if tasks := self._tasks_to_spread():
            blocks = numbered.withColumn("start", F.expr(f"number div {_LINES_IN_A_BLOCK}"))
            return engine.in_groups(blocks, tasks, ["start", "number"]).select("file", "start", "line")
        return lines

    def _tasks_to_spread(self) -> int | None:
        """Spark can't cut a gzipped file into blocks. One task must unzip it, but parsing takes far longer."""
        total, largest = sum(self.sizes.values()), self.sizes[self.largest]
        is_gzipped = all(file.endswith(".gz") for file in self.files)
        if is_gzipped and leaves_cores_idle(self.spark, total, _LEAST_GZIPPED, largest):
            return task_count(self.spark, total, _LEAST_GZIPPED, _MOST_GZIPPED)
        return None


def _line(most_bytes: int) -> Column:
    return F.substring(F.col("value").cast("binary"), 1, most_bytes).alias("line")


def first_fault(blocks: list[Tally]) -> tuple[str | None, int]:
    """A file's first fault, if it has one, and the number of its row or line."""
    passed = 0
    for block in blocks:
        passed += block.passed
        if block.fault:
            return block.fault, passed + 1
    return None, 0
