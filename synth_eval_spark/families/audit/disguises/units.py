"""Undo other units: a straight line, perhaps through logarithms or roots, and by rank where none fits.

A line through two columns' quantiles is off by a few hundredths of their spread. If the candidate is a copy, its
extreme values are some people's, and a nearby line puts them all on values of the pool. That line is exact.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from enum import IntEnum

import numpy as np

from synth_eval_spark.arrays import Floats, Ints
from synth_eval_spark.families.audit.disguises.sample import Drawing, Sample, chance_gap, differ, gap, quantiles
from synth_eval_spark.search.aligning import Rescaling, knot_shares
from synth_eval_spark.values.canonical import Values
from synth_eval_spark.values.parsing import DAY

# What may have been done to a number before a line was, and how to undo it.
_CURVES: dict[str, tuple[Callable[[Floats], Floats], Callable[[Floats], Floats]]] = {
    "plain": (np.positive, np.positive),
    "log": (np.log, np.exp),
    "log1p": (np.log1p, np.expm1),
    "root": (np.sqrt, np.square),
}
_SHARES = (np.arange(2, 98) + 0.5) / 100  # The ends are left out, for rows that were not disguised.
_PROBES = 8  # Extreme values at each end.
_OUTERMOST, _NEAREST = (40, 250), 16  # The pool's values on which each of the outermost two may land.
_MOST_TIES, _MOST_WEIGHED = 64, 1000  # Lines that land as well, and the values that tell them apart.
_EXACTLY = 1e-4
_SURPRISING = 1e-6
_SAME_SHIFT = 0.8
_ON_A_VALUE = 0.07  # The probes' mean distance from the pool's values, in gaps between those. Chance gives 0.25.
_FAR = 3  # Standard deviations, for a shift. A spread must be off by its square.
_GROSS = 0.25  # A gap that is too large to be a generator's error, if a line closes it.


class Fit(IntEnum):
    LOOSE = 0  # A poor generator could be the cause.
    FAR = 1  # No generator is so far off, but only ranks bring it back.
    CLOSE = 2
    EXACT = 3


@dataclass(frozen=True)
class Line:
    slope: float
    offset: float = field(repr=False)
    curve: str = "plain"

    def straight(self, numbers: Floats) -> Floats:
        return self.slope * numbers + self.offset

    def __call__(self, values: Values) -> Values:
        return replace(values, number=self.of(values.number), exact_key=None)

    def of(self, numbers: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return _CURVES[self.curve][1](self.straight(numbers)).clip(-1e38, 1e38)


@dataclass(frozen=True)
class Conversion:
    """Numbers to the pool's units and precision. Words, missing values and numbers within `kept` stay as they are."""

    convert: Line | Rescaling
    step: float  # The pool's numbers are multiples of it, unless it is 0.
    kept: tuple[float, float] = field(default=(np.inf, np.inf), repr=False)

    def __call__(self, values: Values) -> Values:
        number = _rounded(self.convert(values).number, self.step)
        stays = np.isnan(values.number) | ((self.kept[0] <= values.number) & (values.number <= self.kept[1]))
        mapped = replace(values, number=np.where(stays, values.number, number), exact_key=None, text=None)
        return replace(mapped, exact_key=np.where(stays, values.key, mapped.key))


def mirror(pool: Drawing) -> Conversion:
    return Conversion(Line(-1, pool.known[0] + pool.known[-1]), _step(pool.known))


def conversion(pool: Drawing, own: Drawing) -> tuple[Conversion, Fit] | None:
    """The best way back for a column that differs from the pool's."""
    if min(len(pool.known), len(own.known)) < 2:
        return None
    step = _step(pool.known)
    before, chance = gap(pool.ordered, own.ordered), chance_gap(pool.ordered, own.ordered)

    def after(line: Line) -> float:
        return gap(pool.ordered, np.sort(_rounded(line.of(own.ordered), step)))

    rough = list(_rough_lines(pool, own))
    for line in rough:
        # A symmetric column fits either way round, and the other way needs more than to land on a crowded scale.
        exact = _exact_line(pool, own, line, must_surprise=line.slope * rough[0].slope < 0)
        if exact and after(exact) < min(chance, before):
            return _where_needed(Conversion(exact, step), pool, own), Fit.EXACT
    if rough and (left := after(best := _simplest(rough[0], pool, own))) < min(chance + 0.02, before):
        fit = Fit.CLOSE if before > max(_GROSS, 3 * left, 2 * chance) and left < _GROSS / 2 else Fit.LOOSE
        return _where_needed(Conversion(best, step), pool, own), fit
    if before < chance:
        return None
    shares = knot_shares(min(len(pool.ordered), len(own.ordered)))
    theirs, ours = quantiles(own.ordered, shares), quantiles(pool.ordered, shares)
    spreads = sorted([own.ordered.std(), pool.ordered.std()])
    is_far = np.median(np.abs(theirs - ours)) > _FAR * pool.ordered.std() or spreads[1] > _FAR**2 * spreads[0]
    fit = Fit.FAR if is_far else Fit.LOOSE
    return _where_needed(Conversion(Rescaling.between(theirs, ours), step), pool, own), fit


def _rough_lines(pool: Drawing, own: Drawing) -> Iterator[Line]:
    """Lines through the quantiles that fit about as well as the best does. The simpler curves come first."""
    theirs, lines = quantiles(own.ordered, _SHARES), []
    if not np.ptp(theirs):  # Nearly all are one value.
        theirs = quantiles(own.known, _SHARES)
    source = pool.ordered if np.ptp(quantiles(own.ordered, _SHARES)) else pool.known
    for curve in _CURVES:
        ours = _curved(quantiles(source, _SHARES), curve)
        if np.isfinite(_curved(pool.known[:1], curve)).all() and np.ptp(ours):
            for sign in (1, -1):
                slope = sign * ours.std() / theirs.std()
                line = Line(slope, ours.mean() - slope * theirs.mean(), curve)
                lines.append(((line.straight(theirs[::sign]) - ours).std() / ours.std(), line))
    least = min((misfit for misfit, _ in lines), default=0)
    return (line for misfit, line in lines if misfit <= least + 2 / len(own.ordered) ** 0.5)


def _curved(numbers: Floats, curve: str) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return _CURVES[curve][0](numbers)


def _simplest(line: Line, pool: Drawing, own: Drawing) -> Line:
    """A factor alone or a shift alone is estimated far better than both, so one that fits is preferred."""
    if line.curve != "plain":
        return line
    middle = float(quantiles(own.ordered, _SHARES).mean())
    target, error = line.slope * middle + line.offset, 3 * (1 / len(own.ordered) + 1 / len(pool.ordered)) ** 0.5
    simple = [Line(1, target - middle), Line(-1, target + middle), *([Line(target / middle, 0)] if middle else [])]
    return next((each for each in simple if abs(each.slope / line.slope - 1) < error), line)


def _exact_line(pool: Drawing, own: Drawing, rough: Line, must_surprise: bool) -> Line | None:
    """Of the lines that put the two outermost probes on values of the pool, the one that does so for the others."""
    known = _curved(pool.known, rough.curve)
    spare, lands = np.ptp(known), rough.straight(own.known)
    inside = own.known[(known[0] - spare <= lands) & (lands <= known[-1] + spare)]
    if len(inside) < _PROBES:
        return None
    probes = np.unique(np.r_[inside[:_PROBES], inside[-_PROBES:]])[:: 1 if rough.slope > 0 else -1]
    landings = _landings(known, rough.straight(probes), len(pool.ordered) // len(own.ordered))
    if not len(landings):
        return None
    centred = probes - probes.mean()
    slopes = landings @ centred / (centred @ centred)
    offsets = landings.mean(axis=1) - slopes * probes.mean()
    lines = [Line(float(slope), float(offset), rough.curve) for slope, offset in zip(slopes, offsets, strict=True)]
    best = _likeliest(lines, pool, own) if len(lines) > 1 else 0
    nearest, misses = _nearest(known, landings[best])
    hit = np.searchsorted(known, nearest[misses < _EXACTLY])[1:-1]
    if must_surprise and _chance_of_landing(pool.known, hit) > _SURPRISING:
        return None
    return lines[best]


def _landings(known: Floats, expected: Floats, scarcity: int) -> Floats:
    """For each of the lines that do best, the known values on which it puts the probes. They are `expected` nearby."""
    depth = np.clip(4 * scarcity, *_OUTERMOST)  # The extremes of a few rows lie further inside the pool's.
    along = (expected - expected[0]) / (expected[-1] - expected[0])
    first, last = (
        np.union1d(outermost, known[np.argsort(np.abs(known - end))[:_NEAREST]])
        for outermost, end in ((known[:depth], expected[0]), (known[-depth:], expected[-1]))
    )
    first, last = (each.reshape(-1, 1) for each in np.meshgrid(first, last))
    # Two probes rule out most lines. A much flatter one would put every probe on one value.
    trial = _nearest(known, first + (last - first) * along[[2, -3]])[1]
    is_promising = (trial.mean(axis=1) < 2 * _ON_A_VALUE) | (trial.min(axis=1) < _EXACTLY)
    kept = is_promising & ((last - first)[:, 0] > np.ptp(expected) / 2)
    landed = first[kept] + (last - first)[kept] * along
    nearest, misses = _nearest(known, landed)
    # A sample of the pool lacks some of its values, so half that land exactly are enough.
    is_exact = (misses[:, 1:-1] < _EXACTLY).mean(axis=1) >= 0.5
    mean = misses[:, 1:-1].mean(axis=1)
    good = np.flatnonzero(is_exact | (mean < _ON_A_VALUE))
    good = good[mean[good] <= mean[good].min(initial=1) + _ON_A_VALUE]
    good = good[np.argsort(np.abs(landed[good] - expected).sum(axis=1))[:_MOST_TIES]]
    return np.where(is_exact[good, None], landed[good], nearest[good])


def _likeliest(lines: list[Line], pool: Drawing, own: Drawing) -> int:
    """Where every step of a scale is someone's, a shift by a step lands too. But a copy's common values are common."""
    step, (values, rows) = _step(pool.known), np.unique(own.ordered, return_counts=True)
    some = slice(None, None, len(values) // _MOST_WEIGHED + 1)
    landed = _rounded(np.array([line.of(values[some]) for line in lines]), step).astype(np.float32)
    ours = pool.ordered.astype(np.float32)
    held = np.searchsorted(ours, landed, "right") - np.searchsorted(ours, landed)
    return int((np.log(held + 0.1) @ rows[some]).argmax())


def _nearest(known: Floats, landed: Floats) -> tuple[Floats, Floats]:
    """The nearest known values, and how far off they are, in gaps between known values."""
    above = np.searchsorted(known, landed).clip(1, len(known) - 1)
    low, high = known[above - 1], known[above]
    nearest = np.where(landed - low < high - landed, low, high)
    return nearest, np.abs(landed - nearest) / np.maximum(high - low, 1e-100)


def _chance_of_landing(known: Floats, at: Ints) -> float:
    """That numbers of the pool's precision would all be known ones, around these."""
    return float(np.prod(_step(known) / np.gradient(known)[at]))


def common_shift(pool: Sample, own: Sample) -> dict[int, Conversion]:
    """Where several columns overshoot just one end, and by as much, as dates do if some rows' were all moved."""
    overshoots = {}
    for place, (ours, theirs) in enumerate(zip(pool, own, strict=True)):
        if ours.is_quantity and differ(ours, theirs):
            low, high = theirs.known[[0, -1]] - ours.known[[0, -1]]
            overshoot, other = (low, high) if -low > high else (high, low)
            if max(-low, high) > 4 * abs(other):
                overshoots[place] = float(overshoot)
    # A part's last date is seldom the pool's last, so the largest overshoot is the nearest to the shift.
    shift = max(overshoots.values(), key=abs, default=1)
    agreeing = [place for place, each in overshoots.items() if each / shift > _SAME_SHIFT]
    return {place: Conversion(Line(1, -shift), _step(pool[place].known)) for place in agreeing if len(agreeing) > 1}


def _where_needed(found: Conversion, pool: Drawing, own: Drawing) -> Conversion:
    """If the disguised numbers lie well apart from the pool's, any among the pool's were not disguised."""
    (low, high), (own_low, own_high) = pool.known[[0, -1]], quantiles(own.ordered, _SHARES[[0, -1]])
    spare = own_high - own_low
    return replace(found, kept=(low, high)) if own_high + spare < low or own_low - spare > high else found


def _step(known: Floats) -> float:
    steps = (DAY, DAY // 86_400, *(10.0**-decimals for decimals in range(7)))
    return next((float(step) for step in steps if (_rounded(known, step) == known).all()), 0.0)


def _rounded(numbers: Floats, step: float) -> Floats:
    if step >= 1:
        return np.round(numbers / step) * step
    return np.round(numbers, round(-np.log10(step))) if step else numbers
