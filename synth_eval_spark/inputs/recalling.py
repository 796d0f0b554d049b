"""Open real and the other tables that a mend does not change only once, so that their side is worked out once."""

import os
from collections.abc import Callable, Hashable
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

from synth_eval_spark.engine.memory import Memory, with_frame
from synth_eval_spark.engine.table import Table
from synth_eval_spark.model.digests import Digests


@dataclass
class EarlierRuns:
    until: ExitStack
    digests: dict[Hashable, Digests] = field(default_factory=dict)  # By a storage's state.
    _tables: dict[Hashable, tuple[Any, Table]] = field(default_factory=dict)  # With the source, so that its id lasts.

    def opened(self, source: Any, how: Hashable, open_until: Callable[[ExitStack], Table]) -> Table:
        """`changes.unchanged` stops any run whose table is no longer as it was first opened."""
        key = os.fspath(source) if isinstance(source, str | os.PathLike) else id(source), how
        if key not in self._tables:
            table = open_until(self.until)
            self._tables[key] = source, with_frame(table, table.frame, Memory(self.until))
        return self._tables[key][1]

    def begin_run(self) -> None:
        """What the runs before have made may now be dropped for room, unless this one asks for it."""
        for _, table in self._tables.values():
            assert table.memory
            table.memory.shelf.in_use.clear()
