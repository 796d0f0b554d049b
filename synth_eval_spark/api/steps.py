"""A run, in order: open and profile the tables, scan them, score the summaries, and decide."""

import logging
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from typing import Any

from pyspark.sql import SparkSession

from synth_eval_spark.api.result import Result
from synth_eval_spark.cair.assessments import by_metric
from synth_eval_spark.config.settings import Settings
from synth_eval_spark.counting import class_scan as classes
from synth_eval_spark.counting.cell_scan import scan_counts
from synth_eval_spark.counting.foreign import foreign
from synth_eval_spark.counting.holdout import holdout_fault
from synth_eval_spark.engine.failures import without_values
from synth_eval_spark.engine.table import Table, Tables
from synth_eval_spark.errors import printable
from synth_eval_spark.families.disclosure.scan import scan_disclosure
from synth_eval_spark.families.fidelity.distances import entropy
from synth_eval_spark.families.fidelity.rules import scan_rules
from synth_eval_spark.families.identifiers.formulas import sought
from synth_eval_spark.families.identifiers.scan import scan_identifiers, scan_overlap
from synth_eval_spark.families.identity.scan import scan_identity
from synth_eval_spark.families.proximity.alignment_scan import scan_alignments
from synth_eval_spark.families.proximity.lookups import plan_searches
from synth_eval_spark.inputs.all_tables import open_tables
from synth_eval_spark.metrics.scoring import Scorer
from synth_eval_spark.metrics.summaries import Summaries
from synth_eval_spark.model.record import HoldoutUse, Plan, Record, Run
from synth_eval_spark.model.scores import Scores
from synth_eval_spark.profiling import conditions
from synth_eval_spark.profiling.matching import Matching, check_generalisations, columns_to_profile, match_columns
from synth_eval_spark.profiling.scan import scan_profile
from synth_eval_spark.profiling.subgroups import By, find_subgroups
from synth_eval_spark.search.scan import describe_searches, scan_neighbours
from synth_eval_spark.secrecy.suppression import distribution
from synth_eval_spark.secrecy.withholding import withheld
from synth_eval_spark.store.delta_store import Store
from synth_eval_spark.threads import concurrently
from synth_eval_spark.values.generalise import EVERYONE
from synth_eval_spark.verdict.blindness import coding_warnings, hidden_from_the_run
from synth_eval_spark.verdict.checks import limits
from synth_eval_spark.verdict.judge import Judge
from synth_eval_spark.verdict.reasons import Reason
from synth_eval_spark.version import VERSION

log = logging.getLogger(__name__)

_FEW_QUERIES = 2000


@dataclass
class Warnings:
    """Says each as it arises, and keeps it for the result."""

    said: list[str] = field(default_factory=list)

    def __call__(self, warning: str) -> None:
        if warning not in self.said:
            self.said.append(warning)
            log.warning("%s", printable(warning))


@dataclass(frozen=True)
class Prepared:
    tables: Tables
    matching: Matching
    by: By | None

    @property
    def kinds(self) -> dict[str, str]:
        profile = self.matching.profile
        kinds = {column.key: column.kind for column in profile.columns + profile.identifiers}
        return {each.name: kinds[key] for key, each in self.tables.real.fields.items() if key in kinds}


def run(spark: SparkSession, settings: Settings) -> Result:
    started, warn = datetime.now(UTC), Warnings()
    with without_values():
        prepared = prepare(spark, settings, warn)
        summaries = _scan(prepared, settings, warn)
        holdout = _holdout_use(summaries, warn)
        if "proximity" in settings.only:
            _warn_of_few_queries(settings, summaries.rows[0], warn)
            summaries = _search(prepared, summaries, settings, holdout == "used")
    log.info("Scoring")
    tables, columns = prepared.tables, summaries.profile.columns
    names = {tables.all[number].input.name: number for number in tables.candidates}
    for number in tables.candidates:
        for warning in coding_warnings(foreign(summaries, number), str(tables.all[number])):
            warn(warning)
    scorer = Scorer(summaries, settings, holdout == "used")
    scores, min_rows = scorer.scores(names), summaries.profile.min_rows
    hidden = {number: _hidden(tables, tables.all[number]) for number in tables.candidates}
    judge = Judge(summaries, prepared.matching.unmatched, holdout, Scores(scorer.of_holdout, ""), settings, hidden)
    shown = withheld(scores, summaries, min_rows)
    candidates, checks = judge.verdicts(scores, shown, names)
    distributions = [
        cell
        for name, number in names.items()
        for column, counts in zip(columns, summaries.counts[number].cells, strict=True)
        for cell in distribution(name, column, counts.sum(axis=0), min_rows)
    ]
    record = Record(
        run=_describe_run(tables, settings, started, holdout),
        columns=prepared.kinds,
        left_out=prepared.matching.left_out,
        warnings=warn.said,
        candidates=candidates,
        checks=checks,
        cair=by_metric({score.metric for score in scores}),
        scores=shown,
        distributions=distributions,
    )
    return Result(record, spark, settings.verbose)


def dry_run(spark: SparkSession, settings: Settings) -> Plan:
    with without_values():
        prepared = prepare(spark, settings, Warnings())
    tables, profile = prepared.tables, prepared.matching.profile
    has_holdout, searches = tables.holdout is not None, []
    if "proximity" in settings.only:
        plan = plan_searches(tables, profile, [1.0] * len(profile.columns), prepared.by, settings, has_holdout, {})
        searches = describe_searches(tables, plan, settings)
    inputs = [table.input for table in tables.with_population]
    checks = [
        (limit.metric, limit.value, limit.whose)
        for limit in limits(settings, has_holdout)
        if limit.metric != "identifier_risk" or limit.required or sought(profile)
    ]
    return Plan(inputs, prepared.kinds, checks, searches)


def prepare(spark: SparkSession, settings: Settings, warn: Warnings) -> Prepared:
    """Everything that can refuse a run happens here, before the heavy scans."""
    log.info("Opening the tables")
    tables = open_tables(spark, settings, warn)
    _warn_of_caveats(tables, warn)
    keys = columns_to_profile(tables, settings)
    tables = conditions.filter_rows(tables, settings, warn)
    if settings.delta:
        store = Store.at(spark, settings.delta)
        store.check()
        if settings.run_id:
            store.refuse_other_run(
                settings.run_id, [table.input for table in tables.with_population], settings.recorded()
            )
    log.info("Profiling %s columns of %s real rows", len(keys), f"{tables.real.rows:,}")
    tables, profile = scan_profile(tables, keys, settings, warn)
    matching = match_columns(tables, profile, settings, warn)
    check_generalisations(matching.profile, settings)
    conditions.check_rules(tables, matching.profile.columns, settings.rules)
    if profile.min_rows > settings.min_cell:
        warn("People have several rows, so a cell is shown only if the busiest few people could not fill it.")
    showing = settings.showing(profile.min_rows)
    by = find_subgroups(tables.real, matching.profile.named((settings.by,))[0], showing) if settings.by else None
    return Prepared(tables, matching, by)


def _warn_of_caveats(tables: Tables, warn: Warnings) -> None:
    """Before the scans, so that no one waits for a pass that can't come."""
    for table in tables.with_population:
        if table.caveats.hiding:
            warn(f"No verdict that rests on {table} can be a pass: {table.input.source} {table.caveats.hiding}.")
        if table.caveats.warning:
            warn(table.caveats.warning)


def _hidden(tables: Tables, candidate: Table) -> list[Reason]:
    used = [table for table in tables.with_population if table is candidate or table.input.role != "synthetic"]
    return [hidden_from_the_run(str(table), table.caveats.hiding) for table in used if table.caveats.hiding]


def _scan(prepared: Prepared, settings: Settings, warn: Warnings) -> Summaries:
    tables, profile, by, only = prepared.tables, prepared.matching.profile, prepared.by, settings.only
    columns, known = profile.columns, profile.named(settings.quasi_identifiers)

    def count() -> Any:
        counts = scan_counts(tables, profile, by, with_pairs="fidelity" in only)
        return counts, classes.scan_cells(tables, columns, counts, by)

    scans: dict[str, Callable[[], Any]] = {"cells and pairs": count}
    if "identity" in only and known:
        scans["classes"] = partial(scan_identity, tables, known, by, settings)
    if "copies" in only or tables.holdout is not None:  # The holdout is checked for copies too.
        scans["copies"] = partial(classes.scan_copies, tables, columns, by, "copies" in only)
    if profile.identifiers:
        scans["shared identifiers"] = partial(scan_overlap, tables, profile.identifiers)
    if personal := sought(profile):
        scans["identifiers elsewhere"] = partial(scan_identifiers, tables, profile, personal, settings)
    if "fidelity" in only and settings.rules:
        scans["rules"] = partial(scan_rules, tables, columns, settings.rules)
    if "disclosure" in only and known and settings.sensitive:
        scans["disclosure"] = partial(scan_disclosure, tables, profile, settings, warn)
    log.info("Scanning every row for %s", ", ".join(scans))
    found = dict(zip(scans, concurrently(lambda name: _reported(name, scans[name]), scans), strict=True))
    return Summaries(
        profile,
        [table.rows for table in tables.all],
        tables.holdout,
        by.subgroups if by else None,
        counts=found["cells and pairs"][0],
        cells=found["cells and pairs"][1],
        identity=found.get("classes", {}),
        copies=found.get("copies", {}),
        overlap=found.get("shared identifiers", {}),
        sightings=found.get("identifiers elsewhere", {}),
        violations=found.get("rules", []),
        disclosure=found.get("disclosure", {}),
    )


def _reported(name: str, scan: Callable[[], Any]) -> Any:
    found = scan()
    log.info("Finished the scan for %s", name)
    return found


def _holdout_use(summaries: Summaries, warn: Warnings) -> HoldoutUse:
    if fault := holdout_fault(summaries):
        warn(
            f"The holdout was set aside, because {fault}. It still gives baselines, but risks are measured without it."
        )
        return "set aside"
    return "none" if summaries.holdout is None else "used"


def _warn_of_few_queries(settings: Settings, rows: int, warn: Warnings) -> None:
    if settings.queries != "all" and settings.queries < min(rows, _FEW_QUERIES):
        warn(f"With only {settings.queries} queries, the proximity checks can miss a large leak. Raise `queries`.")


def _search(prepared: Prepared, summaries: Summaries, settings: Settings, use_holdout: bool) -> Summaries:
    entropies = list(map(entropy, summaries.cells[1, EVERYONE]))
    alignments = scan_alignments(prepared.tables, summaries)
    plan = plan_searches(prepared.tables, summaries.profile, entropies, prepared.by, settings, use_holdout, alignments)
    log.info("Searching for nearest neighbours. %s", describe_searches(prepared.tables, plan, settings)[-1])
    return replace(summaries, neighbours=scan_neighbours(prepared.tables, plan, settings, summaries.most_repeats()))


def _describe_run(tables: Tables, settings: Settings, started: datetime, holdout: HoldoutUse) -> Run:
    return Run(
        run_id=settings.run_id or f"{started:%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:8]}",
        dataset=settings.dataset,
        started_at=started,
        finished_at=datetime.now(UTC),
        seed=settings.seed,
        package_version=VERSION,
        holdout=holdout,
        inputs=[table.input for table in tables.with_population],
        configuration=settings.recorded(),
    )
