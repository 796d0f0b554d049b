"""Fit each analysis on every row of every table.

The rows are read and packed once. A table whose records are few is fitted in one task. A larger one starts from the fit
to a part of it, and takes a few passes in Spark.
"""

import pickle
from dataclasses import replace
from functools import partial

from pyspark.sql import DataFrame

from synth_eval_spark.engine.failures import as_input_error
from synth_eval_spark.engine.keeping import Lifetime, keep
from synth_eval_spark.engine.partials import PARTIAL_SCHEMA, partials
from synth_eval_spark.engine.running import numbered, run_kernel
from synth_eval_spark.engine.shuffle.grouping import in_groups
from synth_eval_spark.engine.shuffle.merging import merged
from synth_eval_spark.families.base import Prepared
from synth_eval_spark.families.utility.analyses import kernel
from synth_eval_spark.families.utility.analyses.comparing import Analysed
from synth_eval_spark.families.utility.analyses.design import Design
from synth_eval_spark.families.utility.analyses.estimates import Fitted
from synth_eval_spark.families.utility.analyses.newton import Fit, Newton
from synth_eval_spark.families.utility.analyses.overlap_scan import scan_overlaps
from synth_eval_spark.families.utility.analyses.rows import Rows
from synth_eval_spark.model.roles import REAL, TableId

_BYTES_IN_ONE_TASK = 2**23


def check_analyses(run: Prepared) -> None:
    if run.settings.analyses:
        Rows(run).of(REAL)


def scan_analyses(run: Prepared) -> list[Analysed]:
    if not run.settings.analyses:
        return []
    rows = Rows(run)
    designs = {place: each for place, each in rows.designs.items() if isinstance(each, Design)}
    with as_input_error("An analysis failed on the data", "Use try_cast and try_divide where a value may not suit."):
        fits = _fit(run, rows, designs) if designs else {}
    least = run.profile.unit.fewest

    def analysed(place: int, name: str) -> Analysed:
        if isinstance(design := rows.designs[place], str):
            run.warn(f"Analysis {name!r} was not fitted. {design}")
            return Analysed(name, problem=design)
        own = {
            table: Fitted(design, fit, least, "real" if table == REAL else "the candidate")
            for table, fit in fits[place].items()
        }
        return Analysed(name, own, shares_its_outcome=rows.shares_its_outcome(name))

    found = dict(enumerate(analysed(*each) for each in enumerate(run.settings.analyses)))
    if (fitted := {place: each for place, each in found.items() if each.parameters_shown}) and least > 1:
        for place, guards in scan_overlaps(rows, fitted, run.profile.min_rows).items():
            found[place] = replace(found[place], guards=guards)
    return list(found.values())


def _fit(run: Prepared, rows: Rows, designs: dict[int, Design]) -> dict[int, dict[TableId, Fit]]:
    widest = max(design.record.itemsize for design in designs.values())
    # One value in so many is fitted first.
    steps = {table.id: 1 + table.rows * widest // _BYTES_IN_ONE_TASK for table in run.tables.all}
    with Lifetime(run.scratch) as kept:
        packed = {table: rows.packed(table, designs, step > 1) for table, step in steps.items()}
        in_order = any(design.is_clustered for design in designs.values())  # A person can span two values.
        large = {table: keep(frame, kept, in_order) for table, frame in packed.items() if steps[table] > 1}
        fits = _in_one_task(
            {table: frame.where(f"number % {steps[table]} = 0") for table, frame in (packed | large).items()}, designs
        )
        for place, design in designs.items():
            own = {table: frame.where(f"analysis = {place}") for table, frame in large.items()}
            fits[place] |= _in_passes(own, design, fits[place])
    return fits


def _in_one_task(packed: dict[TableId, DataFrame], designs: dict[int, Design]) -> dict[int, dict[TableId, Fit]]:
    fits = {place: dict.fromkeys(packed, Fit(Newton(design).parameters, None)) for place, design in designs.items()}
    records = numbered(packed.values(), "source").selectExpr("*", f"analysis * {len(packed)} + source as task")
    tasks = in_groups(records, len(designs) * len(packed), ["task"])
    for row in run_kernel(tasks, partial(kernel.fit_each, designs), kernel.FIT_SCHEMA).collect():
        fits[row.analysis][list(packed)[row.source]] = pickle.loads(row.fit)
    return fits


def _in_passes(packed: dict[TableId, DataFrame], design: Design, starts: dict[TableId, Fit]) -> dict[TableId, Fit]:
    fits: dict[TableId, Fit] = {}
    going = {
        table: Newton(design, starts[table].parameters if starts[table].has_converged else None) for table in packed
    }
    while going:
        kernels = {
            table: partial(partials, partial(kernel.add_up, design, each.parameters)) for table, each in going.items()
        }
        summaries = merged([run_kernel(packed[table], own, PARTIAL_SCHEMA) for table, own in kernels.items()])
        for table, summary in zip(kernels, summaries, strict=True):
            if fit := going[table].advance(summary.get(kernel.SUMS)):
                fits[table] = fit
                del going[table]
    return fits
