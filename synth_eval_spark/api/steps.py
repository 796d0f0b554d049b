"""A run, in order: prepare the tables, scan them, score what the scans found, and decide."""

import logging
import uuid
from datetime import UTC, datetime
from functools import partial

import pyarrow as pa
from pyspark.sql import SparkSession

from synth_eval_spark import progress
from synth_eval_spark.api.matches import suspect_rows
from synth_eval_spark.api.parts import into_parts
from synth_eval_spark.api.preparation import Warnings, prepare, scratch_for
from synth_eval_spark.api.result import Result
from synth_eval_spark.api.scanning import scan_parts
from synth_eval_spark.api.showing import shown_scores
from synth_eval_spark.cair.assessments import ratings
from synth_eval_spark.config.settings import Settings
from synth_eval_spark.counting.counts import Common
from synth_eval_spark.counting.out_of_domain import out_of_domain
from synth_eval_spark.engine.failures import without_values
from synth_eval_spark.engine.keeping import Lifetime
from synth_eval_spark.engine.lookup import engine_of
from synth_eval_spark.engine.spark.scratch import Scratch
from synth_eval_spark.engine.table import Table
from synth_eval_spark.errors import InputError
from synth_eval_spark.families.base import Prepared
from synth_eval_spark.families.effort import SCORING
from synth_eval_spark.families.registry import FAMILY_OF, METRICS
from synth_eval_spark.inputs.digesting import Digesting
from synth_eval_spark.inputs.recalling import EarlierRuns
from synth_eval_spark.model.reasons import Reason
from synth_eval_spark.model.record import Cell, HoldoutUse, Input, Plan, Record, Run, format_for
from synth_eval_spark.model.roles import REAL, TableId
from synth_eval_spark.profiling import first_read
from synth_eval_spark.report.reasons import all_words
from synth_eval_spark.secrecy.suppression import distribution
from synth_eval_spark.store.matches_file import write_matches
from synth_eval_spark.verdict.blindness import coding_warnings, hidden_from_the_run
from synth_eval_spark.verdict.checks import limits
from synth_eval_spark.verdict.gathering import Gathering
from synth_eval_spark.version import VERSION

log = logging.getLogger(__name__)


def run(
    spark: SparkSession, settings: Settings, earlier: EarlierRuns | None = None, scratch: Scratch | None = None
) -> Result:
    # Leaving it checks that no input has changed, so nothing is written until then.
    with progress.reporting(), Lifetime(scratch or scratch_for(spark, settings)) as kept:
        record, suspects = _record_and_suspects(spark, settings, kept, earlier)
    result = Result(record, spark if engine_of(spark).has_delta else None, settings.verbose)
    if settings.matches:
        try:
            write_matches(settings.matches, suspects)
        except InputError as error:
            result._unwritten.append(str(error))  # Its traceback would keep the rows alive.
    return result


def _record_and_suspects(
    spark: SparkSession, settings: Settings, kept: Lifetime, earlier: EarlierRuns | None
) -> tuple[Record, pa.Table | None]:
    started, warn = datetime.now(UTC), Warnings()
    if earlier:
        earlier.begin_run()
    digesting = Digesting(kept, earlier.digests if earlier else None)
    with without_values():
        prepared_tables = prepare(spark, settings, warn, kept, digesting=digesting, earlier=earlier)
        parts = into_parts(prepared_tables, settings, warn, kept)
        if any(table.rows >= first_read.LEAST_ROWS for part in parts for table in part.run.tables.all):
            kept.scratch.warn_if_needed()
        scored = scan_parts(parts)
        inputs = digesting.inputs(table for part in parts if part.matching for table in part.run.tables.opened)
    log.info("Scoring")
    progress.estimate().begin(SCORING)
    given = [
        (part.run, part.matching, each.run.common) for part, each in zip(parts, scored, strict=True) if part.matching
    ]
    for prepared, _, common in given:
        for table in prepared.tables.candidates:
            for warning in coding_warnings(out_of_domain(common, table.id), str(table)):
                warn(warning)
    opened, people = [table for prepared, _, _ in given for table in prepared.tables.opened], scored[-1].run.common
    shown = shown_scores(scored)
    last, offered = parts[-1], parts[-1].run.tables.candidates
    hidden = {table.id: [*_hidden(opened, table.id), *last.doubts.get(table.id, ())] for table in offered}
    in_words = partial(all_words, may_mend=not settings.linked)  # `mend` writes one table.
    candidates, checks = Gathering(scored, hidden, shown, in_words).candidates()
    record = Record(
        format_version=format_for(settings.policy),
        run=_describe_run(spark, inputs, settings, started, people.holdout),
        columns={name: kind for prepared, _, _ in given for name, kind in _kinds(prepared).items()},
        left_out={name: why for _, matching, _ in given for name, why in matching.left_out.items()},
        warnings=warn.said,
        candidates=candidates,
        checks=checks,
        cair=ratings([METRICS[name] for name in dict.fromkeys(score.metric for score in shown)]),
        scores=shown,
        distributions=[cell for table in hidden for _, _, common in given for cell in _distributions(table, common)],
        real_people=people.profile.unit.in_people(people.rows[REAL]),
    )
    with without_values():
        return record, suspect_rows(offered, last.lister, scored[-1].scanned, checks) if settings.matches else None


def dry_run(spark: SparkSession, settings: Settings) -> Plan:
    warn = Warnings()
    with without_values(), Lifetime(scratch_for(spark, settings)) as kept:
        parts = into_parts(prepare(spark, settings, warn, kept, will_scan=False), settings, warn, kept)
    families, given = (
        [family for part in parts for family in part.families],
        [part.run for part in parts if part.matching],
    )
    applied = (
        limit for name in settings.synthetic for limit in limits(settings, settings.holdout is not None, candidate=name)
    )
    checks = [
        (limit.metric, limit.value, limit.whose)
        for limit in dict.fromkeys(applied)
        if limit.required or FAMILY_OF[limit.metric] in families
    ]
    searches = [line for part in parts for family in part.families for line in family.plan(part.run)]
    kinds = {name: kind for prepared in given for name, kind in _kinds(prepared).items()}
    return Plan([table.input for prepared in given for table in prepared.tables.opened], kinds, checks, searches)


def _hidden(opened: list[Table], candidate: TableId) -> list[Reason]:
    used = [table for table in opened if table.id == candidate or table.id.role != "synthetic"]
    return [hidden_from_the_run(str(table), table.caveats.hiding) for table in used if table.caveats.hiding]


def _kinds(prepared: Prepared) -> dict[str, str]:
    kinds = {column.key: column.kind for column in prepared.profile.columns + prepared.profile.identifiers}
    return {each.name: kinds[key] for key, each in prepared.tables.real.fields.items() if key in kinds}


def _distributions(candidate: TableId, common: Common) -> list[Cell]:
    return [
        cell
        for column, counts in zip(common.profile.columns, common.counts[candidate].cells, strict=True)
        for cell in distribution(candidate.name, column, counts.sum(axis=0), common.profile.min_rows)
    ]


def _describe_run(
    spark: SparkSession, inputs: list[Input], settings: Settings, started: datetime, holdout: HoldoutUse
) -> Run:
    return Run(
        run_id=settings.run_id or f"{started:%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:8]}",
        dataset=settings.dataset,
        started_at=started,
        finished_at=datetime.now(UTC),
        seed=settings.seed,
        package_version=VERSION,
        engine=engine_of(spark).name,
        holdout=holdout,
        inputs=inputs,
        configuration=settings.recorded(),
        policy=settings.policy,
    )
