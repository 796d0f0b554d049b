"""Exposure as scores and reasons."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from synth_eval_spark.config.settings import Settings
from synth_eval_spark.display.figures import about, people_found
from synth_eval_spark.families.audit.linkage.findings import Exposure, Finding, strongest
from synth_eval_spark.families.base import Case, Review
from synth_eval_spark.model.reasons import Reason
from synth_eval_spark.model.roles import REAL
from synth_eval_spark.model.scores import Score, Scores
from synth_eval_spark.values.columns import Profile

EXPOSED, SMALLEST = "exposed_people", "smallest_leak_seen"
FEWEST_PEOPLE = 300
_TOO_FEW = f"With under {FEWEST_PEOPLE} real people, a few are a large share, which the other checks measure."
_TOO_DENSE = "This table is too dense for a few copied people to stand out from chance."
_BLIND = "Without a holdout, and with so many people so alike, a few copied people would not stand out from chance."
_NO_HOLDOUT = "Without a holdout, chance is judged only by how alike real people are, which shows less."
_WITH_THE_HOLDOUT = "Some of them are in the holdout."
ALREADY = "The earlier releases do so by themselves."
ONLY_TOGETHER = "That is together with the earlier releases; by itself it would not fail this check."
_POINTS = 60
_MOST_VIEWS, _MOST_NAMES, _WORTH_NAMING = 3, 6, 0.25  # A view is named if it has this share of the best one's hits.


def looks_for_a_few(people: int, profile: Profile, settings: Settings) -> bool:
    """Free text, an earlier release or a whole history can pick someone out of however small a table."""
    return people >= FEWEST_PEOPLE or bool(profile.texts or settings.released or profile.whole_row)


def unmeasured() -> Iterator[Score]:
    return (Score(metric=metric, note=_TOO_FEW) for metric in (EXPOSED, SMALLEST))


def scores(exposure: Exposure) -> Iterator[Score]:
    """The first is of the whole table. Each column of free text has its own too."""
    blind = _why_blind(exposure)
    could_see = not blind or any(each.people or each.linkage.text for each in exposure.findings)
    yield _count(exposure, exposure.findings) if could_see else Score(metric=EXPOSED, baseline=0.0, note=blind)
    for column in dict.fromkeys(each.linkage.text for each in exposure.findings if each.linkage.text):
        yield replace(
            _count(exposure, [each for each in exposure.findings if each.linkage.text == column]), column=column
        )
    note = blind or (None if exposure.pool.holdout else _NO_HOLDOUT)
    yield Score(metric=SMALLEST, value=exposure.smallest_seen and float(exposure.smallest_seen), note=note)


def _why_blind(exposure: Exposure) -> str | None:
    return None if exposure.smallest_seen else _TOO_DENSE if exposure.pool.holdout else _BLIND


def _notes(exposure: Exposure, best: Finding) -> list[str]:
    """On who was found, and how."""
    notes = []
    if best.people and best.linkage.text:
        notes.append(f"Phrases of their own from {best.linkage.text!r} give them away.")
    if best.people and (views := "; ".join(map(_named, telling_views(best)))):
        notes.append(f"Values that hardly anyone else has give them away: {views}.")
    if best.people and best.linkage.reading and not _is_seen_as_it_is(exposure):
        notes.append(f"They are found by reading it with {best.linkage.reading}.")
    if _needs_earlier_releases(exposure, best):
        notes.append(ALREADY if _is_by_earlier_releases(exposure, best) else ONLY_TOGETHER)
    return notes + [_WITH_THE_HOLDOUT] * (best.people > best.linkage.pool.real)


def telling_views(finding: Finding) -> list[tuple[str, ...]]:
    """The columns of the views that have most one-offs beyond chance, if that is what was found."""
    beyond: defaultdict[tuple[str, ...], float] = defaultdict(float)
    for table, hits in finding.linkage.hits.items():
        chosen = finding.down_to(finding.depth, table) if hits.views else np.arange(0)
        for names, is_real in zip(hits.agreeing(chosen), hits.pairs.is_real[chosen], strict=True):
            beyond[names] += 1 if is_real else -finding.curve.odds
    most = sorted(beyond, key=beyond.__getitem__, reverse=True)[:_MOST_VIEWS]
    return [names for names in most if beyond[names] >= _WORTH_NAMING * beyond[most[0]]]


def _named(names: tuple[str, ...]) -> str:
    rest = f" and {len(names) - _MOST_NAMES} more" * (len(names) > _MOST_NAMES)
    return ", ".join(map(repr, names[:_MOST_NAMES])) + rest + " together" * (len(names) > 1)


def _is_seen_as_it_is(exposure: Exposure) -> bool:
    """A reading that changes little finds plain copies too."""
    return any(each.is_alarm and not each.linkage.reading for each in exposure.findings)


def _needs_earlier_releases(exposure: Exposure, best: Finding) -> bool:
    return best.is_alarm and not strongest(exposure.alone).is_alarm


def _is_by_earlier_releases(exposure: Exposure, best: Finding) -> bool:
    return _needs_earlier_releases(exposure, best) and any(each.is_alarm for each in exposure.earlier)


def _count(exposure: Exposure, findings: list[Finding]) -> Score:
    best = strongest(findings)
    pool = best.linkage.pool
    notes = _notes(exposure, best) + ([] if pool.holdout else [_NO_HOLDOUT])
    return Score(
        metric=EXPOSED,
        value=float(best.people),
        low=float(best.low),
        high=float(best.high),
        baseline=0.0,
        rows=pool.people,
        note=" ".join(notes) or None,
    )


def review(exposure: Exposure, case: Case) -> Review:
    said, best = Review(), strongest(exposure.findings)
    said.ranking = _curves(best)
    said.details[EXPOSED] = {
        "notes": _notes(exposure, best),
        "by_earlier_releases": _is_by_earlier_releases(exposure, best),
        "by_free_text": bool(best.people and best.linkage.text),
    }
    if best.people:
        figures = {"people": int(best.people), "high": int(best.high), "is_alarm": best.is_alarm, "unit": case.run.unit}
        figures["with_earlier_releases"] = best.tables != (case.table,)
        said.signs["exposure"] = Reason("people_stand_out", EXPOSED, figures=figures)
        said.copying = strongest(exposure.alone).people / case.run.common.rows[REAL]
    if exposure.smallest_seen and EXPOSED in case.checks:
        said.reach[SMALLEST] = int(exposure.smallest_seen)
    elif case.has_backups and (blind := _why_blind(exposure)):
        said.reach["why_unseen"] = blind
    return said


def _curves(finding: Finding) -> dict[str, list[float]]:
    curve = finding.curve
    deepest = min(max(2 * (finding.depth or 0), 200), len(curve.found))
    depths = np.unique(np.linspace(0, deepest - 1, _POINTS).astype(np.int64)) if deepest else np.arange(0)
    curves = {"depth": depths + 1, "found": curve.found[depths], "chance": curve.by_chance[depths]}
    return {name: np.round(values.astype(np.float64), 1).tolist() for name, values in curves.items() if deepest}


def in_people(scores: Scores, real_people: int) -> Iterator[str]:
    score = scores.one(EXPOSED)
    if score.value is None:
        yield from ["People picked out with confidence: not measured."] if score.note else ()
    elif score.low:
        whose = ", with the holdout's" if score.value > real_people else ""
        found = people_found(score.value, score.low, score.high, score.rows)
        yield f"People picked out with confidence: {found}{whose}."
    elif score.value:
        found = about(score.value, score.high or 0)
        yield f"People picked out with confidence: about {found}, which chance could just explain."
    else:
        yield "People picked out with confidence: none beyond chance."
