"""Count the rows that break the user's rules."""

from pyspark.sql import functions as F

from synth_eval_spark.engine.failures import as_input_error
from synth_eval_spark.engine.table import Tables
from synth_eval_spark.engine.transport import numbered
from synth_eval_spark.profiling.conditions import mentioned, typed_combinations
from synth_eval_spark.values.columns import Column


def scan_rules(tables: Tables, columns: list[Column], rules: dict[str, str]) -> list[dict[str, int]]:
    """Rows for which each rule is false. Where a missing value leaves it unknown, it is not broken."""
    keys = set().union(*map(mentioned, rules.values()))
    used = [column for column in columns if column.key in keys]
    broken = [F.sum(F.when(~F.expr(condition), F.col("_rows")).otherwise(0)) for condition in rules.values()]
    sums = [typed_combinations(table, tables.real, used).agg(F.sum("_rows"), *broken) for table in tables.all]
    with as_input_error("A rule failed on the data", "Use try_cast and try_divide where a value may not suit."):
        rows = sorted(numbered(sums, "source").collect(), key=lambda row: row.source)
    for table, row in zip(tables.all, rows, strict=True):
        table.expect_rows(row[0])
    return [dict(zip(rules, row[1:-1], strict=True)) for row in rows]
