"""Leaks of a few hundred people among millions: whether they are found, how many are listed, and what the search costs.

python few.py [PEOPLE] [copies | redrawn | values] [--embedded]
"""

import argparse
import logging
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
REDRAWN, VALUES = 150, 500


class Clock(logging.Handler):
    """The search runs by itself, between two lines of progress."""

    def __init__(self):
        super().__init__()
        self.started = self.seconds = None

    def emit(self, record):
        if record.getMessage().startswith("Linking"):
            self.started = time.perf_counter()
        elif record.getMessage() == "Finished the scan for audit":
            self.seconds = time.perf_counter() - self.started


def first(path, rows):
    """A table's first people, who are as ordinary as any."""
    return next(pq.ParquetFile(Path(path, "part-0.parquet")).iter_batches(rows)).to_pandas()


def copies(real, others):
    rows = first(real, VERBATIM + JITTERED)
    rng, moved = np.random.default_rng(0), rows.index >= VERBATIM
    for name in rows.select_dtypes("number"):
        noisy = rows[name] * np.where(moved, rng.normal(1, JITTER, len(rows)), 1)
        rows[name] = noisy.round(0 if rows[name].dtype.kind == "i" else 2).astype(rows[name].dtype)
    return {"verbatim": rows[:VERBATIM], "jittered": rows[VERBATIM:]}


def redrawn(real, others):
    """Each column in turn takes a stranger's value."""
    rows, strangers = first(real, REDRAWN), first(others, REDRAWN)
    turn = rows.index % rows.shape[1]
    changed = {name: rows[name].mask(turn == place, strangers[name]) for place, name in enumerate(rows)}
    return {"with one column redrawn": pd.DataFrame(changed)}


def values(real, others):
    """Strangers, with real's highest values of one column."""
    highest = np.sort(pq.read_table(real, columns=["n1"])["n1"].to_numpy())[-VALUES:]
    return {"with a real value": first(others, VALUES).assign(n1=highest)}


# How each leak is planted, and in a table of how many categorical columns. Fewer leave less to know a copy by.
CASES = {"copies": (copies, 8), "redrawn": (redrawn, 4), "values": (values, 8)}


def with_rows(fresh, rows, case):
    path = FOLDER / f"{Path(fresh).name}-{case}"
    if not path.exists():
        path.mkdir()
        for part in Path(fresh).iterdir():
            (path / part.name).hardlink_to(part)
        schema = pq.read_schema(part)
        pq.write_table(pa.Table.from_pandas(rows, schema, preserve_index=False), path / "part-leak.parquet")
    return str(path)


def main(people, case, is_embedded):
    plant, categoricals = CASES[case]
    sizes = people * 4 // 5, people * 4 // 5, people // 5, 10_000
    real, fresh, holdout, others = (table(rows, categoricals, 4, seed) for seed, rows in enumerate(sizes))
    planted = plant(real, others)
    candidate = with_rows(fresh, pd.concat(planted.values()), case)
    options = {"quasi_identifiers": QUASI_IDENTIFIERS, "engine": "embedded" if is_embedded else "spark"}
    if not is_embedded:
        plain_session("4g")
    evaluate(*(table(1000, 8, 4, seed) for seed in range(3)), **options)  # To warm it.
    log, clock = logging.getLogger("synth_eval_spark"), Clock()
    log.setLevel(logging.INFO)
    log.addHandler(clock)
    with tempfile.TemporaryDirectory() as folder, peak_memory() as peaks:
        path = Path(folder, "matches.parquet")
        seconds, result = timed(lambda: evaluate(real, candidate, holdout, matches=path, **options))
        matches = pd.read_parquet(path)
    print(result.reasons["synthetic"][0])
    print(result.scores.set_index("metric").loc[["exposed_people", "smallest_leak_seen"], ["value", "low", "high"]])
    print(f"matches has {len(matches)} rows")
    for name, rows in planted.items():
        print(f"  {rows.merge(matches, how='left', on=list(rows))['rank'].notna().sum()} of the {len(rows)} {name}")
    print(f"The search took {clock.seconds:.0f} s, and the rest of the run {seconds - clock.seconds:.0f} s")
    print("Peak", ", ".join(f"{role} {megabytes:,} MB" for role, megabytes in peaks.items()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("people", nargs="?", type=int, default=10_000_000)
    parser.add_argument("case", nargs="?", choices=CASES, default="copies")
    parser.add_argument("--embedded", action="store_true")
    given = parser.parse_args()
    main(given.people, given.case, given.embedded)
