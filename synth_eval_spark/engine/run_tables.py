"""A run's tables, by their roles."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from synth_eval_spark.engine.table import Table
from synth_eval_spark.model.roles import HOLDOUT, POPULATION, REAL, TableId


@dataclass(frozen=True, eq=False)
class Tables:
    """Tables of the same columns, which a scan compares with each other."""

    real: Table
    candidates: list[Table] = field(default_factory=list)
    holdout: Table | None = None
    population: Table | None = None
    released: list[Table] = field(default_factory=list)  # Earlier releases. They may lack some of the columns.

    @classmethod
    def of(cls, tables: Iterable[Table]) -> "Tables":
        by_id = {table.id: table for table in tables}
        candidates = [table for table in by_id.values() if table.id.role == "synthetic"]
        released = [table for table in by_id.values() if table.id.role == "released"]
        return cls(by_id[REAL], candidates, by_id.get(HOLDOUT), by_id.get(POPULATION), released)

    def __getitem__(self, wanted: TableId) -> Table:
        return next(table for table in self.opened if table.id == wanted)

    @property
    def others(self) -> list[Table]:
        """The tables that are scored against real: the candidates, and the holdout, whose scores are the baselines."""
        return self.candidates + ([self.holdout] if self.holdout else [])

    @property
    def all(self) -> list[Table]:
        return [self.real, *self.others]

    @property
    def opened(self) -> list[Table]:
        return self.all + ([self.population] if self.population else []) + self.released

    @property
    def of_people(self) -> list[Table]:
        """All but the population, which is only counted."""
        return self.all + self.released
