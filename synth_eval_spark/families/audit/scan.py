"""The audit's scans: link everyone, gather the signs of the attacker's targets, and attack each candidate."""

from dataclasses import replace
from functools import partial, reduce
from operator import add, or_

from threadpoolctl import threadpool_limits

from synth_eval_spark.counting.counts import Common
from synth_eval_spark.families.audit.attacking import attack, weighed
from synth_eval_spark.families.audit.disguises.candidates import readings_of
from synth_eval_spark.families.audit.few.reporting import EXPOSED, looks_for_a_few
from synth_eval_spark.families.audit.found import Audited
from synth_eval_spark.families.audit.linkage.findings import Exposure
from synth_eval_spark.families.audit.linkage.scan import Readings, scan_exposure
from synth_eval_spark.families.audit.ranked import Attack
from synth_eval_spark.families.audit.samples.scan import scan_samples
from synth_eval_spark.families.audit.seen_holdout import columns_with_its_values
from synth_eval_spark.families.audit.signs.evidence import Signs
from synth_eval_spark.families.audit.signs.gathering import Gathered
from synth_eval_spark.families.audit.signs.linked import linked
from synth_eval_spark.families.audit.signs.scan import scan_signs
from synth_eval_spark.families.audit.targets import Targets
from synth_eval_spark.families.base import Prepared
from synth_eval_spark.model.facts import Sizes
from synth_eval_spark.model.roles import HOLDOUT, REAL, TableId
from synth_eval_spark.threads import concurrently, in_background


def scan_audit(run: Prepared, common: Common) -> Audited:
    # Candidates are worked on side by side. BLAS's own threads would then spin, and make it many times slower.
    with threadpool_limits(1, "blas"):
        return _audit(run, common)


def _audit(run: Prepared, common: Common) -> Audited:
    settings, is_scored = run.settings, looks_for_a_few(common.rows[REAL], run.profile, run.settings)
    samples = scan_samples(run, common, is_linked := is_scored or bool(settings.matches))
    readings = readings_of((table.id for table in run.tables.candidates), samples.drawn, run.profile.columns)
    gathering = in_background(partial(scan_signs, run, common, readings)) if common.use_holdout else None
    limit = settings.limits.get(EXPOSED, settings.policy.limits[EXPOSED]) or 0
    exposures = scan_exposure(run, common, limit, samples, readings) if is_linked else {}
    # Asking for `matches` must not change the verdict.
    return Audited(
        exposures, _attacks(run, *gathering(), readings, exposures if is_scored else {}) if gathering else {}
    )


def _attacks(
    run: Prepared, targets: Targets, gathered: Gathered, readings: Readings, exposures: dict[TableId, Exposure]
) -> dict[TableId, Attack]:
    found = (each.linkage for own in exposures.values() for each in own.findings)
    linkages = list({id(each): each for each in found if not each.reading}.values())

    def shared(table: TableId) -> Signs:
        return gathered.signs(table) | linked(linkages, table, targets.keys)

    released = [table.id for table in run.tables.released if table.id in gathered.seen]
    earlier = reduce(add, map(shared, released)) if released else None
    by_themselves = weighed(targets, earlier) if earlier else None

    named = {column.key: column.name for each in run.related.given for column in each.profile.columns}
    given = tuple(named.get(column.made_from or column.key, column.name) for column in run.profile.columns)

    def on(table: TableId) -> Attack:
        undone = ((table, number) for number in range(len(readings.get(table, ()))))
        again = ((gathered.signs(each) | gathered.own_signs(each)).marked(f"in reading {each[1]}") for each in undone)
        own = reduce(or_, again, gathered.own_signs(table))
        sizes = Sizes(run.tables.real.rows, run.tables[table].rows, run.tables[HOLDOUT].rows, None)
        seen = columns_with_its_values(targets, gathered.cells, gathered.seen[table].tallies, sizes)
        names = tuple(dict.fromkeys(given[place] for place in seen))
        made = attack(targets, shared(table), own, earlier)
        return replace(made, earlier=by_themselves, with_the_holdouts_values=names, columns=given)

    candidates = [table.id for table in run.tables.candidates]
    return dict(zip(candidates, concurrently(on, candidates), strict=True))
