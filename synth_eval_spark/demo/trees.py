"""A generator of the kind that statistical agencies use (Reiter, 2005). It copies no row, but every value is real."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from synth_eval_spark.arrays import Array
from synth_eval_spark.demo.cohort import billed_patients

BLOCK = 100_000  # Real people to a set of trees, so that no process holds more of a large cohort.
_LEAF, _LEAVES = 100, 24  # The fewest people in a leaf, and the most leaves in a tree.


def by_trees(real: dict[str, Array], seed: int) -> dict[str, Array]:
    """Column by column, the value of a real person from the leaf that the new row's earlier columns lead to."""
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor  # It is slow to import.

    rng = np.random.default_rng(seed)
    ranks = np.column_stack([np.unique(values, return_inverse=True)[1] for values in real.values()])
    donors = [rng.integers(0, len(ranks), len(ranks))]
    for place, values in enumerate(list(real.values())[1:], 1):
        model = DecisionTreeClassifier if values.dtype.kind == "U" else DecisionTreeRegressor
        tree = model(min_samples_leaf=_LEAF, max_leaf_nodes=_LEAVES, random_state=seed).fit(
            ranks[:, :place], ranks[:, place]
        )
        so_far = np.column_stack([ranks[rows, earlier] for earlier, rows in enumerate(donors)])
        own, new = tree.apply(ranks[:, :place]), tree.apply(so_far)
        by_leaf = np.argsort(own, kind="stable")
        first, end = np.searchsorted(own[by_leaf], new, "left"), np.searchsorted(own[by_leaf], new, "right")
        donors.append(by_leaf[rng.integers(first, end)])
    return {name: values[rows] for (name, values), rows in zip(real.items(), donors, strict=True)}


def tree_batches(seed: int, people: int, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """For the numbers of blocks of real's people, who are simulated again here rather than sent."""
    for batch in batches:
        for block in batch.column(0).to_pylist():
            real = billed_patients(np.arange(block * BLOCK, min((block + 1) * BLOCK, people)), seed)
            yield pa.RecordBatch.from_pydict(by_trees(real, seed + block))
