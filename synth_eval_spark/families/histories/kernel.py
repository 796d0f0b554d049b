"""Count the shapes of people's histories in one table."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from synth_eval_spark.arrays import Ints
from synth_eval_spark.model.summary import Key, Partial
from synth_eval_spark.people.rows import People, as_values, whole_people
from synth_eval_spark.values.cells import Cells, NumberCells
from synth_eval_spark.values.person_ids import MOST_ROWS_FOR_A_PERSON

# Each is by part, and has a row of counts for each half of the people, which shows how far chance alone moves it.
LENGTHS: Key[Ints] = Key("lengths")
GAPS: Key[Ints] = Key("gaps")
TRANSITIONS: Key[Ints] = Key("transitions")  # And by column.
VARIETIES: Key[Ints] = Key("varieties")  # And by column.
_EXACT_COUNTS = 20
_BANDS_IN_A_DOUBLING = 4


def count_bands(counts: Ints) -> Ints:
    """Small counts have a band each, and larger ones share bands that grow with them."""
    above = np.ceil(_BANDS_IN_A_DOUBLING * np.log2(np.maximum(counts, _EXACT_COUNTS) / _EXACT_COUNTS))
    return np.minimum(counts, _EXACT_COUNTS) + above.astype(np.int64)


_BANDS = int(count_bands(np.array(MOST_ROWS_FOR_A_PERSON))) + 1


@dataclass(frozen=True)
class Shape:
    """How to count one table."""

    part: int
    cells: tuple[Cells, ...]
    gaps: NumberCells | None  # None if it has no `order`.

    def count(self, people: People) -> Iterator[Partial]:
        rows, half = people.parts[self.part], people.ids & 1

        def by_half(owners: Ints, cells: Ints, size: int) -> Ints:
            counted = people.exists[owners]
            return np.bincount((half[owners] * size + cells)[counted], minlength=2 * size).reshape(2, size)

        everyone, with_rows = np.arange(len(half)), rows.owner[rows.starts]
        yield LENGTHS.at(self.part).holding(by_half(everyone, count_bands(rows.counts), _BANDS))
        steps = np.flatnonzero(~np.isnan(rows.gaps))
        if self.gaps:
            bands = self.gaps.of(as_values(rows.gaps[steps]))
            yield GAPS.at(self.part).holding(by_half(rows.owner[steps], bands, self.gaps.size))
        for place, cells in enumerate(self.cells):
            own = cells.of(as_values(rows.values(place, isinstance(cells, NumberCells))))
            variety = count_bands(np.bincount(rows.pairs(own)[0], minlength=len(half))[with_rows])
            yield VARIETIES.at(self.part).at(place).holding(by_half(with_rows, variety, _BANDS))
            if self.gaps:
                level, size = cells.levels[own], cells.level_count
                moves = by_half(rows.owner[steps], level[steps - 1] * size + level[steps], size**2)
                yield TRANSITIONS.at(self.part).at(place).holding(moves)


def count_shapes(parts: int, shapes: list[Shape], batches: Iterable[pa.RecordBatch]) -> Iterator[Partial]:
    return (counts for people in whole_people(parts, batches) for shape in shapes for counts in shape.count(people))
