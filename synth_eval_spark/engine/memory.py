"""What one run has worked out of a table's rows, for later runs on the very same rows. A mend makes up to seven."""

import hashlib
import io
import pickle
from collections.abc import Callable, Hashable
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

from synth_eval_spark.model.summary import Summary

Found = TypeVar("Found")

_MOST_BYTES = 2**27  # Of one table's summaries.


@dataclass
class Memory:
    until: ExitStack  # It outlasts the runs.
    _found: dict[Hashable, Any] = field(default_factory=dict)
    _summaries: dict[bytes, bytes] = field(default_factory=dict)  # Pickled, so that no run can change another's.

    def once(self, question: Hashable, work: Callable[[], Found]) -> Found:
        if question not in self._found:
            self._found[question] = work()
        return cast(Found, self._found[question])

    def recall(self, scan: bytes) -> Summary | None:
        found: Summary | None = pickle.loads(self._summaries[scan]) if scan in self._summaries else None
        return found

    def remember(self, scan: bytes, summary: Summary) -> None:
        data = pickle.dumps(summary)
        if sum(map(len, list(self._summaries.values()))) + len(data) <= _MOST_BYTES:
            self._summaries[scan] = data


def scan_digest(*description: object) -> bytes:
    """A kernel reaches the rows as a pickle, and has nothing else to go on. So equal pickles give equal summaries."""
    pickler = pickle.Pickler(data := io.BytesIO())
    pickler.fast = True  # Or the bytes would depend on which equal objects happen to be one object.
    pickler.dump(description)
    return hashlib.blake2b(data.getbuffer()).digest()
