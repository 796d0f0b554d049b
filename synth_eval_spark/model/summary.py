"""What a kernel sums up about a table. Each partition yields partial states, and those with one key are added."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

State = TypeVar("State")  # Anything that adds with `+`, in any order, and whose size does not grow with the rows.
Finished = TypeVar("Finished")


@dataclass(frozen=True)
class Key(Generic[State]):
    """Names a state and gives its type, as in `CELLS: Key[Ints] = Key("cells")`."""

    name: str
    index: tuple[int, ...] = ()

    def at(self, place: int) -> "Key[State]":
        """The key for one of a series of states, such as one for each column."""
        return Key(self.name, (*self.index, place))

    def holding(self, state: State) -> "Partial":
        return Partial(self, state)


class Partial(NamedTuple):
    key: Key[Any]
    state: Any


@dataclass
class Summary:
    """One table's states, each added up over all its partitions."""

    states: dict[Key[Any], Any] = field(default_factory=dict)

    def __getitem__(self, key: Key[State]) -> State:
        return self.states[key]

    def get(self, key: Key[State]) -> State | None:
        return self.states.get(key)

    def add(self, partials: Iterable[Partial]) -> None:
        for key, state in partials:
            self.states[key] = self.states[key] + state if key in self.states else state

    def pop(self, key: Key[State]) -> State:
        return self.states.pop(key)

    def under(self, key: Key[State]) -> dict[int, State]:
        """The states of `key.at(place)`, in the order of their places."""
        own = (each for each in self.states if each.index and Key(each.name, each.index[:-1]) == key)
        return {each.index[-1]: self.states[each] for each in sorted(own, key=lambda each: each.index)}


@dataclass(frozen=True)
class Finish(Generic[State, Finished]):
    """Turns each whole state under `key` into something smaller, before it leaves the executors."""

    key: Key[State]
    into: Key[Finished]
    shrink: Callable[[int, State], Finished]  # Given the state's place.

    def __call__(self, key: Key[Any], state: Any) -> Partial:
        if key.name != self.key.name:
            return Partial(key, state)
        return self.into.at(key.index[-1]).holding(self.shrink(key.index[-1], state))


@dataclass(frozen=True)
class Joint(Generic[State, Finished]):
    """Turns all the tables' states under `key.at(place)` into something small for each, on one executor."""

    key: Key[State]
    into: Key[Finished]
    combine: Callable[[list[list[State]]], list[Finished]]  # By table. A state may come in several pieces.
