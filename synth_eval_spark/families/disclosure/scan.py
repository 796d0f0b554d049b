"""What the synthetic rows of a class teach about its real people. All of it is summed in Spark."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from synth_eval_spark.config.settings import Settings
from synth_eval_spark.counting.class_scan import has_few_combinations
from synth_eval_spark.engine.run_tables import Tables
from synth_eval_spark.engine.shuffle.buckets import BUCKET_SCHEMA, Buckets
from synth_eval_spark.engine.shuffle.grouping import group_and_join
from synth_eval_spark.engine.table import Table
from synth_eval_spark.engine.transport import Selection, transform
from synth_eval_spark.errors import InputError
from synth_eval_spark.families.disclosure.formulas import Sums
from synth_eval_spark.families.disclosure.kernel import (
    POPULATION_SCHEMA,
    PRESENCE,
    SECRET,
    SECRET_SCHEMA,
    Secret,
    population,
    secrets,
    shared_classes,
)
from synth_eval_spark.model.roles import TableId
from synth_eval_spark.profiling.subgroups import generalisation_of
from synth_eval_spark.values.canonical import MISSING, Conventions
from synth_eval_spark.values.cells import CategoryCells, NumberCells
from synth_eval_spark.values.columns import Column, Profile
from synth_eval_spark.values.generalise import View
from synth_eval_spark.values.parsing import column_key

_SHARE_OF_SECRETS = 0.05


def scan_disclosure(
    tables: Tables, profile: Profile, settings: Settings, warn: Callable[[str], None]
) -> dict[TableId, Sums]:
    selection, sensitive = Selection(), profile.named(settings.sensitive)
    known = [
        selection.view(each.key, generalisation_of(each, settings))
        for each in profile.named(settings.quasi_identifiers)
    ]
    people, total = None, float(tables.real.rows)
    if tables.population:
        people, total = _population(tables.population, list(selection.keys), known, settings.population_count)
    rows, rows_of = _side_by_side(tables, profile, selection, known, settings)
    others = list(rows_of.values())
    rows = _with_lessons(rows, others, any(isinstance(column.cells, NumberCells) for column in sensitive))
    rows = (
        rows.withColumn("people", F.col("size")) if people is None else rows.join(people, ["digest", "digest2"], "left")
    )
    sums = _sums(rows, others, len(sensitive)).orderBy("secret").collect()
    overall = sums[0]  # There is a row for each secret, and they agree on what is not about one.
    tables.real.expect_rows(round(overall.seen))
    if overall.uncovered:
        warn(
            "Some classes have fewer people in the population table than in real. Those count as no larger than in "
            "real, which can only raise the risk. Check that both tables code the quasi-identifiers alike."
        )
    return {
        table.id: Sums(
            correct=[row[f"correct_{k}"] for row in sums],
            certain=[row[f"certain_{k}"] for row in sums],
            learnt_by_sample=overall[f"sample_{k}"],
            learnt_by_population=overall[f"population_{k}"],
            population=total,
        )
        for table, k in rows_of.items()
    }


def _side_by_side(
    tables: Tables, profile: Profile, selection: Selection, known: list[View], settings: Settings
) -> tuple[DataFrame, dict[Table, str]]:
    """Each class and secret, with its rows in `real`, and the column that has its rows in each other table."""
    sensitive = profile.named(settings.sensitive)
    hidden = [_secret(column, selection) for column in sensitive]
    grouped = has_few_combinations(profile.named((*settings.quasi_identifiers, *settings.sensitive)), tables.real)
    most = len(hidden) * sum(table.rows for table in tables.all)
    kernel = partial(secrets, known, hidden, Buckets.for_records(most))
    frames = (
        transform(table, selection.keys, partial(kernel, place), BUCKET_SCHEMA, grouped)
        for place, table in enumerate(tables.all)
    )
    keep_shared = partial(shared_classes, len(hidden), tables.population is not None)
    rows = group_and_join(frames, most, PRESENCE, keep_shared, SECRET_SCHEMA, SECRET)
    names = {table: f"rows{place}" for place, table in enumerate(tables.others, 1)}
    sums = (f"sum(if(source = {place}, `rows`, 0)) as {name}" for place, name in enumerate(["real", *names.values()]))
    keys = "digest", "digest2", "combination", "secret", "cell", "exact", "number", "reach"
    return rows.groupBy(*keys).agg(*map(F.expr, sums)), names


def _secret(column: Column, selection: Selection) -> Secret:
    keys = column.cells.keys.tolist() if isinstance(column.cells, CategoryCells) else []
    last = [MISSING, *(() if isinstance(column.cells, CategoryCells) else column.cells.words)]
    rows = [*zip(keys, column.real_rows, strict=False), *zip(last, column.real_rows[-len(last) :], strict=True)]
    obvious = tuple(key for key, count in rows if 2 * count >= column.real_rows.sum())
    return Secret(selection.view(column.key).position, column.cells, obvious, column.clusters)


def _population(table: Table, keys: list[str], known: list[View], count: str | None) -> tuple[DataFrame, float]:
    if count:
        field = replace(
            table.fields[column_key(count)], conventions=Conventions(decimal=table.reader.decimal or ".", only="number")
        )
        table, keys = replace(table, fields=table.fields | {column_key(count): field}), [*keys, column_key(count)]
    kernel = partial(population, known, len(keys) - 1 if count else None)
    rows = transform(table, keys, kernel, POPULATION_SCHEMA, grouped=True)
    total, unreadable = rows.agg(F.sum("people"), F.sum("unreadable")).collect()[0]
    if unreadable or not total:
        raise InputError(f"Column {count!r} of the population table should hold a count of 0 or more in every row.")
    return rows.groupBy("digest", "digest2").agg(F.sum("people").alias("people")), total


def _with_lessons(rows: DataFrame, others: list[str], has_numbers: bool) -> DataFrame:
    """For each column k of a table's rows: those in the class (`all_k`) and cell (`same_k`), and what they teach."""
    of_secret = "partition by digest, digest2, secret"
    added = [f"sum(real) over ({of_secret}) as size"]
    for k in others:
        offered = f"if({k} > 0, number, null)"
        gap = f"max({offered}) over ({of_secret}, exact)"  # For categories, 0 if there is a match.
        if has_numbers:
            below = f"max({offered}) over ({of_secret}, exact order by number)"
            above = f"min({offered}) over ({of_secret}, exact order by number desc)"
            gap = f"least(number - {below}, {above} - number)"
        added += [
            f"sum({k}) over ({of_secret}) as all_{k}",
            f"sum({k}) over ({of_secret}, cell) as same_{k}",
            f"if({gap} < reach, 1, 0) as teaches_{k}",
        ]
    taught = [f"sum(teaches_{k}) over (partition by digest, digest2, combination) as taught_{k}" for k in others]
    # One shuffle by class serves every window.
    return rows.repartition("digest", "digest2").selectExpr("*", *added).where("real > 0").selectExpr("*", *taught)


def _sums(rows: DataFrame, others: list[str], secret_count: int) -> DataFrame:
    sums = ["sum(real) as seen", "count_if(coalesce(people, 0) < size) as uncovered"]
    for k in others:
        learns = f"if(taught_{k} >= {_SHARE_OF_SECRETS * secret_count:.6f}, real, 0)"
        sums += [
            f"sum(if(all_{k} > 0, real * same_{k} / all_{k}, 0)) as correct_{k}",
            f"sum(if(all_{k} > 0 and same_{k} = all_{k}, real, 0)) as certain_{k}",
            f"sum({learns} / size) as sample_{k}",
            f"sum({learns} / greatest(people, size)) as population_{k}",
        ]
    return rows.groupBy("secret").agg(*map(F.expr, sums))
