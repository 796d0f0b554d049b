"""Whether a candidate holds more real identifiers than chance would put there."""

from dataclasses import dataclass, replace

from synth_eval_spark.counting.counts import Classes
from synth_eval_spark.model.scores import Score
from synth_eval_spark.values.columns import LEAST_VALUES, MOST_PLACEHOLDERS, NEARLY_UNIQUE, Column, Profile

_METRIC = "identifier_risk"
_DECOYS_FOR_EACH = 4  # With fewer, the identifiers are nearly consecutive, and decoys can't show chance.
# The false-alarm rates of the two bounds. There are many decoys, so theirs can be stricter.
_DECOY_ALARMS, _HOLDOUT_ALARMS = 2e-4, 5e-3
_MOST_BY_CHANCE = 0.1  # If more of the holdout's are found than this, the generator saw it.
_MOST_WITHOUT_A_CONTROL = 0.01


@dataclass(frozen=True)
class Tally:
    """How many of some distinct values were found."""

    found: int
    among: int


@dataclass(frozen=True)
class Sighting:
    """One real identifier's values, looked for in one column of a candidate."""

    where: str | None  # That column, or None if no column came close.
    digits_only: bool  # The letters were left out of the comparison.
    real: Tally
    holdout: Tally
    decoys: Tally  # Values that no one has, and that differ from a real one in the last digit.
    shared: Tally  # Values that are in both real and the holdout.
    with_digits: int  # Real values that have a digit.
    small: int  # Real values whose digits are no more than a row number's.


def sought(profile: Profile) -> list[Column]:
    """The identifiers, and columns that are nearly as personal, such as a name or a household's phone number."""
    # An unsettled key may be an ordinary code, which every honest candidate shares.
    settled = [column for column in profile.identifiers if column.identifies and not column.unsettled_key]
    notes = [column for column in profile.identifiers if not column.identifies]
    return settled + list(filter(_is_personal, notes + profile.columns))


def _is_personal(column: Column) -> bool:
    is_label = column.long if column.kind == "numeric" else column.holds == "text"
    return is_label and (column.distinct or 0) > LEAST_VALUES and _distinct_share(column) >= NEARLY_UNIQUE


def _distinct_share(column: Column) -> float:
    placeholders = 0 if column.kind == "numeric" else MOST_PLACEHOLDERS
    people = int(column.real_rows[placeholders : column.cells.missing].sum()) / column.rows_for_a_person
    return ((column.distinct or 0) - placeholders) / max(people, 1)


def identifier_risk(column: Column, sightings: list[Sighting], use_holdout: bool, size_ratio: float) -> list[Score]:
    """The worst sighting's score. A value that people can share, such as a name, needs a holdout to show how often.

    `size_ratio` is synthetic rows over real rows.
    """
    # Where real's own people share values, a candidate's will too, and more so the larger it is.
    sharing = 0 if column.identifies else 4 * max(1 - _distinct_share(column), 0) * max(size_ratio, 1)
    sightings = list(map(_without_placeholders, sightings))
    if not use_holdout:
        sightings = [replace(each, holdout=Tally(0, 0)) for each in sightings]
    scores = [
        _score(column, each, _MOST_BY_CHANCE + sharing)
        for each in sightings
        if each.real.among
        and (column.identifies or each.holdout.among)
        and (_is_sparse(each) or not each.digits_only)  # Fresh ids often count from where real's do, after a prefix.
    ]
    return sorted(scores, key=_severity)[-1:]


def _severity(score: Score) -> tuple[float, ...]:
    """A sure leak, then a doubt, then whatever was found: a column with a few matches outranks one with none."""
    sure = max(score.low or 0, 0)
    return sure, score.value is None, max(score.value or 0, 0), score.high or 0


def _without_placeholders(sighting: Sighting) -> Sighting:
    """A few values that both real and the holdout have are placeholders, whose matches say nothing of chance."""
    shared = sighting.shared
    if shared.among > max(_MOST_BY_CHANCE * sighting.holdout.among, MOST_PLACEHOLDERS):
        return sighting
    real, holdout = (Tally(t.found - shared.found, t.among - shared.among) for t in (sighting.real, sighting.holdout))
    return replace(sighting, real=real, holdout=holdout)


def _is_sparse(sighting: Sighting) -> bool:
    return sighting.decoys.among >= _DECOYS_FOR_EACH * sighting.real.among


def _rate(tally: Tally) -> float:
    return tally.found / tally.among if tally.among else 0.0


def _bound(control: Tally, among: int, alarms: float) -> float:
    """The most that would be found by chance among so many values, given what was found in a control."""
    from scipy.stats import nbinom  # Slow to import, and only tables with identifiers need it.

    return float(nbinom.isf(alarms, control.found + 1, control.among / (control.among + among)))


def _most_by_chance(column: Column, sighting: Sighting, counts_up: bool, most: float) -> float:
    among, holdout = sighting.real.among, sighting.holdout
    by_holdout = _bound(holdout, among, _HOLDOUT_ALARMS) if holdout.among else _MOST_WITHOUT_A_CONTROL * among
    if counts_up and 2 * sighting.small > among:  # Any table that numbers its rows has these.
        return by_holdout
    by_holdout = min(by_holdout, most * among)
    if not column.identifies or not _is_sparse(sighting):
        return by_holdout
    # Doubled, since decoys are only roughly as likely as real values. The holdout's bound counts only if some of its
    # values were found, which shows chance matches that decoys miss, as with check digits.
    by_decoys = _bound(replace(sighting.decoys, found=2 * sighting.decoys.found), among, _DECOY_ALARMS)
    return max(by_decoys, by_holdout if holdout.found else 0)


def _score(column: Column, sighting: Sighting, most: float) -> Score:
    """`most` is the largest share that a holdout may put down to chance."""
    real, share = sighting.real, _rate(sighting.real)
    counts_up = 2 * sighting.with_digits > real.among and not _is_sparse(sighting)
    low = (real.found - _most_by_chance(column, sighting, counts_up, most)) / real.among if real.found else 0.0
    score = Score(metric=_METRIC, column=column.name, detail=sighting.where if real.found else None, baseline=0.0)
    # Row numbers agree whether or not they were copied, and without a control so might anything.
    if low > 0 and (counts_up or not (sighting.holdout.among or _is_sparse(sighting))):
        why = "they run in sequence, as row numbers do" if counts_up else "there is no holdout to show how many would"
        found = f"{share:.1%} of the real identifiers in {column.name!r} appear in its column {sighting.where!r}"
        return replace(score, note=f"{found}. That may be chance: {why}.")
    chance = max(_rate(sighting.decoys) if _is_sparse(sighting) else 0.0, _rate(sighting.holdout))
    value = max(share - chance, low)
    return replace(score, value=value, low=min(low, value), high=share, rows=real.among)


def identifier_overlap(name: str, values: Classes) -> Score:
    real = int(values.count @ (values.real > 0))
    shared = int(values.count @ ((values.real > 0) & (values.synthetic > 0)))
    note = None if real else "The real column has no values."
    return Score(
        metric="identifier_overlap",
        column=name,
        value=shared / real if real else None,
        rows=values.real_rows,
        note=note,
    )
