"""The classes of the quasi-identifiers, and of their subsets."""

from itertools import combinations

from synth_eval_spark.config.settings import Settings
from synth_eval_spark.counting.class_kernel import Grouping
from synth_eval_spark.counting.class_scan import classes_join
from synth_eval_spark.counting.counts import Classes
from synth_eval_spark.engine.run_tables import Tables
from synth_eval_spark.engine.shuffle.joins import Join
from synth_eval_spark.model.roles import TableId
from synth_eval_spark.profiling.subgroups import By, generalisation_of
from synth_eval_spark.values.columns import Column

_EVERY_SUBSET_UP_TO = 6


def subsets(count: int) -> list[tuple[int, ...]]:
    """The whole set first. Then every other subset or, of many, each member alone and each left out."""
    sizes = range(count, 0, -1) if count <= _EVERY_SUBSET_UP_TO else (count, count - 1, 1)
    return [subset for size in sizes for subset in combinations(range(count), size)]


def identity_join(
    tables: Tables, known: list[Column], by: By | None, settings: Settings
) -> Join[dict[tuple[TableId, int, tuple[str, ...]], Classes]]:
    groupings = [Grouping(subset, by_subgroup=len(subset) == len(known)) for subset in subsets(len(known))]
    wanted = [(column, generalisation_of(column, settings)) for column in known]
    names = [tuple(known[view].name for view in grouping.views) for grouping in groupings]
    join = classes_join("identity", tables.real, tables.others, wanted, groupings, by)
    return join.then(lambda found: {(table, group, names[own]): each for (table, group, own), each in found.items()})
