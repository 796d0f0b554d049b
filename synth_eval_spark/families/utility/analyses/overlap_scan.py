"""Count what the analyses' rows have in common, with each other and with the bars that the distributions show."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from pyspark.sql import DataFrame

from synth_eval_spark.arrays import Floats
from synth_eval_spark.config.analyses import Analysis
from synth_eval_spark.config.sql.names import mentioned
from synth_eval_spark.engine.partials import PARTIAL_SCHEMA, partials
from synth_eval_spark.engine.running import run_kernel
from synth_eval_spark.engine.shuffle.merging import merged
from synth_eval_spark.families.utility.analyses import overlaps
from synth_eval_spark.families.utility.analyses.comparing import Analysed
from synth_eval_spark.families.utility.analyses.design import Design
from synth_eval_spark.families.utility.analyses.overlaps import Asked, Guard, Sets
from synth_eval_spark.families.utility.analyses.rows import Rows
from synth_eval_spark.families.utility.analyses.sides import Side
from synth_eval_spark.model.roles import REAL, TableId
from synth_eval_spark.secrecy.blurring import Blur
from synth_eval_spark.secrecy.suppression import bars, is_small
from synth_eval_spark.values.columns import Column
from synth_eval_spark.values.parsing import column_key

_MOST_BARS = 102  # A longer distribution is left out: its bars would outnumber the analyses' own sets.


def scan_overlaps(rows: Rows, fitted: dict[int, Analysed], least: int) -> dict[int, dict[TableId, Guard]]:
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
        return {
            place: {table: Guard(set(range(designs[place].size)), each.fits[table].rare) for table in tables}
            for place, each in fitted.items()
        }
    amounts = {key for place in fitted for key in _amounts(rows, asked[place], fitted[place])}
    commonest = {column.key: _commonest(side, column) for side, column in _columns(rows) if column.key in amounts}
    sets += commonest.values()
    kernel = partial(partials, partial(overlaps.count_in_common, sets))
    summaries = merged([run_kernel(_distinct(rows.of(each), designs, sets), kernel, PARTIAL_SCHEMA) for each in tables])
    known, found = sum(len(each.levels) for each in published), {place: dict[TableId, Guard]() for place in fitted}
    for table, summary in zip(tables, summaries, strict=True):
        own = [_asked(rows, asked[place], each, table) for place, each in fitted.items()]
        in_common, start = summary[overlaps.IN_COMMON], known
        usual = dict(zip(commonest, range(-len(commonest), 0), strict=True))
        for place, each, guard in zip(fitted, own, overlaps.guards(in_common, known, own, least), strict=True):
            places = {key: usual[key] for key in _amounts(rows, asked[place], fitted[place])}
            guard.alike = set(_alike(each, start, places, in_common, least))
            guard.near |= each.shown if _has_rare_amounts(rows, each, least) else set()
            found[place][table], start = guard, start + 2 * len(each.parameters)
    return found


def _columns(rows: Rows) -> list[tuple[Side, Column]]:
    return [(side, column) for side in rows.sides for column in side.profile.columns]


def _amounts(rows: Rows, analysis: Analysis, analysed: Analysed) -> set[str]:
    """The keys of its numeric predictors, and of its outcome if that is an amount from a single column."""
    fitted, outcome = analysed.fits[REAL], _outcome_columns(rows, analysis)
    is_amount = fitted.fit.sums and fitted.fit.sums.amounts and len(outcome) == 1
    return {*(column_key(each.name) for each in fitted.design.numbers), *(outcome if is_amount else ())}


def _commonest(side: Side, column: Column) -> Sets:
    """The rows in a column's largest cell."""
    cells = np.arange(column.cells.size)
    largest = column.real_rows[: column.cells.missing].argmax()
    return Sets((1,), side.bars(column, (cells == largest).astype(np.int64)))


def _alike(asked: Asked, start: int, usual: dict[str, int], in_common: Floats, least: int) -> Iterator[int]:
    """`usual` has the place of each amount's commonest cell. A predictor is judged over all the analysis's rows."""
    for key, other in usual.items():
        parameters = asked.parameters if key in asked.outcome_columns else [0]
        for place, parameter in enumerate(parameters, start):
            yield from [parameter] if overlaps.is_nearly_within(in_common, place, other, least) else ()


def _has_rare_amounts(rows: Rows, asked: Asked, least: int) -> bool:
    """Whether its sum, less what the distribution shows, would leave that of a few people with a rare value."""
    columns = (column for _, column in _columns(rows) if column.key in asked.outcome_columns)
    rare = (Blur(least).small_cells(column)[column.cells.inside].sum() for column in columns)
    return not asked.is_yes_or_no and any(is_small(cells, least) for cells in rare)


def _published(rows: Rows, analyses: list[Analysis]) -> Iterator[Sets]:
    named = {key for each in analyses for key in _keys(each.outcome, each.where or "", *each.columns)}
    for side, column in _columns(rows):
        shown = bars(column, side.profile.min_rows) if column.key in named else None
        if shown and len(shown.labels) <= _MOST_BARS:
            levels = tuple(sorted(set(range(len(shown.labels))) - shown.hidden))
            yield Sets(levels, side.bars(column, shown.bar_of_cell))


def _keys(*texts: str) -> set[str]:
    """Each is SQL or a column's name."""
    return {key for text in texts for key in (column_key(text), *mentioned(text))}


def _outcome_columns(rows: Rows, analysis: Analysis) -> frozenset[str]:
    return frozenset(_keys(analysis.outcome) & {column.key for _, column in _columns(rows)})


def _asked(rows: Rows, analysis: Analysis, analysed: Analysed, table: TableId) -> Asked:
    fitted, columns = analysed.fits[table], _outcome_columns(rows, analysis)
    is_yes_or_no = bool(fitted.fit.sums and not fitted.fit.sums.amounts)
    return Asked(fitted.design, columns, is_yes_or_no, analysed.parameters_shown, frozenset(fitted.rare))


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
