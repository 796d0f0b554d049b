"""Fidelity and identity the obvious way, with one SQL query for each column and pair. Spark and DuckDB both run it."""

import time
from itertools import combinations

import numpy as np
import pandas as pd

TABLES = ("real_rows", "synthetic_rows")


def counts(query, table, keys):
    rows = pd.DataFrame(query(f"select {keys}, count(*) from {table} group by all"))
    return rows.set_index(list(rows.columns[:-1])).iloc[:, 0]


def column_answers(query, name, quantiles):
    key = name
    if name.startswith("n"):
        edges = query(f"select {quantiles.format(name, ', '.join(str(i / 20) for i in range(21)))} from real_rows")[0][
            0
        ]
        key = " + ".join(f"cast({name} > {edge} as int)" for edge in edges)
    shares = pd.concat([counts(query, table, key) for table in TABLES], axis=1).fillna(0)
    roots = np.sqrt((shares / shares.sum()).to_numpy())
    hellinger = np.sqrt(((roots[:, 0] - roots[:, 1]) ** 2).sum() / 2)
    # Approximate quantiles give other cells, so a numeric's distance is timed but not compared.
    return {} if name.startswith("n") else {f"hellinger {name}": hellinger}


def association(query, table, first, second):
    if first.startswith("n"):
        return query(f"select corr({first}, {second}) from {table}")[0][0]
    if second.startswith("n"):
        groups = query(f"select count(*), avg({second}), var_pop({second}) from {table} group by {first}")
        rows, means, variances = np.array(groups, float).T
        between = rows @ (means - rows @ means / rows.sum()) ** 2
        return np.sqrt(between / (between + rows @ variances))
    observed = counts(query, table, f"{first}, {second}").unstack(fill_value=0).to_numpy()
    expected = np.outer(observed.sum(1), observed.sum(0)) / observed.sum()
    return np.sqrt(((observed - expected) ** 2 / expected).sum() / observed.sum() / (min(observed.shape) - 1))


def idr(query, known):
    real, synthetic = (f"(select {', '.join(known)}, count(*) as size from {table} group by all)" for table in TABLES)
    same = " and ".join(f"r.{name} is not distinct from s.{name}" for name in known)
    shared, matched = query(f"select count(*), sum(s.size / r.size) from {real} r join {synthetic} s on {same}")[0]
    sizes = [query(f"select count(*) from {table}")[0][0] for table in TABLES]
    return max(shared / sizes[0], matched / sizes[1])


def run(query, names, known, quantiles, every=1):
    """Seconds and answers. With `every` above 1 only every nth pair is run, and its time is scaled up."""
    started = time.perf_counter()
    found = {"idr": idr(query, known)}
    for name in names:
        found |= column_answers(query, name, quantiles)
    before_pairs = time.perf_counter()
    pairs = list(combinations(names, 2))
    for pair in pairs[::every]:
        real, synthetic = (association(query, table, *pair) for table in TABLES)
        found[f"dpc {' '.join(pair)}"] = abs(real - synthetic)
    pair_seconds = (time.perf_counter() - before_pairs) * len(pairs) / len(pairs[::every])
    return before_pairs - started + pair_seconds, found
