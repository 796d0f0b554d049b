"""The people whom the attacker is asked about: a random sample of real's, and one of the holdout's."""

from dataclasses import dataclass, field, replace

import numpy as np

from synth_eval_spark.arrays import Ints, digest
from synth_eval_spark.families.audit.attacker import FOLDS, Sides
from synth_eval_spark.families.audit.signs.coding import Rows
from synth_eval_spark.search.features import Encoder, Feature
from synth_eval_spark.search.sampling import QueryRows
from synth_eval_spark.values.generalise import Grouper, View

MOST_TARGETS = 100_000
_MOST_CELLS = 3_000_000  # Targets times columns. They travel inside each task, which Spark Connect limits to 128 MB.


def sample_sizes(real: int, holdout: int, queries: int | None, columns: int) -> tuple[int, int]:
    """The smaller side sets the precision, so it is served first."""
    most = min(MOST_TARGETS, _MOST_CELLS // columns)
    real, holdout = (min(each, queries or each) for each in (real, holdout))
    return min(real, max(most // 2, most - holdout)), min(holdout, max(most // 2, most - real))


def encoder_of(columns: int, ids: int, grouper: Grouper | None) -> Encoder:
    """For batches that have the compared columns, and then those of any ids. `Targets.of` takes its matrix apart."""
    keys = [Feature(View(place)) for place in range(columns + ids)]
    numbers = [Feature(View(place), numeric=True) for place in range(columns)]
    return Encoder((*keys, *numbers, *filter(None, [grouper])), tuple(range(len(keys) + len(numbers))))


@dataclass(frozen=True)
class Targets:
    """One for each distinct row, in an order that only the rows' contents decide."""

    rows: Rows
    sides: Sides
    subgroup: Ints
    tie_breaks: Ints
    keys: dict[str, Ints] = field(repr=False)  # The values' keys, by the key of their column or id.

    @classmethod
    def of(cls, real: QueryRows, holdout: QueryRows, keys: list[str], columns: int, seed: int) -> "Targets":
        both = real + holdout
        of_real = (real + replace(holdout, repeats=np.zeros_like(holdout.repeats))).repeats
        values, numbers, groups = np.split(both.matrix, [len(keys), len(keys) + columns])
        hashes = digest([both.digest2], seed)
        return cls(
            Rows(values[:columns], np.ascontiguousarray(numbers).view(np.float64)),
            Sides(of_real, both.repeats - of_real, digest([hashes], 0) % FOLDS),
            groups.sum(axis=0),
            digest([hashes], 1),  # The same `hashes` may have drawn real's sample, and would order ties by side.
            dict(zip(keys, np.ascontiguousarray(values), strict=True)),
        )
