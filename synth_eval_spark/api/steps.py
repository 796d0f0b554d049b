"""A run, in order: prepare the tables, scan them, score what the scans found, and decide."""

import logging
import uuid
from datetime import UTC, datetime
from functools import partial
from typing import Any

from pyspark.sql import SparkSession

from synth_eval_spark.api.matches import suspect_rows
from synth_eval_spark.api.preparation import Warnings, prepare
from synth_eval_spark.api.result import Result
from synth_eval_spark.cair.assessments import ratings
from synth_eval_spark.config.settings import Settings
from synth_eval_spark.counting.counts import Common
from synth_eval_spark.counting.foreign import foreign
from synth_eval_spark.counting.scan import scan_common
from synth_eval_spark.engine.failures import without_values
from synth_eval_spark.engine.run_tables import Tables
from synth_eval_spark.engine.table import Table
from synth_eval_spark.families.base import Family, Prepared, Scoring
from synth_eval_spark.families.registry import FAMILIES, FAMILY_OF, METRICS
from synth_eval_spark.families.scoring import Scanned, score_candidates, score_holdout
from synth_eval_spark.model.reasons import Reason
from synth_eval_spark.model.record import Cell, HoldoutUse, Plan, Record, Run
from synth_eval_spark.model.scores import Scores
from synth_eval_spark.secrecy.suppression import distribution
from synth_eval_spark.secrecy.withholding import withheld
from synth_eval_spark.store.matches_file import write_matches
from synth_eval_spark.threads import concurrently, in_background
from synth_eval_spark.verdict.blindness import coding_warnings, hidden_from_the_run
from synth_eval_spark.verdict.checks import limits
from synth_eval_spark.verdict.judge import Judge
from synth_eval_spark.version import VERSION

log = logging.getLogger(__name__)


def run(spark: SparkSession, settings: Settings) -> Result:
    started, warn = datetime.now(UTC), Warnings()
    with without_values():
        prepared, matching = prepare(spark, settings, warn)
        common, scanned = _scan(prepared)
    log.info("Scoring")
    tables, scoring = prepared.tables, Scoring(common, settings)
    for table in tables.candidates:
        for warning in coding_warnings(foreign(common, table.id), str(table)):
            warn(warning)
    of_holdout = score_holdout(scanned, scoring)
    scores = score_candidates(scanned, scoring, of_holdout)
    shown = withheld(scores, common.profile, common.subgroups, tables.real.rows)
    hidden = {table.id: _hidden(tables, table) for table in tables.candidates}
    judge = Judge(scoring, scanned, Scores(of_holdout, ""), matching.unmatched, hidden)
    candidates, checks = judge.verdicts(scores, shown)
    record = Record(
        run=_describe_run(tables, settings, started, common.holdout),
        columns=_kinds(prepared),
        left_out=matching.left_out,
        warnings=warn.said,
        candidates=candidates,
        checks=checks,
        cair=ratings([METRICS[name] for name in dict.fromkeys(score.metric for score in scores)]),
        scores=shown,
        distributions=[cell for table in tables.candidates for cell in _distributions(table, common)],
    )
    if settings.matches:
        with without_values():
            write_matches(settings.matches, suspect_rows(prepared, scanned, candidates))
    return Result(record, spark, settings.verbose)


def dry_run(spark: SparkSession, settings: Settings) -> Plan:
    with without_values():
        prepared, _ = prepare(spark, settings, Warnings())
    families = _families(prepared)
    checks = [
        (limit.metric, limit.value, limit.whose)
        for limit in limits(settings, prepared.tables.holdout is not None)
        if limit.required or FAMILY_OF[limit.metric] in families
    ]
    searches = [line for family in families for line in family.plan(prepared)]
    return Plan([table.input for table in prepared.tables.opened], _kinds(prepared), checks, searches)


def _families(prepared: Prepared) -> list[Family[Any]]:
    return [each for each in FAMILIES if each.is_among(prepared.settings.only) and each.has_work(prepared.profile)]


def _scan(prepared: Prepared) -> tuple[Common, list[Scanned[Any]]]:
    families = _families(prepared)
    log.info("Scanning every row for the families %s", ", ".join(family.name for family in families))
    needs = any(family.needs_pairs for family in families), any(family.needs_whole_rows for family in families)
    common = in_background(partial(scan_common, prepared.tables, prepared.profile, prepared.by, *needs, prepared.warn))

    def scan(family: Family[Any]) -> Scanned[Any]:
        found = family.scan(prepared, common)
        if found is not None:
            log.info("Finished the scan for %s", family.name)
        return Scanned(family, found)

    scanned = concurrently(scan, [family for family in families if not family.scans_last])
    scanned += [scan(family) for family in families if family.scans_last]
    return common(), sorted(scanned, key=lambda each: families.index(each.family))


def _hidden(tables: Tables, candidate: Table) -> list[Reason]:
    used = [table for table in tables.opened if table is candidate or table not in tables.candidates]
    return [hidden_from_the_run(str(table), table.caveats.hiding) for table in used if table.caveats.hiding]


def _kinds(prepared: Prepared) -> dict[str, str]:
    kinds = {column.key: column.kind for column in prepared.profile.columns + prepared.profile.identifiers}
    return {each.name: kinds[key] for key, each in prepared.tables.real.fields.items() if key in kinds}


def _distributions(candidate: Table, common: Common) -> list[Cell]:
    return [
        cell
        for column, counts in zip(common.profile.columns, common.counts[candidate.id].cells, strict=True)
        for cell in distribution(candidate.id.name, column, counts.sum(axis=0), common.profile.min_rows)
    ]


def _describe_run(tables: Tables, settings: Settings, started: datetime, holdout: HoldoutUse) -> Run:
    return Run(
        run_id=settings.run_id or f"{started:%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:8]}",
        dataset=settings.dataset,
        started_at=started,
        finished_at=datetime.now(UTC),
        seed=settings.seed,
        package_version=VERSION,
        holdout=holdout,
        inputs=[table.input for table in tables.opened],
        configuration=settings.recorded(),
    )
