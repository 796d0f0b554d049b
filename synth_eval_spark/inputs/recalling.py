"""Know real and the holdout again when a later run of a mend opens them, so that their side is worked out once."""

from collections.abc import Hashable
from contextlib import ExitStack
from dataclasses import dataclass, field, replace

from synth_eval_spark.engine.memory import Memory
from synth_eval_spark.engine.table import Table
from synth_eval_spark.model.digests import Digests
from synth_eval_spark.model.roles import HOLDOUT, REAL


@dataclass
class EarlierRuns:
    until: ExitStack
    digests: dict[Hashable, Digests] = field(default_factory=dict)  # By a storage's state.
    _memories: dict[Hashable, Memory] = field(default_factory=dict)

    def recognised(self, table: Table) -> Table:
        """For a table that was just opened. Only one whose files or version vouch for its rows gets a memory."""
        if table.id not in (REAL, HOLDOUT) or table.may_change_unseen or not (table.storage and table.storage.state):
            return table
        how_read = repr((table.input.version, table.rows, table.reader, table.separator, table.fields))
        memory = self._memories.setdefault((table.id, table.link, table.storage.state, how_read), Memory(self.until))
        return replace(table, remembered=(table.frame, memory))
