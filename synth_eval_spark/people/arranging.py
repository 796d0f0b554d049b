"""The one shuffle by person: each role's tables become one frame, with a person's rows together and in order."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame

from synth_eval_spark.arrays import Ints
from synth_eval_spark.engine.memory import (
    Memory,
    Question,
    answered,
    asked_of,
    made_once,
    memory_after,
    question,
    recalled_of_all,
    with_frame,
)
from synth_eval_spark.engine.partials import PARTIAL_SCHEMA, partials
from synth_eval_spark.engine.run_tables import Tables
from synth_eval_spark.engine.running import run_kernel, stacked
from synth_eval_spark.engine.shuffle.grouping import kept_in_groups
from synth_eval_spark.engine.shuffle.merging import merged
from synth_eval_spark.engine.shuffle.spreading import LEAST_CELLS, task_count
from synth_eval_spark.engine.table import Field, Table
from synth_eval_spark.engine.transport import hand_over
from synth_eval_spark.model.roles import HOLDOUT, REAL, TableId
from synth_eval_spark.model.summary import Finish, Partial, Summary
from synth_eval_spark.people import derived
from synth_eval_spark.people.census import IN_CELLS, TALLY, Census, count_people
from synth_eval_spark.people.derived import Derived
from synth_eval_spark.people.layout import Layout, Source
from synth_eval_spark.people.rows import MAIN, SORTED_BY, Labeller, arranged_schema
from synth_eval_spark.values.cells import NumberCells
from synth_eval_spark.values.decoding import Decode
from synth_eval_spark.values.histogram import HISTOGRAM, NUMBER_PROFILE, number_profile
from synth_eval_spark.values.parsing import column_key
from synth_eval_spark.values.person_ids import PERSON

PeopleKernel = Callable[[Iterable[pa.RecordBatch]], Iterable[Partial]]
_CELLS_PER_PARTITION = 8_000_000


@dataclass(frozen=True)
class Arranged:
    layout: Layout
    tables: list[Tables]  # As given, by part.
    frames: dict[TableId, DataFrame]
    census: dict[TableId, Census]
    of_real: Summary
    memories: dict[TableId, Memory | None]  # Of the frames.

    def given(self, part: int, table: TableId) -> Table | None:
        """An earlier release may lack a linked table."""
        return _find(self.tables[part], table)

    def can_make(self, table: TableId, column: Derived) -> bool:
        held = (self.given(part, table) for part in range(len(self.tables)))
        return {key for each in filter(None, held) for key in each.fields if each.has(key)}.issuperset(column.needs)

    def people_in_cells(self, part: int, place: int) -> Ints:
        return self.of_real[IN_CELLS.at(part).at(place)]

    def gap_cells(self, part: int) -> NumberCells:
        return NumberCells(self.of_real[NUMBER_PROFILE.at(part)].edges)

    def rows(self, part: int, table: TableId, columns: list[Derived]) -> Table | None:
        """One table's rows with those of these columns that it can have, and with PERSON. Only kernels can read it."""
        if (given := self.given(part, table)) is None:
            return None
        usable = {column_key(each.name): each for each in columns if self.can_make(table, each)}
        makers = {key: each.make for key, each in usable.items()} | {
            PERSON: partial(derived.of_owner, part, derived.ids)
        }
        fields = {key: Field(each.name, "", "double" if each.numeric else "bigint") for key, each in usable.items()}

        def derive(keys: Sequence[str]) -> Decode:
            return partial(derived.row_batches, len(self.tables), [makers[key] for key in keys])

        frame = self.frames[table].where(f"part in ({MAIN}, {part})")
        memory = memory_after(self.asked(table, part, makers))
        return replace(with_frame(given, frame, memory), fields=fields, derive=derive)

    def asked(self, table: TableId, *how: object) -> Question | None:
        return asked_of(self.memories[table], *how)

    def summarised(self, kernel: PeopleKernel, tables: list[TableId]) -> dict[TableId, Summary]:
        return _summarised(self.frames, self.memories, dict.fromkeys(tables, kernel))

    def in_the_pool(self, ids: Ints) -> list[int]:
        """Those of a few people's ids that someone in real or the holdout has too."""
        pool = stacked(self.frames[table].select("person") for table in (REAL, HOLDOUT) if table in self.frames)
        asked = pool.sparkSession.createDataFrame([(each,) for each in ids.tolist()], "person long")
        return [row.person for row in pool.join(asked.hint("broadcast"), "person", "left_semi").distinct().collect()]

    def shared_people(self) -> int:
        """Those whose key is in both real and the holdout, in any of their tables."""
        if HOLDOUT not in self.frames:
            return 0
        real, holdout = (self.frames[table].where("has_key").select("person") for table in (REAL, HOLDOUT))
        shared = holdout.distinct().join(real.distinct().hint("merge"), "person")
        return recalled_of_all([self.memories[REAL], self.memories[HOLDOUT]], "shared people", shared.count)


def stored_name(part: int, place: int) -> str:
    return f"stored{part}_{place}"


def arrange(sources: list[Source], tables: list[Tables], stored: set[str], bins: int, kept: ExitStack) -> Arranged:
    """`stored` are the keys of the columns that are also needed as they were written."""
    made = {
        main.id: _by_person(sources, [_find(each, main.id) for each in tables], stored, kept)
        for main in tables[MAIN].of_people
    }
    frames, memories = {table: own[0] for table, own in made.items()}, {table: own[1] for table, own in made.items()}
    counters = {table: partial(count_people, [source.columns for source in sources], table == REAL) for table in made}
    finish = Finish(HISTOGRAM, NUMBER_PROFILE, partial(number_profile, bins, frozenset()))
    summaries = _summarised(frames, memories, counters, finish)
    for part, each in enumerate(tables):
        for table in each.of_people:
            tally = summaries[table.id].get(TALLY.at(part))
            table.expect_rows(tally.rows if tally else 0)
    census = {table: Census.of(summary) for table, summary in summaries.items()}
    return Arranged(Layout(sources, census[REAL].tallies[MAIN]), tables, frames, census, summaries[REAL], memories)


def _summarised(
    frames: Mapping[TableId, DataFrame],
    memories: Mapping[TableId, Memory | None],
    kernels: Mapping[TableId, PeopleKernel],
    finish: Finish[Any, Any] | None = None,
) -> dict[TableId, Summary]:
    def scan(tables: list[TableId]) -> dict[TableId, Summary]:
        sums = [run_kernel(frames[table], partial(partials, kernels[table]), PARTIAL_SCHEMA) for table in tables]
        return dict(zip(tables, merged(sums, finish), strict=True))

    return answered({table: asked_of(memories[table], kernel, finish) for table, kernel in kernels.items()}, scan)


def _find(tables: Tables, wanted: TableId) -> Table | None:
    return next((each for each in tables.of_people if each.id == wanted), None)


def _by_person(
    sources: list[Source], tables: list[Table | None], stored: set[str], kept: ExitStack
) -> tuple[DataFrame, Memory | None]:
    width = max(len(source.columns) for source in sources)
    parts = [_labelled(part, sources[part], table, width, stored) for part, table in enumerate(tables) if table]
    rows = reduce(lambda a, b: a.unionByName(b, allowMissingColumns=True), (frame for frame, _ in parts))
    cells = sum(table.rows for table in tables if table) * len(rows.columns)
    tasks = task_count(rows.sparkSession, cells, LEAST_CELLS, _CELLS_PER_PARTITION)
    asked = parts[MAIN][1] if len(tables) == 1 else None  # A memory vouches for one table, and a mend links none.
    return made_once("by person", asked, partial(kept_in_groups, rows, tasks, SORTED_BY), kept)


def _labelled(
    part: int, source: Source, table: Table, width: int, stored: set[str]
) -> tuple[DataFrame, Question | None]:
    held = {place: column.key for place, column in enumerate(source.columns) if table.has(column.key)}
    carried = {stored_name(part, place): table.fields[key] for place, key in held.items() if key in stored}
    keys = [column_key(source.order or source.person), column_key(source.person), *held.values()]
    frame, decoder = hand_over(table, keys, carried=[f"{field.sql} as {name}" for name, field in carried.items()])
    labeller = Labeller(part, tuple(source.columns), tuple(held), bool(source.order), width, tuple(carried))
    schema = ", ".join([arranged_schema(width), *(f"{name} {field.type}" for name, field in carried.items())])
    return run_kernel(frame, partial(labeller, decoder), schema), question(table, keys, labeller)
