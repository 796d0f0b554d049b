"""The suspect rows for `matches`, less those that are kept back so that deleting the rest can't clear a candidate.

Each person draws a *lot* between 0 and 1, from a hash that no seed changes. Those with the lowest lots are kept back,
so a second run keeps back the same people, and has nothing more to give away.
"""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from synth_eval_spark.arrays import Floats, Ints, uniform
from synth_eval_spark.families.audit.few.reporting import EXPOSED
from synth_eval_spark.families.audit.linkage.findings import Exposure, Finding
from synth_eval_spark.families.audit.linkage.linkage import Hits
from synth_eval_spark.families.audit.linkage.ranking import ALARM
from synth_eval_spark.families.base import Suspects
from synth_eval_spark.model.roles import TableId

_SALT = 0x6B657074
_ALWAYS_KEPT = 0.1
# Other checks weigh everyone a little, so no few people can hold their failure. Nearly all are then kept back.
_KEPT_OF_A_BROAD_LEAK = 0.9
_NEAREST = 1000  # Pairs to choose from, where no one stands out.
# Another run has other samples. So those kept back must fail with so much lower a p-value, against so much more chance.
_SURER, _MORE_CHANCE = 10, 1.25


def suspects(exposure: Exposure, table: TableId, failed: Mapping[str, float]) -> Iterator[Suspects]:
    """`failed` has the limit of each check that the candidate failed."""
    findings = [each for each in exposure.findings if each.depth is not None and table in each.tables]
    findings = sorted((each for each in findings if table in each.linkage.hits), key=lambda each: -each.low)
    limit = failed.get(EXPOSED, 0)
    alarms = [each for each in findings if each.low > limit and (EXPOSED in failed or not failed)]
    if alarms:
        lot, kept, holding = min(((*_enough_to_fail(each, limit), each) for each in alarms), key=lambda each: each[0])
        hits = holding.linkage.hits[table]
        yield Suspects(hits.keys, hits.pairs.row[np.isin(hits.pairs.person, kept)], [], are_kept_back=True)
        yield from (_rows(each.linkage.hits[table], each.suspects(table), lot) for each in findings)
    elif findings:
        yield _rows(findings[0].linkage.hits[table], findings[0].suspects(table), _KEPT_OF_A_BROAD_LEAK)
    elif failed:
        hits = exposure.alone[0].linkage.hits[table]
        yield _rows(hits, np.argsort(-hits.pairs.bits, kind="stable")[:_NEAREST], _KEPT_OF_A_BROAD_LEAK)


def _lots(people: Ints) -> Floats:
    return uniform([people], _SALT)


def _enough_to_fail(finding: Finding, limit: float) -> tuple[float, Ints]:
    """The highest lot to keep back, and the people on whom the failure then rests. It may take them all."""
    curve, pairs = finding.curve, finding.curve.ranking
    people = pairs.person
    lots, gained = _lots(people), np.diff(curve.found, prepend=0)

    def failing_depth(lot: float) -> int | None:
        # At worst, only the rows of real's people are deleted, and all that chance gave stays.
        left = replace(curve, found=np.cumsum(gained * (lots <= lot)), controls=curve.controls * _MORE_CHANCE)
        depth = left.best_depth(ALARM / finding.tries / _SURER)
        return depth if depth is not None and max(left.bounds(np.array([depth]))[0][0], 1) > limit else None

    choices = [_ALWAYS_KEPT, *np.sort(lots[lots > _ALWAYS_KEPT]).tolist()]
    first = bisect_left(choices, True, key=lambda lot: failing_depth(lot) is not None)
    if first == len(choices):
        return 1.0, people[:0]
    deepest = max(failing_depth(choices[first]) or 0, finding.depth or 0)
    return choices[first], people[: deepest + 1][lots[: deepest + 1] <= choices[first]]


def _rows(hits: Hits, chosen: Ints, lot: float) -> Suspects:
    chosen = chosen[_lots(hits.pairs.person[chosen]) > lot]
    return Suspects(hits.keys, hits.pairs.row[chosen], hits.agreeing(chosen))
