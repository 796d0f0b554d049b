"""The first read of a run's tables: how each spells its text, and what makes the later scans of a large one cheap.

That is a snapshot. The spellings of a column that has few are guessed from its first rows, and counted while the
snapshot is taken. The column is read again only if those counts leave rows over.
"""

from collections.abc import Container, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
from pyspark.sql import functions as F

from synth_eval_spark.arrays import Ints
from synth_eval_spark.engine.memory import Memory
from synth_eval_spark.engine.run_tables import Tables
from synth_eval_spark.engine.shuffle.spreading import tasks_to_spread
from synth_eval_spark.engine.snapshot.taking import HashRows, count_hashes, take_snapshot
from synth_eval_spark.engine.table import Snapshot, Table
from synth_eval_spark.profiling.ranges import with_ranges
from synth_eval_spark.profiling.text_scan import (
    TextProfiles,
    first_conventions,
    scan_texts,
    text_keys,
    vocabulary_counts,
)
from synth_eval_spark.threads import concurrently, in_background
from synth_eval_spark.values.decoding import Vocabulary
from synth_eval_spark.values.text_profile import MOST_SPELLING_BYTES, TextProfile, text_profile

Item = TypeVar("Item")

LEAST_ROWS = 500_000  # On fewer, the extra jobs cost more than they save.
FIRST_ROWS = 10_000
_MOST_GUESSED = 256  # With more spellings in its first rows, a column probably has others further down.
_LONGEST_KEPT = 100  # The mean length of a column's spellings. Longer ones are notes, which most scans leave alone.


class PendingSnapshot(NamedTuple):
    """A table whose snapshot is still to be filled."""

    snapshot: Snapshot
    keys: list[str]  # In the order of their places.
    guesses: dict[str, Vocabulary]
    tasks: int | None  # Among which its rows are spread, if they would leave cores idle as they are stored.


def read_first(
    tables: Tables, keys: Sequence[str], missing: tuple[str, ...], kept: ExitStack | None
) -> tuple[Tables, TextProfiles]:
    """Without `kept`, no snapshot is taken."""
    begun = _begin_all(tables.all, keys, kept) if kept else {}
    ranging = in_background(lambda: concurrently(partial(with_ranges, keys=keys), _without(tables.opened, begun)))
    found = _text_profiles(tables, keys, missing, begun)
    ready = {table.id: table for table in ranging()}
    for table, own in begun.items():
        assert kept
        ready[table.id] = replace(table, snapshot=_readable(table, own, found[table.id], kept))
    return Tables.of(ready[table.id] for table in tables.opened), found


def _text_profiles(
    tables: Tables, keys: Sequence[str], missing: tuple[str, ...], begun: dict[Table, PendingSnapshot]
) -> TextProfiles:
    """A column whose spellings were not guessed, or were guessed wrongly, is surveyed in full."""
    confirming = in_background(partial(_confirm_all, begun, missing))
    guessed = {table: own.guesses for table, own in begun.items()}
    unguessed = {table: _without(text_keys(table, keys), guessed.get(table, ())) for table in tables.opened}
    surveyed, confirmed = scan_texts(unguessed, missing), confirming()
    again = scan_texts({table: _without(guessed[table], confirmed[table.id]) for table in begun}, missing)
    return {table: own | confirmed.get(table, {}) | again.get(table, {}) for table, own in surveyed.items()}


def _without(items: Iterable[Item], others: Container[Item]) -> list[Item]:
    return [item for item in items if item not in others]


def _begin_all(tables: list[Table], keys: Sequence[str], kept: ExitStack) -> dict[Table, PendingSnapshot]:
    begun = concurrently(lambda table: _begin(table, [key for key in keys if table.has(key)], kept), tables)
    return {table: own for table, own in zip(tables, begun, strict=True) if own}


def _begin(table: Table, keys: list[str], kept: ExitStack) -> PendingSnapshot | None:
    tasks = tasks_to_spread(table.frame, table.rows, len(keys))
    if table.rows < LEAST_ROWS and not tasks:
        return None
    # Other rows may come first another time, and other guesses would need another snapshot.
    texts, memory = text_keys(table, keys), table.memory or Memory(kept)
    guesses, notes = memory.once(("first rows", *texts), partial(_look_at_first_rows, table, texts))
    keys = _without(keys, notes)
    snapshot = _take(table, keys, {key: own.hashes for key, own in guesses.items()}, tasks, kept) if keys else None
    return PendingSnapshot(snapshot, keys, guesses, tasks) if snapshot else None


def _take(
    table: Table, keys: list[str], hashed: dict[str, Ints], tasks: int | None, kept: ExitStack
) -> Snapshot | None:
    # By their contents, since Spark would sort the rows before it dealt them out in turn.
    spread = table.frame.repartition(tasks, *(table.fields[key].slot for key in keys)) if tasks else table.frame
    memory = table.memory or Memory(kept)
    held = "snapshot", *((table.fields[key].sql, frozenset(hashed.get(key, ()))) for key in keys)
    snapshot = memory.once(held, lambda: take_snapshot(replace(table, frame=spread), keys, hashed, memory.until))
    return replace(snapshot, source=table.frame) if snapshot else None


def _look_at_first_rows(table: Table, keys: list[str]) -> tuple[dict[str, Vocabulary], list[str]]:
    """The spellings of the columns that seem to have few, and the columns that seem to hold notes."""
    if not keys:
        return {}, []
    is_long = f"coalesce(avg(octet_length(text)), 0) > {_LONGEST_KEPT}"
    is_few = f"count(*) <= {_MOST_GUESSED} and coalesce(sum(octet_length(text)), 0) <= {MOST_SPELLING_BYTES}"
    columns = vocabulary_counts(table, keys, FIRST_ROWS).groupBy("position")
    # As bytes: collecting text would mend invalid UTF-8, and a value would no longer match itself in another table.
    few = F.expr(f"if({is_few}, collect_list(struct(hash, cast(text as binary), `rows`)), null)")
    guesses, notes = {}, []
    for position, seems_long, vocabulary in columns.agg(F.expr(is_long), few).collect():
        if vocabulary:
            hashes, texts, rows = zip(*vocabulary, strict=True)
            spelled = pa.array(texts, pa.binary()).view(pa.string())
            guesses[keys[position]] = Vocabulary(np.array(hashes), spelled, np.array(rows))
        elif seems_long:
            notes.append(keys[position])
    return guesses, notes


def _confirm_all(begun: dict[Table, PendingSnapshot], missing: tuple[str, ...]) -> TextProfiles:
    """The profiles of the columns whose guessed spellings prove to be all that they have."""
    counts = count_hashes([own.snapshot for own in begun.values()]) if begun else []
    confirmed: TextProfiles = {table.id: {} for table in begun}
    for (table, own), rows in zip(begun.items(), counts, strict=True):
        for key, guess in own.guesses.items():
            if vocabulary := _confirmed(table, guess, rows[own.keys.index(key)]):
                confirmed[table.id][key] = text_profile(vocabulary, first_conventions(table, missing))
    return confirmed


def _confirmed(table: Table, guess: Vocabulary, rows: HashRows) -> Vocabulary | None:
    table.expect_rows(sum(rows.values()))
    counts = np.array([rows[each] for each in guess.hashes.tolist()])
    return replace(guess, rows=counts) if counts.all() and not rows[None] else None


def _readable(table: Table, begun: PendingSnapshot, found: dict[str, TextProfile], kept: ExitStack) -> Snapshot | None:
    """Hashes can't be read back without their spellings. If a column has too many after all, its text is kept."""
    few = {key: guess.hashes for key, guess in begun.guesses.items() if found[key].vocabulary}
    return begun.snapshot if len(few) == len(begun.guesses) else _take(table, begun.keys, few, begun.tasks, kept)
