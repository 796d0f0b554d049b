"""Count the rows that break the user's rules, and the pairs that span two tables."""

from pyspark.sql import functions as F

from synth_eval_spark.config.sql.names import mentioned
from synth_eval_spark.counting.cell_scan import Wanted, scan_counts
from synth_eval_spark.engine.expressions import users_sql
from synth_eval_spark.engine.failures import as_input_error
from synth_eval_spark.engine.run_tables import Tables
from synth_eval_spark.engine.running import numbered
from synth_eval_spark.families.fidelity.distances import Rule
from synth_eval_spark.families.fidelity.pairs import Across
from synth_eval_spark.people.related import WithPerson
from synth_eval_spark.profiling.conditions import typed_combinations
from synth_eval_spark.values.columns import Column, Profile


def scan_rules(tables: Tables, columns: list[Column], rules: dict[str, str]) -> list[Rule]:
    """Rows for which each rule is false. Where a missing value leaves it unknown, it is not broken."""
    keys = set().union(*map(mentioned, rules.values()))
    used = [column for column in columns if column.key in keys]
    frames = [typed_combinations(table, tables.real, used) for table in tables.all]
    broken = [
        F.sum(F.when(~users_sql(frames[0], condition), F.col("_rows")).otherwise(0)).alias(f"broken{n}")
        for n, condition in enumerate(rules.values())
    ]
    sums = [frame.agg(F.sum("_rows").alias("seen"), *broken) for frame in frames]
    with as_input_error("A rule failed on the data", "Use try_cast and try_divide where a value may not suit."):
        rows = sorted(numbered(sums, "source").collect(), key=lambda row: row.source)
    for table, row in zip(tables.all, rows, strict=True):
        table.expect_rows(row.seen)
    return [
        Rule(
            name,
            [column for column in used if column.key in mentioned(condition)],
            {table.id: row[f"broken{n}"] for table, row in zip(tables.all, rows, strict=True)},
        )
        for n, (name, condition) in enumerate(rules.items())
    ]


def scan_across(joined: WithPerson) -> Across:
    counts = scan_counts(joined.tables, Profile(joined.columns, [], {}), None, Wanted(associations=True))
    return Across(joined.link, joined.columns, joined.own, counts)
