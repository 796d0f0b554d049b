"""A leak of 300 people among millions: whether it is found, how many are listed, and what the search costs."""

import logging
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from data import FOLDER, QUASI_IDENTIFIERS, table
from harness import peak_memory, plain_session, timed

from synth_eval_spark import evaluate

VERBATIM, JITTERED, JITTER = 100, 200, 0.005


class Clock(logging.Handler):
    """The search runs by itself, between two lines of progress."""

    def __init__(self):
        super().__init__()
        self.started = self.seconds = None

    def emit(self, record):
        if record.getMessage().startswith("Linking"):
            self.started = time.perf_counter()
        elif record.getMessage() == "Finished the scan for copies":
            self.seconds = time.perf_counter() - self.started


def planted(real):
    """The first people of real, who are as ordinary as any."""
    rows = next(pq.ParquetFile(Path(real, "part-0.parquet")).iter_batches(VERBATIM + JITTERED)).to_pandas()
    rng, moved = np.random.default_rng(0), rows.index >= VERBATIM
    for name in rows.select_dtypes("number"):
        noisy = rows[name] * np.where(moved, rng.normal(1, JITTER, len(rows)), 1)
        rows[name] = noisy.round(0 if rows[name].dtype.kind == "i" else 2).astype(rows[name].dtype)
    return rows


def with_rows(fresh, rows):
    path = FOLDER / f"{Path(fresh).name}-leaky"
    if not path.exists():
        path.mkdir()
        for part in Path(fresh).iterdir():
            (path / part.name).hardlink_to(part)
        schema = pq.read_schema(part)
        pq.write_table(pa.Table.from_pandas(rows, schema, preserve_index=False), path / "part-leak.parquet")
    return str(path)


def main(people):
    real, holdout = table(people * 4 // 5, 8, 4, 0), table(people // 5, 8, 4, 2)
    rows = planted(real)
    candidate = with_rows(table(people * 4 // 5, 8, 4, 1), rows)
    plain_session("4g")
    evaluate(*(table(1000, 8, 4, seed) for seed in range(3)), quasi_identifiers=QUASI_IDENTIFIERS)  # To warm it.
    log, clock = logging.getLogger("synth_eval_spark"), Clock()
    log.setLevel(logging.INFO)
    log.addHandler(clock)
    with tempfile.TemporaryDirectory() as folder, peak_memory() as peaks:
        options = {"quasi_identifiers": QUASI_IDENTIFIERS, "matches": Path(folder, "matches.parquet")}
        seconds, result = timed(lambda: evaluate(real, candidate, holdout, **options))
        matches = pd.read_parquet(options["matches"])
    listed = rows.merge(matches, how="left", on=list(rows))["rank"].notna()
    scores = result.scores.set_index("metric")
    print(result.reasons["synthetic"][0])
    print(scores.loc[["exposed_people", "smallest_leak_seen"], ["value", "low", "high"]])
    print(f"matches has {len(matches)} rows: {listed[:VERBATIM].sum()} verbatim and {listed[VERBATIM:].sum()} jittered")
    print(f"The search took {clock.seconds:.0f} s, and the rest of the run {seconds - clock.seconds:.0f} s")
    print("Peak", ", ".join(f"{role} {megabytes:,} MB" for role, megabytes in peaks.items()))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10_000_000)
