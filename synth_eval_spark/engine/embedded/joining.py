"""Make one file of those that the embedded engine wrote. It writes several, however the rows are partitioned."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq


def join_parquet(parts: Sequence[Path], target: Path) -> None:
    with pq.ParquetWriter(target, pq.read_schema(parts[0])) as writer:
        for part in parts:
            for batch in pq.ParquetFile(part).iter_batches():
                writer.write_batch(batch)


def join_text(parts: Sequence[Path], target: Path, header_lines: int, compression: str | None) -> None:
    with pa.output_stream(target, compression=compression) as output:
        for place, part in enumerate(part for part in parts if part.stat().st_size):
            with part.open("rb") as text:
                for _ in range(header_lines if place else 0):
                    text.readline()
                shutil.copyfileobj(text, output)
