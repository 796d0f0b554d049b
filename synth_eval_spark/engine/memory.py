"""What one run has worked out of a table's rows, for later runs on the very same rows. A mend makes up to seven."""

import hashlib
import io
import pickle
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

Found = TypeVar("Found")
Name = TypeVar("Name", bound=Hashable)

_MOST_BYTES = 2**27  # Of one table's answers.


@dataclass
class Memory:
    until: ExitStack  # It outlasts the runs.
    _found: dict[Hashable, Any] = field(default_factory=dict)
    answers: dict[bytes, bytes] = field(default_factory=dict)  # Pickled, so that no run can change another's.

    def once(self, question: Hashable, work: Callable[[], Found]) -> Found:
        if question not in self._found:
            self._found[question] = work()
        return cast(Found, self._found[question])

    def remember(self, question: bytes, answer: object) -> None:
        data = pickle.dumps(answer)
        if sum(map(len, list(self.answers.values()))) + len(data) <= _MOST_BYTES:
            self.answers[question] = data


def answered(
    names: Sequence[Name],
    questions: Mapping[Name, tuple[Memory, bytes]],
    work: Callable[[list[Name]], Mapping[Name, Found]],
) -> dict[Name, Found]:
    """`work` gets the names that no earlier run has answered. `questions` has those whose table has a memory."""
    found = {name: pickle.loads(own.answers[asked]) for name, (own, asked) in questions.items() if asked in own.answers}
    if wanted := [name for name in names if name not in found]:
        found |= work(wanted)
    for name in questions.keys() & wanted:
        memory, question = questions[name]
        memory.remember(question, found[name])
    return {name: found[name] for name in names}


def scan_digest(*description: object) -> bytes:
    """A kernel reaches the rows as a pickle, and has nothing else to go on. So equal pickles give equal summaries."""
    pickler = pickle.Pickler(data := io.BytesIO())
    pickler.fast = True  # Or the bytes would depend on which equal objects happen to be one object.
    pickler.dump(description)
    return hashlib.blake2b(data.getbuffer()).digest()
