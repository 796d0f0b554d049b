"""Count what the analyses' rows have in common, with each other and with the bars that the distributions show."""

from collections.abc import Iterator
from functools import partial

from pyspark.sql import DataFrame

from synth_eval_spark.config.analyses import Analysis
from synth_eval_spark.engine.partials import PARTIAL_SCHEMA, partials
from synth_eval_spark.engine.transport import merged, run_kernel
from synth_eval_spark.families.utility.analyses import overlaps
from synth_eval_spark.families.utility.analyses.comparing import Analysed
from synth_eval_spark.families.utility.analyses.design import Design
from synth_eval_spark.families.utility.analyses.overlaps import Asked, Guard, Sets
from synth_eval_spark.families.utility.analyses.rows import Rows
from synth_eval_spark.model.roles import REAL, TableId
from synth_eval_spark.profiling.conditions import mentioned
from synth_eval_spark.secrecy.suppression import bars
from synth_eval_spark.values.parsing import column_key

_MOST_BARS = 102  # A longer distribution is left out: its bars would outnumber the analyses' own sets.


def scan_overlaps(rows: Rows, fitted: dict[int, Analysed], least: int, fewest: int) -> dict[int, dict[TableId, Guard]]:
    """By the analysis's place, for real and the holdout. A candidate's estimates are no secret."""
    asked = list(rows.settings.analyses.values())
    designs = {place: each.fits[REAL].design for place, each in fitted.items()}
    tables = [table.id for table in rows.sides[0].tables.all if table.id.role != "synthetic"]
    published = [Sets(), *_published(rows, [asked[place] for place in fitted])]
    sets = published + [
        each
        for place, design in designs.items()
        for state in (overlaps.WITHOUT_OUTCOME, overlaps.WITH_OUTCOME)
        for each in overlaps.sets_of(design, f"_state{place}", state)
    ]
    if sum(len(each.levels) for each in sets) > overlaps.MOST_SETS:
        return {place: dict.fromkeys(tables, Guard(set(range(each.size)))) for place, each in designs.items()}
    kernel = partial(partials, partial(overlaps.count_in_common, sets))
    summaries = merged([run_kernel(_distinct(rows.of(each), designs, sets), kernel, PARTIAL_SCHEMA) for each in tables])
    known, found = sum(len(each.levels) for each in published), {place: dict[TableId, Guard]() for place in fitted}
    for table, summary in zip(tables, summaries, strict=True):
        own = [_asked(rows, asked[place], each, table) for place, each in fitted.items()]
        guards = overlaps.guards(summary[overlaps.IN_COMMON], known, own, least, fewest)
        for place, guard in zip(fitted, guards, strict=True):
            found[place][table] = guard
    return found


def _published(rows: Rows, analyses: list[Analysis]) -> Iterator[Sets]:
    named = {key for each in analyses for key in _keys(each.outcome, each.where or "", *each.columns)}
    for side in rows.sides:
        for column in side.profile.columns:
            shown = bars(column, side.profile.min_rows) if column.key in named else None
            if shown and len(shown.labels) <= _MOST_BARS:
                levels = tuple(sorted(set(range(len(shown.labels))) - shown.hidden))
                yield Sets(levels, side.bars(column, shown.bar_of_cell))


def _keys(*texts: str) -> set[str]:
    """Each is SQL or a column's name."""
    return {key for text in texts for key in (column_key(text), *mentioned(text))}


def _asked(rows: Rows, analysis: Analysis, analysed: Analysed, table: TableId) -> Asked:
    fitted = analysed.fits[table]
    columns = _keys(analysis.outcome) & {column.key for side in rows.sides for column in side.profile.columns}
    is_yes_or_no = bool(fitted.fit.sums and not fitted.fit.sums.amounts)
    return Asked(fitted.design, frozenset(columns), is_yes_or_no, analysed.parameters_shown)


def _distinct(frame: DataFrame, designs: dict[int, Design], sets: list[Sets]) -> DataFrame:
    levels = list(dict.fromkeys(each.of for each in sets if each.of))
    states = [f"{_state(place, design, frame.columns)} as _state{place}" for place, design in designs.items()]
    rows = frame.selectExpr(*levels, *states)
    return rows.groupBy(*rows.columns).count()


def _state(place: int, design: Design, fields: list[str]) -> str:
    """The rows that are left in must be those that `kernel.pack` keeps."""
    outcome = f"_outcome{place}"
    numbers = (outcome, *(each.field for each in design.numbers))
    kept = [f"(not isnan({name}) and abs({name}) < double('inf'))" for name in numbers]
    kept += [f"{each.field} >= 0" for each in design.factors]
    kept += ["_weight > 0"] if design.is_weighted and "_weight" in fields else []
    within = f"if({outcome} = 0, {overlaps.WITHOUT_OUTCOME}, {overlaps.WITH_OUTCOME})"
    return f"if({' and '.join(kept)}, {within}, {overlaps.LEFT_OUT})"
