"""All that is said of each candidate."""

from synth_eval_spark.config.settings import Settings
from synth_eval_spark.metrics.proximity import percentiles
from synth_eval_spark.results import Candidate, Check, HoldoutUse, Score, Scores
from synth_eval_spark.summaries import Lookup, Summaries
from synth_eval_spark.verdict.checks import check, limits
from synth_eval_spark.verdict.decision import decide, preferred
from synth_eval_spark.verdict.doubts import column_doubts
from synth_eval_spark.verdict.findings import drivers, exposed
from synth_eval_spark.verdict.fixes import fix_list


def judge(
    scores: list[Score],
    summaries: Summaries,
    tables: dict[str, int],
    unchecked: dict[int, list[str]],
    holdout: HoldoutUse,
    settings: Settings,
) -> tuple[dict[str, Candidate], list[Check]]:
    applied = limits(settings, holdout == "used")
    known = [column.name for column in summaries.profile.named(settings.quasi_identifiers)]
    own = {name: Scores(scores, name) for name in tables}
    candidates, all_checks = {}, []
    for name, table in tables.items():
        checks = [check(name, own[name], limit, settings) for limit in applied]
        candidate = decide(checks, own[name], column_doubts(summaries, table, unchecked[table]), holdout, settings)
        candidate.findings = [*drivers(own[name], known, applied), *exposed(own[name], settings.by or "", applied)]
        candidate.fixes = list(fix_list(own[name]))
        candidate.distances = _distances(summaries, table)
        candidates[name] = candidate
        all_checks += checks
    if best := preferred(candidates, own):
        candidates[best].preferred = True
    return candidates, all_checks


def _distances(summaries: Summaries, table: int) -> dict[str, list[float]]:
    found = summaries.neighbours
    searched = {"real": Lookup(table, 0), "holdout": Lookup(table, summaries.holdout or -1)}
    return {
        name: percentiles(found.queries[table], found.nearest[lookup])
        for name, lookup in searched.items()
        if found and lookup in found.nearest
    }
