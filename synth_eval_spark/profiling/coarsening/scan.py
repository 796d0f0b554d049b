"""Coarsen each table, once the candidates are seen to be no finer than the user says.

Coarsening a candidate that held real incomes inside its bands would hide them from every check. So a candidate must
have one value in each class, and that value must say nothing but the class.
"""

import math
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from synth_eval_spark.config.settings import Generalise, Settings
from synth_eval_spark.engine.keeping import keep
from synth_eval_spark.engine.memory import answered, made_once, question, with_frame
from synth_eval_spark.engine.run_tables import Tables
from synth_eval_spark.engine.running import numbered, run_kernel
from synth_eval_spark.engine.table import Table
from synth_eval_spark.errors import InputError
from synth_eval_spark.profiling.coarsening.kernel import SURVEY_SCHEMA, UNFIT, Coarsener, Extent, coarsen, survey
from synth_eval_spark.profiling.scan import scan_profile
from synth_eval_spark.values.parsing import column_key

# A band's mean or median may stand for it, but could be a person's own value. So only as many are let through as no
# check could have found, and only if enough rows share each.
_MOST_ODD_VALUES = 12
_FEWEST_ROWS_OF_AN_ODD_VALUE = 10

Coarseners = dict[str, Coarsener]  # By column key.


@dataclass(frozen=True)
class _Seen:
    """One column of one table."""

    fitting: int = 0  # Rows to which the rule applies.
    unfit: int = 0
    is_finer: bool = False
    straddles: bool = False
    label: str | None = None  # One that straddles, if enough rows have it for it to be shown.
    extent: Extent = field(default_factory=Extent)


def coarsened(tables: Tables, settings: Settings, warn: Callable[[str], None], kept: ExitStack | None) -> Tables:
    rules = {column_key(name): rule for name, rule in settings.coarsened.items()}
    if not rules:
        return tables
    read = _with_conventions(tables, rules, settings)
    plans = {table: _coarseners(table, rules) for table in read.opened}
    of_real = _surveyed({read.real: plans[read.real]}, settings.min_cell)
    for table, own in plans.items():
        is_coarse = table.id.role in ("synthetic", "released")
        own |= {key: replace(own[key], extent=of_real[read.real, key].extent, is_coarse=is_coarse) for key in own}
    others = {table: own for table, own in plans.items() if own and table is not read.real}
    for (table, key), seen in (of_real | _surveyed(others, settings.min_cell)).items():
        _check(table, key, rules[key], seen, warn)
        plans[table][key] = replace(plans[table][key], is_coarse=plans[table][key].is_coarse and not seen.is_finer)
    said = "; ".join(f"{tables.real.fields[key].name!r} {rule}" for key, rule in rules.items())
    warn(f"Every table was coarsened before it was compared: {said}.")
    return Tables.of(_coarsened(tables[table.id], table, own, kept) for table, own in plans.items())


def _with_conventions(tables: Tables, rules: dict[str, Generalise], settings: Settings) -> Tables:
    """Profiling settles how each table writes its numbers and dates."""
    codes = {key: "categorical" for key, rule in rules.items() if rule.prefix or rule.mapping}
    unused = {"rules": {}, "analyses": {}, "generalise": {}, "by": None, "where": None, "kinds": codes}
    return scan_profile(tables, list(rules), settings.model_copy(update=unused), warn=lambda _: None)[0]


def _coarseners(table: Table, rules: dict[str, Generalise]) -> Coarseners:
    found = {}
    for key, rule in rules.items():
        if table.has(key):
            stored = table.fields[key]
            own = replace(stored.conventions, only=None, respelled=(), words=())
            if rule.band or rule.bands:
                own = replace(own, keep_zeros=False, dotted_codes=False)
            found[key] = Coarsener(rule.kernel(), own, str(stored.type))
    return found


def _surveyed(plans: dict[Table, Coarseners], min_cell: int) -> dict[tuple[Table, str], _Seen]:
    asked = {table: question(table, list(own), "survey", own, min_cell) for table, own in plans.items()}
    found = answered(asked, lambda tables: _survey({table: plans[table] for table in tables}, min_cell))
    return {(table, key): seen for table, own in found.items() for key, seen in own.items()}


def _survey(plans: dict[Table, Coarseners], min_cell: int) -> dict[Table, dict[str, _Seen]]:
    frames = []
    for table, own in plans.items():
        stored = table.frame.selectExpr(*(f"{table.fields[key].sql} as {table.fields[key].slot}" for key in own))
        frames.append(run_kernel(stored, partial(survey, dict(enumerate(own.values()))), SURVEY_SCHEMA))
    by_class = _grouped(
        numbered(frames, "source"),
        ("source", "place", "class"),
        rows="sum(`rows`)",
        mixed="min(value) != max(value)",
        odd="sum(if(odd, `rows`, 0))",
        label="max(straddling)",
        is_common=f"min(if(straddling is null, null, `rows`)) >= {min_cell}",
        least="min(number)",
        most="max(number)",
        fractions="bool_or(number % 1 != 0)",
    )
    fits = f"class != {UNFIT}"
    by_column = _grouped(
        by_class,
        ("source", "place"),
        fitting=f"sum(if({fits}, `rows`, 0))",
        unfit=f"sum(if({fits}, 0, `rows`))",
        is_finer=f"bool_or({fits} and (mixed or odd between 1 and {_FEWEST_ROWS_OF_AN_ODD_VALUE - 1})) "
        f"or sum(if({fits} and odd > 0, 1, 0)) > {_MOST_ODD_VALUES}",
        straddles="count(label) > 0",
        shown="max(if(is_common, label, null))",
        lowest="min(least)",
        highest="max(most)",
        has_fractions="bool_or(fractions)",
    )
    tables, seen = list(plans), {table: dict.fromkeys(own, _Seen()) for table, own in plans.items()}
    for row in by_column.collect():
        table = tables[row.source]
        ends = (math.nan if end is None else end for end in (row.lowest, row.highest))
        extent = Extent(next(ends), next(ends), not row.has_fractions)
        found = _Seen(row.fitting, row.unfit, bool(row.is_finer), row.straddles, row.shown, extent)
        seen[table][list(plans[table])[row.place]] = found
    return seen


def _grouped(frame: DataFrame, by: tuple[str, ...], **figures: str) -> DataFrame:
    return frame.groupBy(*by).agg(*(F.expr(sql).alias(name) for name, sql in figures.items()))


def _check(table: Table, key: str, rule: Generalise, seen: _Seen, warn: Callable[[str], None]) -> None:
    said = f"`coarsened` takes {table.fields[key].name!r} {rule}, but {table}"
    if seen.unfit > seen.fitting:
        holds = "dates" if rule.date else "numbers or bands such as 20-24"
        raise InputError(f"{said} does not hold {holds} there. Choose another rule, or list a marker in `missing`.")
    if seen.straddles:
        label = f"the label {seen.label!r}, which" if seen.label else "a label that"
        fix = "Give `date: year`." if rule.date else "Give the bands that it has, as in {bands: [18, 25, 65]}."
        raise InputError(f"{said} has {label} straddles several {'months' if rule.date else 'bands'}. {fix}")
    if seen.is_finer and table.id.role == "synthetic":
        usual = "first day" if rule.date else "lower end or label" if rule.band or rule.bands else "name"
        raise InputError(
            f"{said} holds finer values, which could be real people's and would go unchecked. "
            f"Write each as its class's {usual}, or take the column out of `coarsened`."
        )
    if seen.is_finer and table.id.role == "released":
        warn(f"{said} holds finer values. What those give away is not measured.")


def _coarsened(table: Table, read: Table, coarseners: Coarseners, kept: ExitStack | None) -> Table:
    """The table as it was opened, with other values in these columns."""
    if not coarseners:
        return table
    sent = [each for each in (table.fields | {key: read.fields[key] for key in coarseners}).values() if each.type]
    fields = table.fields | {key: replace(table.fields[key], type=each.written) for key, each in coarseners.items()}
    schema = ", ".join(f"{each.slot} {each.type}" for each in fields.values() if each.type)
    kernel = partial(coarsen, {fields[key].slot: each for key, each in coarseners.items()})
    frame = run_kernel(table.frame.selectExpr(*(f"{each.sql} as {each.slot}" for each in sent)), kernel, schema)
    # Columns that can't be evaluated are never read, but keep their places.
    slots = {each.slot for each in sent}
    frame = frame.selectExpr(*(slot if slot in slots else f"0 as {slot}" for slot in table.frame.columns))
    if kept is None:
        return replace(table, frame=frame, fields=fields)
    asked = question(table, [], [each.sql for each in sent], kernel, schema)
    made = made_once("coarsened", asked, partial(keep, frame, in_order=True), kept)
    return replace(with_frame(table, *made), fields=fields)
