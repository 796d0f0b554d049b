"""Take the inputs' digests beside the scans, and complete each input's record with them."""

from collections.abc import Callable, Hashable, Iterable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from threading import Event

from synth_eval_spark.engine.table import Table
from synth_eval_spark.inputs.storage import Storage
from synth_eval_spark.model.digests import Digests
from synth_eval_spark.model.record import Input
from synth_eval_spark.model.roles import TableId
from synth_eval_spark.threads import in_background


class Digesting:
    def __init__(self, until: ExitStack, taken: dict[Hashable, Digests] | None = None) -> None:
        """`taken` has those of earlier runs, by a storage's state, and gets this run's."""
        self._taken = {} if taken is None else taken
        self._stop, self._waiting = Event(), dict[tuple[str | None, TableId], Callable[[], Digests]]()
        until.callback(self._stop.set)  # A run that fails should not wait for a large table's.

    def start(self, tables: Iterable[Table]) -> None:
        for table in tables:
            if table.storage:
                self._waiting[_key(table)] = in_background(partial(self._digests, table.storage))

    def _digests(self, storage: Storage) -> Digests:
        digests = self._taken.get(storage.state) or storage.digests(self._stop)
        if digests.sha256:
            self._taken[storage.state] = digests
        return digests

    def inputs(self, tables: Iterable[Table]) -> list[Input]:
        """It waits for those that are not ready."""
        inputs = (replace(table.input, digests=self._waiting[_key(table)]()) for table in tables)
        return [replace(each, seal=each.expected_seal()) for each in inputs]


def _key(table: Table) -> tuple[str | None, TableId]:
    return table.link, table.id
