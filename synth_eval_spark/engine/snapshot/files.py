"""A snapshot as a file for each block, where all kernels are threads of one process and can reach one folder."""

import pickle
import threading
import uuid
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import pyarrow as pa

from synth_eval_spark.arrays import numbers_in
from synth_eval_spark.engine.snapshot.kernel import Block, snapshot_rows
from synth_eval_spark.values.decoding import Batch

_TURNS: dict[int, threading.Semaphore] = {}  # By their number, which is the same for all of an engine's kernels.


def as_file(folder: Path, _: int, block: Block) -> Iterator[pa.RecordBatch]:
    """A file says where each column starts, and then has the columns. The row's `piece` is the file's name."""
    columns = list(map(pickle.dumps, block.values()))
    # Names sort by the contents, so that runs with as many threads add up their blocks in one order, and round alike.
    checksum = 0
    for column in columns:
        checksum = zlib.crc32(column, checksum)
    name = f"{checksum:08x}-{uuid.uuid4().hex}"
    with (folder / name).open("wb") as file:
        pickle.dump(dict(zip(block, accumulate(map(len, columns), initial=0), strict=False)), file)
        file.writelines(columns)
    yield snapshot_rows(1, piece=pa.array([name.encode()]))


@dataclass(frozen=True)
class BlockFiles:
    folder: Path
    names: tuple[str, ...]
    readers: int  # They share the blocks evenly, however the table was stored.

    def read(self, places: Sequence[int], numbers: Iterable[pa.RecordBatch]) -> Iterator[Block]:
        """Some columns of the blocks of the readers with these `numbers`."""
        for reader in numbers_in(numbers):
            yield from (self._block(name, places) for name in self.names[reader :: self.readers])

    def _block(self, name: str, places: Sequence[int]) -> Block:
        with (self.folder / name).open("rb") as file:
            starts, first, block = pickle.load(file), file.tell(), {}
            for place in places:
                file.seek(first + starts[place])
                block[place] = pickle.load(file)
        return block


def in_turn(
    turns: int, kernel: Callable[[Iterable[Batch]], Iterable[pa.RecordBatch]], batches: Iterable[Batch]
) -> Iterator[pa.RecordBatch]:
    """The engine starts all the tasks of all its jobs at once. Their memory would add up, so they wait for a core.

    The kernel's rows must be read as they come. If a join left them waiting, it could keep its other side from a turn.
    """
    with _TURNS.setdefault(turns, threading.Semaphore(turns)):
        yield from kernel(batches)
