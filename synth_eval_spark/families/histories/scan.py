"""Count the histories of real, the holdout and the candidates, in one job."""

from functools import partial

from synth_eval_spark.engine.partials import PARTIAL_SCHEMA, partials
from synth_eval_spark.engine.running import run_kernel
from synth_eval_spark.engine.shuffle.merging import merged
from synth_eval_spark.families.histories.formulas import Found
from synth_eval_spark.families.histories.kernel import Shape, count_shapes
from synth_eval_spark.people.related import History
from synth_eval_spark.people.rows import MAIN


def scan_histories(histories: list[History]) -> Found:
    people = histories[0].people  # One frame for each role holds them all.
    sources, tables = people.layout.sources, [table.id for table in people.tables[MAIN].all]
    shapes = [
        Shape(
            part,
            tuple(each.cells for each in sources[part].columns),
            people.gap_cells(part) if sources[part].order else None,
        )
        for part in (each.part for each in histories)
    ]
    kernel = partial(partials, partial(count_shapes, len(sources), shapes))
    summaries = merged([run_kernel(people.frames[table], kernel, PARTIAL_SCHEMA) for table in tables])
    return Found(people.layout, people.census, dict(zip(tables, summaries, strict=True)))
