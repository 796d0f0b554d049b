"""A run's tables, by their roles."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from synth_eval_spark.engine.table import Table
from synth_eval_spark.model.roles import HOLDOUT, POPULATION, REAL, TableId


@dataclass(frozen=True, eq=False)
class Tables:
    """Tables of the same columns, which a scan compares with each other."""

    real: Table
    candidates: list[Table] = field(default_factory=list)
    holdout: Table | None = None
    population: Table | None = None
    # Further tables about the same people, by name. Each has its own real, candidates and holdout, to scan as these.
    linked: dict[str, "Tables"] = field(default_factory=dict)

    @classmethod
    def of(cls, tables: Iterable[Table]) -> "Tables":
        by_id = {table.id: table for table in tables}
        candidates = [table for table in by_id.values() if table.id.role == "synthetic"]
        return cls(by_id[REAL], candidates, by_id.get(HOLDOUT), by_id.get(POPULATION))

    def __getitem__(self, wanted: TableId) -> Table:
        return next(table for table in self.with_population if table.id == wanted)

    @property
    def others(self) -> list[Table]:
        """Those that are scored against real: the holdout's scores are the baselines."""
        return self.candidates + ([self.holdout] if self.holdout else [])

    @property
    def all(self) -> list[Table]:
        return [self.real, *self.others]

    @property
    def with_population(self) -> list[Table]:
        return self.all + ([self.population] if self.population else [])

    def replaced(self, tables: Iterable[Table]) -> "Tables":
        """From a changed `with_population`."""
        return replace(Tables.of(tables), linked=self.linked)
