"""Generated Parquet tables, made once and kept in benchmarks/data."""

import os
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

FOLDER = Path(os.environ.get("SYNTH_EVAL_BENCH_DATA", Path(__file__).parent / "data"))
LEVELS = (2, 5, 12, 3, 8, 20, 40, 7)
QUASI_IDENTIFIERS = ["c0", "c1", "c2", "n0"]
ROWS_PER_FILE = 2_500_000


def columns(rows, categoricals, numerics, seed):
    """Skewed categories, and numbers that are whole and fractional by turns, all tied to one hidden factor."""
    rng = np.random.default_rng(seed)
    factor = rng.normal(size=rows)
    made = {}
    for place in range(categoricals):
        levels = LEVELS[place % len(LEVELS)]
        codes = np.minimum((rng.exponential(size=rows) + 0.5 * np.abs(factor)) * levels / 4, levels - 1)
        made[f"c{place}"] = pa.array([f"Level {level}" for level in range(levels)]).take(codes.astype(np.int64))
    for place in range(numerics):
        values = rng.normal(size=rows) + 0.5 * factor
        made[f"n{place}"] = (
            np.exp(10 + values / 3).round(2) if place % 2 else np.clip(45 + 15 * values, 0, 99).astype(int)
        )
    return made


def table(rows, categoricals, numerics, seed, change=None):
    """The path of a table. `change(columns, rng)` may alter it."""
    path = FOLDER / f"{rows}-{categoricals}-{numerics}-{seed}-{change.__name__ if change else 'plain'}"
    if not path.exists():
        unfinished = path.with_suffix(".unfinished")
        unfinished.mkdir(parents=True, exist_ok=True)
        files = max(2, rows // ROWS_PER_FILE)
        for part in range(files):
            made = columns(rows // files, categoricals, numerics, [seed, part])
            if change:
                change(made, np.random.default_rng([seed, part, 1]))
            pq.write_table(pa.table(made), unfinished / f"part-{part}.parquet")
        unfinished.rename(path)
    return str(path)
