"""How a family adds its own counts to the cells scan, and so spares a read of every table."""

from collections.abc import Iterable, Sequence
from typing import Any, Protocol

from synth_eval_spark.arrays import Floats, Ints
from synth_eval_spark.counting.pair_tables import Pair
from synth_eval_spark.model.summary import Joint, Partial
from synth_eval_spark.values.cells import Cells
from synth_eval_spark.values.decoding import Batch


class Counter(Protocol):
    """It runs on executors. Each partition gets a new one."""

    def add(self, batch: Batch, codes: list[Ints], weights: Floats | None) -> Iterable[Partial]:
        """`codes` has each evaluated column's cells."""

    def close(self) -> Iterable[Partial]: ...


class ExtraCounts(Protocol):
    """What it yields comes back in `Counts.extra`."""

    @property
    def keys(self) -> Sequence[str]:
        """Of further columns, which follow the evaluated ones in a batch."""

    @property
    def pairs(self) -> Sequence[Pair]:
        """Whose tables it needs, whatever their kinds."""

    @property
    def joints(self) -> Sequence[Joint[Any, Any]]: ...

    def counter(self, cells: tuple[Cells, ...]) -> Counter: ...

    def compare(self, real: dict[Pair, Ints], own: dict[Pair, Ints]) -> Iterable[Partial]:
        """On the driver, for some of the pairs at a time. Real is compared with itself too."""
