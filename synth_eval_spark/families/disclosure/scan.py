"""What the synthetic rows of a class teach about its real people. All of it is summed in Spark."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from synth_eval_spark.config.settings import Settings
from synth_eval_spark.engine.grouping import group_and_join
from synth_eval_spark.engine.table import Table, Tables
from synth_eval_spark.engine.transport import Selection, transform
from synth_eval_spark.errors import InputError
from synth_eval_spark.families.disclosure.formulas import Disclosure
from synth_eval_spark.families.disclosure.kernel import POPULATION_SCHEMA, SECRET_SCHEMA, Secret, population, secrets
from synth_eval_spark.profiling.subgroups import generalisation_of
from synth_eval_spark.values.canonical import MISSING, Conventions
from synth_eval_spark.values.cells import CategoryCells, NumberCells
from synth_eval_spark.values.columns import Column, Profile
from synth_eval_spark.values.generalise import View
from synth_eval_spark.values.parsing import column_key

_SHARE_OF_SECRETS = 0.05


def scan_disclosure(
    tables: Tables, profile: Profile, settings: Settings, warn: Callable[[str], None]
) -> dict[int, Disclosure]:
    selection, sensitive = Selection(), profile.named(settings.sensitive)
    known = [
        selection.view(each.key, generalisation_of(each, settings))
        for each in profile.named(settings.quasi_identifiers)
    ]
    people, total = None, float(tables.real.rows)
    if tables.population:
        people, total = _population(tables.population, list(selection.keys), known, settings.population_count)
    kernel = partial(secrets, known, [_secret(column, selection) for column in sensitive])
    frames = [transform(table, selection.keys, kernel, SECRET_SCHEMA, grouped=True) for table in tables.all]
    rows = group_and_join(frames, ["digest1", "digest2", "combination", "secret", "cell", "exact", "number", "reach"])
    rows = _with_lessons(rows, tables.others, any(isinstance(column.cells, NumberCells) for column in sensitive))
    rows = (
        rows.withColumn("people", F.col("size"))
        if people is None
        else rows.join(people, ["digest1", "digest2"], "left")
    )
    sums = _sums(rows, tables.others, len(sensitive)).orderBy("secret").collect()
    tables.real.expect_rows(round(sums[0].seen))
    if sums[0].uncovered:
        warn(
            "Some classes have fewer people in the population table than in real. Those count as no larger than in "
            "real, which can only raise the risk. Check that both tables code the quasi-identifiers alike."
        )
    return {
        k: Disclosure(
            correct=[row[f"correct{k}"] for row in sums],
            certain=[row[f"certain{k}"] for row in sums],
            learnt_by_sample=sums[0][f"sample{k}"],
            learnt_by_population=sums[0][f"population{k}"],
            population=total,
        )
        for k in tables.others
    }


def _secret(column: Column, selection: Selection) -> Secret:
    keys = column.cells.keys.tolist() if isinstance(column.cells, CategoryCells) else []
    rows = [*zip(keys, column.real_rows, strict=False), (MISSING, column.missing_rows)]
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
    return rows.groupBy("digest1", "digest2").agg(F.sum("people").alias("people")), total


def _with_lessons(rows: DataFrame, others: range, has_numbers: bool) -> DataFrame:
    """For each table k: its rows in the class (`allk`) and in the cell (`samek`), and the secrets that it teaches."""
    of_secret = "partition by digest1, digest2, secret"
    added = [f"sum(n0) over ({of_secret}) as size"]
    for k in others:
        offered = f"if(n{k} > 0, number, null)"
        gap = f"max({offered}) over ({of_secret}, exact)"  # For categories, 0 if there is a match.
        if has_numbers:
            below = f"max({offered}) over ({of_secret}, exact order by number)"
            above = f"min({offered}) over ({of_secret}, exact order by number desc)"
            gap = f"least(number - {below}, {above} - number)"
        added += [
            f"sum(n{k}) over ({of_secret}) as all{k}",
            f"sum(n{k}) over ({of_secret}, cell) as same{k}",
            f"if({gap} < reach, 1, 0) as teaches{k}",
        ]
    taught = [f"sum(teaches{k}) over (partition by digest1, digest2, combination) as taught{k}" for k in others]
    # One shuffle by class serves every window.
    return rows.repartition("digest1", "digest2").selectExpr("*", *added).where("n0 > 0").selectExpr("*", *taught)


def _sums(rows: DataFrame, others: range, secret_count: int) -> DataFrame:
    sums = ["sum(n0) as seen", "count_if(coalesce(people, 0) < size) as uncovered"]
    for k in others:
        learns = f"if(taught{k} >= {_SHARE_OF_SECRETS * secret_count:.6f}, n0, 0)"
        sums += [
            f"sum(if(all{k} > 0, n0 * same{k} / all{k}, 0)) as correct{k}",
            f"sum(if(all{k} > 0 and same{k} = all{k}, n0, 0)) as certain{k}",
            f"sum({learns} / size) as sample{k}",
            f"sum({learns} / greatest(people, size)) as population{k}",
        ]
    return rows.groupBy("secret").agg(*map(F.expr, sums))
