"""What one run has worked out of a table's rows, for later runs on the very same rows. A mend makes up to seven."""

import hashlib
import io
import pickle
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from threading import RLock
from typing import Any, NamedTuple, TypeVar, cast

from pyspark.sql import DataFrame

from synth_eval_spark.engine.keeping import Lifetime, scratch_of
from synth_eval_spark.engine.table import Table

Found = TypeVar("Found")
Name = TypeVar("Name", bound=Hashable)

_MOST_BYTES = 2**27  # Of one memory's answers.


@dataclass(eq=False)
class Memory:
    until: ExitStack  # It outlasts the runs.
    shelf: "_Shelf" = field(default_factory=lambda: _Shelf())  # Shared with the memories of what is made from its rows.
    answers: dict[bytes, bytes] = field(default_factory=dict)  # Pickled, so that no run can change another's.
    _found: dict[Hashable, Any] = field(default_factory=dict)

    def once(self, question: Hashable, work: Callable[[], Found]) -> Found:
        if question not in self._found:
            self._found[question] = work()
        return cast(Found, self._found[question])

    def remember(self, question: bytes, answer: object) -> None:
        data = pickle.dumps(answer)
        if sum(map(len, list(self.answers.values()))) + len(data) <= _MOST_BYTES:
            self.answers[question] = data

    def made(self, kind: Hashable, how: bytes, make: Callable[[ExitStack], Found]) -> tuple[Found, "Memory"]:
        """Something that grows with the rows, and a memory for it. `make` is told how long to keep it.

        It takes the place of any of its `kind` that this run has not asked for, or each try would need more disk.
        """
        label = _Label(kind, self, how)
        if (held := self.shelf.take(label)) is None:
            own = Memory(Lifetime(scratch_of(self.until)), self.shelf)
            self.until.callback(own.until.close)
            held = self.shelf.held[label] = make(own.until), own
            own.until.callback(self.shelf.held.pop, label, None)
        return held


class _Label(NamedTuple):
    kind: Hashable
    maker: Memory
    how: bytes


@dataclass
class _Shelf:
    held: dict[_Label, tuple[Any, Memory]] = field(default_factory=dict)
    in_use: set[_Label] = field(default_factory=set)  # By this run.
    _lock: RLock = field(default_factory=RLock)

    def take(self, label: _Label) -> tuple[Any, Memory] | None:
        """If it is not there, room is made for it."""
        with self._lock:
            self.in_use.add(label)
            if label in self.held:
                return self.held[label]
            for other, (_, own) in self.held.copy().items():
                if other.kind == label.kind and other not in self.in_use:
                    own.until.close()
            return None


class Question(NamedTuple):
    memory: Memory
    digest: bytes


def question(table: Table, keys: Sequence[str], *how: object) -> Question | None:
    """`how` must have all that decides the answer, beside these columns' values. None if the table has no memory."""
    read = [table.fields[key].reading for key in keys if not table.derive]  # Or else its memory is for those columns.
    return asked_of(table.memory, list(keys), read, *how)


def asked_of(memory: Memory | None, *how: object) -> Question | None:
    return Question(memory, _digest(how)) if memory else None


def answered(
    questions: Mapping[Name, Question | None], work: Callable[[list[Name]], Mapping[Name, Found]]
) -> dict[Name, Found]:
    """`work` gets the names that no earlier run has answered."""
    kept = {name: asked.memory.answers.get(asked.digest) for name, asked in questions.items() if asked}
    found = {name: pickle.loads(data) for name, data in kept.items() if data}
    if wanted := [name for name in questions if name not in found]:
        found |= work(wanted)
    for name in wanted:
        if asked := questions[name]:
            asked.memory.remember(asked.digest, found[name])
    return {name: found[name] for name in questions}


def recalled(asked: Question | None, work: Callable[[], Found]) -> Found:
    return answered({0: asked}, lambda _: {0: work()})[0]


def recalled_of_all(memories: Sequence[Memory | None], what: Hashable, work: Callable[[], Found]) -> Found:
    """For a figure of several tables together, such as real and the holdout."""
    first, *others = memories
    return first.once((what, *others), work) if first and all(others) else work()


def figures(table: Table, sql: Iterable[str]) -> tuple[Any, ...]:
    """Aggregates of all its rows. No user's SQL belongs here, since that may give another answer each time."""
    asked = list(sql)
    return recalled(question(table, [], asked), lambda: tuple(table.frame.selectExpr(*asked).collect()[0]))


def made_once(
    kind: Hashable, asked: Question | None, make: Callable[[ExitStack], Found], kept: ExitStack
) -> tuple[Found, Memory | None]:
    """As `Memory.made`. Without a question, it is made now and lasts until `kept` closes."""
    return asked.memory.made(kind, asked.digest, make) if asked else (make(kept), None)


def memory_after(asked: Question | None) -> Memory | None:
    """For the rows that a change gives, if they need no keeping. The question describes the change."""
    return asked and asked.memory.once(asked.digest, lambda: Memory(asked.memory.until, asked.memory.shelf))


def with_frame(table: Table, frame: DataFrame, memory: Memory | None) -> Table:
    return replace(table, frame=frame, remembered=(frame, memory) if memory else None)


def _digest(description: object) -> bytes:
    """A kernel reaches the rows as a pickle, and has nothing else to go on. So equal pickles give equal summaries."""
    pickler = pickle.Pickler(data := io.BytesIO())
    pickler.fast = True  # Or the bytes would depend on which equal objects happen to be one object.
    pickler.dump(description)
    return hashlib.blake2b(data.getbuffer()).digest()
