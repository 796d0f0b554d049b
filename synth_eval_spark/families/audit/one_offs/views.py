"""The sets of columns in which one-offs are sought, and what the sample of the pool says of each."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from synth_eval_spark.arrays import Floats, Ints, collapse, digest
from synth_eval_spark.families.audit.linkage.linking import A_FEW
from synth_eval_spark.families.audit.linkage.rarity import Places

# Each region of a number's range lies this many times further into its tail. A wide table affords fewer regions.
_STEP, _STEP_IF_WIDE, _WIDE = 4.0, 32.0, 50


@dataclass(frozen=True)
class View:
    """Chance hits are rarer in the tails of a number than in its middle, so a view of one number has *regions*."""

    places: Places
    first_region: int  # Regions are numbered on, from one view to the next.
    common: Ints = field(repr=False)  # Digests of the `raw` values that more than a few people are likely to have.
    cuts: Floats = field(repr=False)  # Between its regions.
    only_shared: bool = False  # What one person alone has is left to the linking of rows.

    @property
    def regions(self) -> int:
        return len(self.cuts) + 1


@dataclass(frozen=True)
class Sample:
    """Of the pool's distinct rows."""

    values: Ints = field(repr=False)  # A row of `raw` values for each column.
    owners: Ints = field(repr=False)
    share: float

    def common(self, digests: Ints) -> Ints:
        """Never one that only one person has, since two of the sample's people have it."""
        once_each, _ = collapse([digests, self.owners], np.ones(len(digests)))
        distinct, people = np.unique(digests[once_each], return_counts=True)
        return distinct[people >= max(A_FEW * min(self.share, 1) + 1, 2)]


def declared(keys: Sequence[str], known: Collection[str], secrets: Collection[str]) -> Iterator[Places]:
    """Those of the quasi-identifiers that are among the `keys`: alone, and with each secret."""
    if own := tuple(place for place, key in enumerate(keys) if key in known):
        yield own
        yield from (tuple(sorted({*own, place})) for place, key in enumerate(keys) if key in secrets)


def learn(wanted: Sequence[Places], with_whole_rows: bool, numeric: list[bool], sample: Sample) -> list[View]:
    views: list[View] = []
    every, first = tuple(range(len(numeric))), 0
    for places in dict.fromkeys([*wanted, *[every] * with_whole_rows]):
        digests, cuts = digest([sample.values[place] for place in places], 0), np.empty(0)
        common = sample.common(digests)
        if len(places) == 1 and numeric[places[0]]:
            rare = sample.values[places[0]].view(np.float64)[~np.isin(digests, common)]
            cuts = _tails(np.sort(rare[np.isfinite(rare)]), _STEP if len(wanted) <= _WIDE else _STEP_IF_WIDE)
        views.append(View(places, first, common, cuts, places not in wanted))
        first += views[-1].regions
    return views


def _tails(ordered: Floats, step: float) -> Floats:
    steps = int(np.log(max(len(ordered), 1)) / np.log(step))
    depths = (len(ordered) / step ** np.arange(1, steps + 1)).astype(np.int64)
    return np.unique(ordered[np.r_[depths, -1 - depths]])
