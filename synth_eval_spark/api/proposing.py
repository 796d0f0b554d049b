"""For a new user: the orders between columns that every real row keeps, as rules."""

from collections.abc import Iterable, Iterator

from synth_eval_spark.counting.orders import ORDERS, Orders
from synth_eval_spark.engine.table import Table
from synth_eval_spark.engine.transport import summarise
from synth_eval_spark.model.summary import Partial
from synth_eval_spark.profiling.conditions import in_sql
from synth_eval_spark.values.cells import NumberCells
from synth_eval_spark.values.columns import Column
from synth_eval_spark.values.decoding import Batch

_MOST_RULES, _MOST_COLUMNS = 20, 60


def likely_rules(real: Table, columns: list[Column]) -> dict[str, str]:
    dates_first = sorted((each for each in columns if each.kind == "numeric"), key=lambda each: each.holds != "date")
    numerics = [each for each in dates_first if each.holds != "time"][:_MOST_COLUMNS]
    if len(numerics) < 2:
        return {}
    orders = summarise({real: (real, _count)}, [each.key for each in numerics])[real][ORDERS]
    pairs = [(numerics[first], numerics[second]) for first, second in orders.kept()]
    telling = [(lesser, greater) for lesser, greater in pairs if _is_telling(lesser, greater)][:_MOST_RULES]
    return {
        f"{greater.name} is never {'before' if greater.holds == 'date' else 'under'} {lesser.name}"[
            :200
        ]: f"{in_sql(greater)} >= {in_sql(lesser)}"
        for lesser, greater in telling
    }


def _count(batches: Iterable[Batch]) -> Iterator[Partial]:
    return (ORDERS.holding(Orders.of([values.numbers() for values in batch.columns])) for batch in batches)


def _is_telling(lesser: Column, greater: Column) -> bool:
    """Numbers whose ranges hardly overlap, such as age and income, keep an order by accident."""
    assert isinstance(lesser.cells, NumberCells) and isinstance(greater.cells, NumberCells)
    high, low = lesser.cells.edges, greater.cells.edges
    overlap = high[len(high) * 9 // 10 - 1] > low[len(low) // 10]
    return lesser.holds == greater.holds and (lesser.holds == "date" or bool(overlap))
