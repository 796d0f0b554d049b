"""Count the histories of real, the holdout and the candidates, in one job."""

from functools import partial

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
    summaries = people.summarised(partial(count_shapes, len(sources), shapes), tables)
    return Found(people.layout, people.census, summaries)
