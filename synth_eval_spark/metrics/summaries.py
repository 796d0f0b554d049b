"""All that the scans found."""

from dataclasses import dataclass, field

import numpy as np

from synth_eval_spark.counting.counts import Classes, Counts
from synth_eval_spark.families.disclosure.formulas import Disclosure
from synth_eval_spark.families.identifiers.formulas import Sighting
from synth_eval_spark.search.neighbours import Neighbours
from synth_eval_spark.values.canonical import EXACT_WHOLE
from synth_eval_spark.values.cells import NumberCells
from synth_eval_spark.values.columns import Profile, Subgroups
from synth_eval_spark.values.generalise import EVERYONE


@dataclass(frozen=True)
class Summaries:
    """All that the scans found. Tables are numbered as in `Tables`; a subgroup of EVERYONE is the whole table."""

    profile: Profile
    rows: list[int]
    holdout: int | None
    subgroups: Subgroups | None
    counts: list[Counts]
    cells: dict[tuple[int, int], list[Classes]]  # By table and subgroup, then by column.
    identity: dict[tuple[int, int, tuple[str, ...]], Classes]  # By table, subgroup and quasi-identifiers.
    copies: dict[tuple[int, int], Classes]  # By table and subgroup.
    overlap: dict[tuple[int, str], Classes]  # By table and identifier.
    violations: list[dict[str, int]]  # By table, then by rule.
    disclosure: dict[int, Disclosure]
    neighbours: Neighbours | None = None
    sightings: dict[tuple[int, str], list[Sighting]] = field(default_factory=dict)  # By candidate and identifier.

    def most_repeats(self) -> dict[int, int]:
        """By table, where copies were counted: no row occurs more often, as the neighbour search tells rows apart."""
        edges = [column.cells.edges for column in self.profile.columns if isinstance(column.cells, NumberCells)]
        if any(np.abs(each).max(initial=0) >= EXACT_WHOLE for each in edges):
            return {}  # The search rounds such numbers, so it may take different rows for one.
        repeats: dict[int, int] = {}
        for (table, subgroup), classes in self.copies.items():
            if subgroup == EVERYONE:
                repeats |= {0: int(classes.real.max()), table: int(classes.synthetic.max())}
        return repeats
