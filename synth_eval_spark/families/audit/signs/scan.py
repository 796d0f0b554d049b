"""Draw the attacker's targets, and match every row of every table to them."""

import logging
from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from synth_eval_spark.counting.counts import Common
from synth_eval_spark.engine.table import Table
from synth_eval_spark.engine.transport import Selection, summarise
from synth_eval_spark.families.audit.linkage.scan import Readings
from synth_eval_spark.families.audit.signs.gathering import Gathered, Look, Pool, gather
from synth_eval_spark.families.audit.signs.kernel import Matcher, Padded, Seen
from synth_eval_spark.families.audit.targets import Targets, encoder_of, sample_sizes
from synth_eval_spark.families.base import Prepared
from synth_eval_spark.model.roles import HOLDOUT, REAL
from synth_eval_spark.search.queries import batches, draw
from synth_eval_spark.threads import concurrently
from synth_eval_spark.values.canonical import Values
from synth_eval_spark.values.person_ids import PERSON

log = logging.getLogger(__name__)

_ROWS_FOR_A_PIECE, _MOST_PIECES = 250_000, 200


def scan_signs(run: Prepared, common: Common, readings: Readings) -> tuple[Targets, Gathered]:
    profile, settings, tables = run.profile, run.settings, run.tables
    targets, keys = _draw_targets(run, common), [column.key for column in profile.columns]
    log.info("Looking for signs of %s people", f"{(targets.sides.real + targets.sides.holdout).sum():,}")
    known, secrets = (
        tuple(keys.index(column.key) for column in profile.named(names))
        for names in (settings.quasi_identifiers, settings.sensitive)
    )
    sides = [partial(_look, tables[side], keys, list) for side in (REAL, HOLDOUT)]
    pool = Pool(sides, common.rows[REAL] + common.rows[HOLDOUT], known, secrets, list(profile.views.values()))
    return targets, gather(targets.rows, pool, dict(_looks(run, keys, readings)), settings.seed)


def _draw_targets(run: Prepared, common: Common) -> Targets:
    settings, sides = run.settings, {side: run.tables[side] for side in (REAL, HOLDOUT)}
    columns = [column.key for column in run.profile.columns]
    ids = [PERSON] if PERSON in run.tables.real.fields else []
    encoder = encoder_of(len(columns), len(ids), run.by.grouper(Selection(columns)) if run.by else None)
    queries, keys = None if settings.queries == "all" else settings.queries, [*columns, *ids]
    sizes = dict(zip(sides, sample_sizes(common.rows[REAL], common.rows[HOLDOUT], queries, len(columns)), strict=True))
    repeats = dict.fromkeys(sides, 1) if ids else common.most_repeats()
    drawn = concurrently(
        lambda side: draw(sides[side], keys, encoder, sizes[side], settings.seed, repeats.get(side)), sides
    )
    (rows,) = batches(sides, keys, encoder, dict(zip(sides, drawn, strict=True)), np.iinfo(np.int32).max)
    return Targets.of(rows[REAL], rows[HOLDOUT], keys, len(columns), settings.seed)


def _looks(run: Prepared, keys: list[str], readings: Readings) -> Iterator[tuple[Hashable, Look]]:
    for table in run.tables.candidates:
        yield table.id, partial(_look, table, keys, list)
        for number, reading in enumerate(readings.get(table.id, ())):
            yield (table.id, number), partial(_look, table, keys, reading)
    for table in run.tables.released:
        if held := list(filter(table.has, keys)):
            yield table.id, partial(_look, table, held, Padded(tuple(map(keys.index, held)), len(keys)))


def _look(table: Table, keys: list[str], read: Callable[[list[Values]], list[Values]], matcher: Matcher) -> Seen:
    own = replace(matcher, read=read, pieces=min(1 + table.rows // _ROWS_FOR_A_PIECE, _MOST_PIECES))
    return Seen.of(summarise({table: (table, own)}, keys)[table])
