"""Buckets that go from kernel to kernel through files. Each byte is written once and read once, and none is sorted."""

import shutil
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from synth_eval_spark.arrays import Ints, distinct, numbers_in
from synth_eval_spark.engine.shuffle.buckets import TURNS, Run, runs_in

_INDEX = ".npy"


@dataclass(frozen=True)
class BucketFiles:
    """Each reader has a folder, where each writer leaves a file of runs and an index: their keys, starts and sizes.

    Keys are in the order of bucket and turn.
    """

    folder: Path
    readers: int
    is_kept: bool = False  # For later shuffles. Otherwise each reader removes what it has read.

    def prepare(self) -> None:
        for reader in range(self.readers):
            (self.folder / str(reader)).mkdir()

    def write(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        name = uuid.uuid4().hex
        indexes: dict[Path, list[Ints]] = defaultdict(list)
        for batch in batches:
            by_reader: dict[int, list[Run]] = defaultdict(list)
            for run in runs_in([batch]):
                by_reader[run[0] % self.readers].append(run)
            for reader, runs in by_reader.items():
                path = self.folder / str(reader) / name
                indexes[path].append(_append(path, runs))
        for path, parts in indexes.items():
            index = np.hstack(parts)
            np.save(path.with_suffix(_INDEX), index.take(np.argsort(index[0], kind="stable"), axis=1))
        yield from ()  # The files are all that it makes.


def runs_in_files(sources: Sequence[BucketFiles], numbers: Iterable[pa.RecordBatch]) -> Iterator[Run]:
    """Those of the readers with these `numbers`. To read what was removed is an error, and never an empty bucket."""
    for reader in numbers_in(numbers):
        paths = (path for each in sources for path in (each.folder / str(reader)).iterdir())
        indexes = {path.with_suffix(""): np.load(path) for path in paths if path.suffix == _INDEX}
        keys = np.concatenate([np.empty(0, np.int64), *(index[0] for index in indexes.values())])
        for key in distinct(keys).tolist():
            yield from _runs_with(key, indexes)
        for each in sources:
            if not each.is_kept:
                shutil.rmtree(each.folder / str(reader))


def _append(path: Path, runs: list[Run]) -> Ints:
    """Returns their part of the index."""
    keys, sizes = np.array([(TURNS * bucket + turn, len(data)) for bucket, turn, data in runs], np.int64).T
    with path.open("ab") as file:  # There may be too many to keep open.
        starts = file.tell() + np.cumsum(sizes) - sizes
        file.writelines(data for _, _, data in runs)
    return np.array([keys, starts, sizes])


def _runs_with(key: int, indexes: dict[Path, Ints]) -> Iterator[Run]:
    """A bucket's early records come as one run. Its late ones have no bound, so they come as they were written."""
    bucket, turn = divmod(key, TURNS)
    spans = {path: index[1:, slice(*np.searchsorted(index[0], [key, key + 1]))] for path, index in indexes.items()}
    if turn:
        yield from ((bucket, turn, _read({path: span[:, None]})) for path, own in spans.items() for span in own.T)
    else:
        yield bucket, turn, _read(spans)


def _read(spans: dict[Path, Ints]) -> memoryview:
    data, done = np.empty(sum(own[1].sum() for own in spans.values()), np.uint8).data, 0
    for path, own in spans.items():
        with path.open("rb") as file:
            for start, size in own.T.tolist():
                file.seek(start)
                if file.readinto(data[done : done + size]) != size:
                    raise RuntimeError("A temporary file was cut short.")
                done += size
    return data.toreadonly()
