"""From samples of the pool and of a candidate to the candidate's readings.

Nothing here knows which of the pool's rows are real's. So a reading may be wrong, or may even put the pool's values
into the candidate, and an attack on it still finds real people no more often than the holdout's unless they leaked.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from synth_eval_spark.families.audit.disguises import alike, codes, units
from synth_eval_spark.families.audit.disguises.levels import MOST_CATEGORIES
from synth_eval_spark.families.audit.disguises.parts import rows_apart
from synth_eval_spark.families.audit.disguises.places import sources
from synth_eval_spark.families.audit.disguises.reading import Reading
from synth_eval_spark.families.audit.disguises.sample import FEWEST_ROWS, Drawing, Sample, differ
from synth_eval_spark.families.audit.disguises.units import Fit
from synth_eval_spark.values.canonical import Values

_FIRST_LOOK = 24  # Columns. If none of so many that differ is disguised, the rest are not tried.
_FEWEST_SCALES, _LEAST_SHARE_OF_SCALES = 3, 0.25  # With fewer, the other columns show a copy.
_LEAST_THAT_FIT = 0.1
_MOST_STEPS = 101

Maps = dict[int, Callable[[Values], Values]]


@dataclass
class _Undone:
    """What some rows' margins show."""

    own: Sample  # Those rows, with their columns in place and their quantities converted.
    sources: dict[int, int]
    conversions: Maps = field(default_factory=dict)
    unfamiliar: list[int] = field(default_factory=list)  # Categorical columns that are not as the pool's are.
    fits: list[Fit] = field(default_factory=list)

    @property
    def sure(self) -> int:
        """How many columns are disguised, and not merely badly generated. Of many that are off, a few fit by luck."""
        fitting = sum(fit >= Fit.CLOSE for fit in self.fits)
        return len(self.sources) + (fitting if fitting >= _LEAST_THAT_FIT * len(self.fits) else 0)

    @property
    def worth(self) -> int:
        return Fit.EXACT * len(self.sources) + sum(self.fits)


def readings(pool: Sample, own: Sample) -> list[Reading]:
    """At most two: the disguise that the samples show, and one that they could not have shown."""
    if min(len(pool[0].keys), len(own[0].keys)) < FEWEST_ROWS:
        return []
    pool, own = _with_many_codes_as_quantities(pool, own)
    undone = _best_rows(pool, own)
    relabelled = codes.recodings(pool, undone.own, undone.unfamiliar, bool(undone.fits or undone.sources))
    maps: Maps = {**undone.conversions, **relabelled}
    changes = {"columns": undone.sources, "units": undone.conversions, "codes": relabelled}
    changed = " and ".join(name for name, each in changes.items() if each)
    found = [Reading(f"its {changed} changed back", maps, undone.sources)] if changed else []
    found = found or _among_like_columns(pool, own)
    if mirrors := _mirrors(pool, found[0].maps if found else {}):
        name = " and ".join([*(each.name for each in found), "its scales reversed"])
        found.append(Reading(name, maps | mirrors, found[0].sources if found else {}))
    return found


def _among_like_columns(pool: Sample, own: Sample) -> list[Reading]:
    places, keys = alike.like_columns(pool)
    if places and (recoding := alike.common_recoding(pool, own, places, keys)):
        return [Reading("its codes changed back", dict.fromkeys(places, recoding))]
    if places and (moved := alike.shuffled_columns(pool, own, places, keys)):
        return [Reading("its columns changed back", {}, moved)]
    return []


def _with_many_codes_as_quantities(pool: Sample, own: Sample) -> tuple[Sample, Sample]:
    """Numbered codes that are too many to match one by one may still have been shifted or reversed."""
    pool, own = list(pool), list(own)
    for place, (ours, theirs) in enumerate(zip(pool, own, strict=True)):
        if not ours.is_quantity and ours.is_numbered and theirs.is_numbered and len(ours.known) > MOST_CATEGORIES:
            pool[place], own[place] = replace(ours, is_quantity=True), replace(theirs, is_quantity=True)
    return pool, own


def _best_rows(pool: Sample, own: Sample) -> _Undone:
    """Undo all the rows, or those that lie apart, or none."""
    whole = _undo(pool, own)
    picked = rows_apart(pool, own)
    if picked is not None and not picked.all():
        part = _undo(pool, [each.take(picked) for each in own])
        # Picking rows bends their margins, so that one column can fit by chance.
        is_clear = part.sure > 1 or Fit.EXACT in part.fits or part.fits.count(Fit.FAR) > 1
        if is_clear and (part.worth > whole.worth or not whole.sure):
            return part
    return whole if whole.sure or Fit.FAR in whole.fits else _Undone(own, {}, {**units.common_shift(pool, own)})


def _undo(pool: Sample, own: Sample) -> _Undone:
    differing = [place for place, each in enumerate(pool) if differ(each, own[place])]
    moved = sources(pool, own, differing)
    placed = [
        replace(own[moved[place]], is_quantity=each.is_quantity) if place in moved else each
        for place, each in enumerate(own)
    ]
    undone = _Undone(placed, moved)
    for tried, place in enumerate(place for place in differing if place not in moved):
        if tried == _FIRST_LOOK and not (moved or any(undone.fits)):
            break
        if not pool[place].is_quantity:
            undone.unfamiliar.append(place)
            undone.fits.append(Fit.CLOSE if codes.is_recoded(pool[place], own[place]) else Fit.LOOSE)
        elif found := units.conversion(pool[place], own[place]):
            undone.conversions[place] = found[0]
            undone.fits.append(found[1])
            placed[place] = own[place].holding(found[0](own[place].values()))
    return undone


def _mirrors(pool: Sample, done: Maps) -> Maps:
    """Reversing a scale in a few rows leaves no trace in a sample. So a table of scales is always read that way too."""
    scales = [place for place, each in enumerate(pool) if _is_a_scale(each)]
    if done.keys() & set(scales) or len(scales) < max(_FEWEST_SCALES, _LEAST_SHARE_OF_SCALES * len(pool)):
        return {}
    return {place: units.mirror(pool[place]) for place in scales}


def _is_a_scale(column: Drawing) -> bool:
    """Whether it has a few evenly spaced steps, and is not a count that tails off."""
    if not 3 <= len(column.known) <= _MOST_STEPS or np.abs(np.diff(column.known, 2)).max() > 1e-9:
        return False
    at_the_ends = min(np.count_nonzero(column.numbers == end) for end in column.known[[0, -1]])
    return bool(at_the_ends * len(column.known) >= 0.05 * len(column.numbers))
