"""Rows as the neighbour search needs them: a matrix of 64-bit features."""

from dataclasses import dataclass

import numpy as np

from synth_eval_spark.arrays import Ints, row_digests
from synth_eval_spark.values.canonical import Values
from synth_eval_spark.values.cells import NumberCells
from synth_eval_spark.values.decoding import Batch
from synth_eval_spark.values.generalise import Grouper, View


@dataclass(frozen=True)
class Feature:
    """Eight bytes for each row: a category's key, the bits of a number, or a numeric secret's cell."""

    view: View
    numeric: bool = False
    cells: NumberCells | None = None

    def of(self, columns: list[Values]) -> Ints:
        values = self.view.of(columns)
        if self.cells:
            return self.cells.of(values)
        return values.numbers().view(np.int64) if self.numeric else values.keys()


@dataclass(frozen=True)
class Encoder:
    """A batch to a matrix with a row for each feature."""

    features: tuple[Feature | Grouper, ...]
    identity: tuple[int, ...]  # The features that make a row's digest, sorted so that column order can't matter.

    def __call__(self, batch: Batch) -> Ints:
        return np.stack(self.features_of(batch))

    def features_of(self, batch: Batch) -> list[Ints]:
        return [feature.of(batch.columns) for feature in self.features]

    def identity_of(self, batch: Batch) -> list[Ints]:
        return [self.features[place].of(batch.columns) for place in self.identity]

    def digests(self, matrix: Ints) -> tuple[Ints, Ints]:
        return row_digests([matrix[feature] for feature in self.identity])
