"""Look for every real identifier in every column of every candidate. Only counts reach the driver."""

from collections import defaultdict
from functools import partial

from pyspark.sql import DataFrame, Row
from pyspark.sql import functions as F

from synth_eval_spark.counting.class_kernel import Grouping
from synth_eval_spark.counting.class_scan import classes_join
from synth_eval_spark.counting.counts import Classes
from synth_eval_spark.engine.memory import question, recalled
from synth_eval_spark.engine.run_tables import Tables
from synth_eval_spark.engine.running import numbered
from synth_eval_spark.engine.shuffle.joins import joined
from synth_eval_spark.engine.table import MAY_HOLD_IDENTIFIERS, Table
from synth_eval_spark.engine.transport import transform, transform_once
from synth_eval_spark.families.base import Prepared
from synth_eval_spark.families.identifiers.choosing import placeholders
from synth_eval_spark.families.identifiers.controls import Spread
from synth_eval_spark.families.identifiers.formulas import How, Sighting, Tally
from synth_eval_spark.families.identifiers.hashes.scan import may_be_digests, unhashed
from synth_eval_spark.families.identifiers.kernel import (
    ANY_DIGIT,
    HALVES_SCHEMA,
    LONG_ENOUGH,
    STEM_SCHEMA,
    Tokenised,
    halves,
    stems,
)
from synth_eval_spark.model.roles import TableId
from synth_eval_spark.values.columns import Column
from synth_eval_spark.values.parsing import column_key

# No `~` here: the embedded engine's optimiser gets `~(a | b)` wrong.
_DECOYS = f"if((real & {ANY_DIGIT}) = 0, 0, {ANY_DIGIT} - ((real | holdout) & {ANY_DIGIT}))"
_KINDS = ("real", "holdout", "decoys", "shared", "addresses", "long_numbers")
_SEARCHED = (*MAY_HOLD_IDENTIFIERS, "float")  # A FLOAT holds seven digits, and some longer numbers.
_SHORTEST_SOUGHT = 4  # In an ordinary column, which is full of shorter numbers.

Sightings = dict[tuple[TableId, str], list[Sighting]]
Totals = dict[tuple[int, bool], Row]  # By identifier, and whether its letters were left out.


def scan_identifiers(run: Prepared, sought: list[Column]) -> Sightings:
    """By candidate and identifier: a sighting for each column that came close, and one for no column."""
    tables, given = run.tables, run.related.given
    candidates = [table for each in given for table in each.tables.candidates]  # An identifier may have moved to any.
    ignored = {column_key(name) for each in given for name in each.settings.ignore}
    searched = [
        [key for key, field in table.fields.items() if field.type in _SEARCHED and key not in ignored]
        for table in candidates
    ]
    ordinary = {column.key for each in given for column in each.profile.columns} - {column.key for column in sought}
    people = _people(tables, sought)
    ways = [{key: Tokenised(LONG_ENOUGH if key in ordinary else 1, True) for key in keys} for keys in searched]
    totals, found = _count(people, numbered(map(_stems, candidates, ways), "candidate"))
    sightings: Sightings = defaultdict(list)
    for (identifier, _), total in totals.items():
        for table in tables.candidates:
            sightings[table.id, sought[identifier].name].append(_sighting(None, None, total))

    def note(rows: list[Row], places: list[list[str]], how: How) -> None:
        for row in (row for row in rows if row.identifier is not None):
            table = candidates[row.candidate]
            where = table.fields[places[row.candidate][row.place]].name
            sighting = _sighting(where, row, totals[row.identifier, row.digits_only], how)
            sightings[table.id, sought[row.identifier].name].append(sighting)

    note(found, searched, "plain")
    forms = _forms(found, searched)
    digests = unhashed(_holders(tables), [column.key for column in sought], candidates, forms)
    if digests is not None:
        note(_count(people, digests.withColumn("forms", F.lit(0)))[1], [list(each) for each in forms], "hashed")
    if any(_sighting(None, None, total).are_short for total in totals.values()):
        ways = [{key: Tokenised(_SHORTEST_SOUGHT) for key in keys if key in ordinary} for keys in searched]
        short = _count(people, numbered(map(_stems, candidates, ways), "candidate"))[1]
        note(short, [list(each) for each in ways], "short")
    return dict(sightings)


def _forms(found: list[Row], searched: list[list[str]]) -> list[dict[str, int]]:
    """For each candidate, the columns whose values look like digests, and in what forms."""
    forms: list[dict[str, int]] = [{} for _ in searched]
    for row in found:
        if may_be_digests(row.forms):
            forms[row.candidate][searched[row.candidate][row.place]] = row.forms
    return forms


def _holders(tables: Tables) -> list[Table]:
    return [tables.real, *([tables.holdout] if tables.holdout else [])]


def scan_spreads(real: Table, columns: list[Column]) -> dict[str, Spread]:
    """How widely each identifier's long numbers are spread."""
    ways = [Tokenised(placeholders=placeholders(column)) for column in columns]
    keys, kernel = [column.key for column in columns], partial(halves, ways)
    numbers = transform(real, keys, kernel, HALVES_SCHEMA).distinct()
    sizes = numbers.selectExpr("place", "stack(2, 0, odd, 1, even) as (half, digits)").groupBy(
        "place", "half", "digits"
    )
    sums = F.sum("count").alias("values"), F.expr("sum(cast(count as double) * (count - 1) / 2) as pairs")
    found = recalled(question(real, keys, kernel), sizes.count().groupBy("place", "half").agg(*sums).collect)
    rows = {(row.place, row.half): row for row in found}
    return {
        column.name: Spread(rows[place, 0]["values"], (rows[place, 0].pairs, rows[place, 1].pairs))
        for place, column in enumerate(columns)
        if (place, 0) in rows
    }


def _stems(table: Table, columns: dict[str, Tokenised]) -> DataFrame:
    if not columns:
        return table.frame.sparkSession.createDataFrame([], STEM_SCHEMA)
    return transform_once(table, list(columns), partial(stems, list(columns.values())), STEM_SCHEMA)


def _people(tables: Tables, sought: list[Column]) -> DataFrame:
    """For each identifier and stem, the endings that real has, that the holdout has, and that no one has."""
    frames = []
    for table in _holders(tables):
        held = [number for number, column in enumerate(sought) if table.has(column.key)]
        frame = _stems(
            table, {sought[number].key: Tokenised(placeholders=placeholders(sought[number])) for number in held}
        )
        frames.append(
            frame.withColumn("identifier", F.get(F.array(*map(F.lit, held or [0])), F.col("place").cast("int")))
        )
    endings = (F.expr(f"bit_or(if(side = {side}, endings, 0)) as {name}") for side, name in enumerate(_KINDS[:2]))
    addresses = "bit_or(if(side = 0 and address, endings, 0)) as addresses"
    people = (
        numbered(frames, "side")
        .groupBy("identifier", "digits_only", "stem")
        .agg(*endings, F.max("digits").alias("digits"), F.expr(addresses))
    )
    small = f"if(digits <= {len(str(2 * tables.real.rows))}, real, 0)"
    return people.selectExpr(
        "*",
        f"{_DECOYS} as decoys",
        "real & holdout as shared",
        f"{small} as small",
        f"if(digits >= {LONG_ENOUGH}, real, 0) as long_numbers",
        "if(real = 0, 0, holdout - (real & holdout)) as mingled",
    )


def _count(people: DataFrame, offered: DataFrame) -> tuple[Totals, list[Row]]:
    """The values of each identifier, and how many of them are in each column of each candidate.

    A column's row for no identifier has the forms of digest that its values have.
    """

    def counts(among: str) -> list:
        return [F.expr(f"sum(bit_count({kind} & {among})) as {kind}") for kind in _KINDS]

    masks = {"with_digits": f"real & {ANY_DIGIT}", "small": "small", "mingled": "mingled"}
    shapes = (F.expr(f"sum(bit_count({mask})) as {name}") for name, mask in masks.items())
    totals = people.groupBy("identifier", "digits_only").agg(*counts(str(2 * ANY_DIGIT + 1)), *shapes)
    forms = F.expr("bit_or(forms) as forms")
    offered = offered.groupBy("candidate", "place", "stem").agg(F.expr("bit_or(endings) as endings"), forms)
    # Spark can't know the size of a kernel's output, and must not collect a side that it takes to be small.
    met = people.join(offered.hint("merge"), "stem", "right").where("identifier is not null or forms > 0")
    found = met.groupBy("identifier", "digits_only", "candidate", "place").agg(*counts("endings"), forms)
    rows = totals.unionByName(found, allowMissingColumns=True).collect()
    rows.sort(key=lambda row: (row.identifier or 0, bool(row.digits_only), row.place or 0))
    return (
        {(row.identifier, row.digits_only): row for row in rows if row.candidate is None},
        [row for row in rows if row.candidate is not None],
    )


def _sighting(where: str | None, found: Row | None, total: Row, how: How = "plain") -> Sighting:
    tallies = {kind: Tally(found[kind] if found else 0, total[kind]) for kind in _KINDS}
    return Sighting(
        where,
        total.digits_only,
        how=how,
        with_digits=total.with_digits,
        small=total.small,
        mingled=total.mingled,
        **tallies,
    )


def scan_overlap(tables: Tables, identifiers: list[Column]) -> dict[tuple[TableId, str], Classes]:
    """Each identifier, in the tables that have it."""
    holders = defaultdict(list)
    for column in identifiers:
        holders[tuple(table for table in tables.others if table.has(column.key))].append(column)
    overlap: dict[tuple[TableId, str], Classes] = {}
    for others, columns in holders.items():
        if set(others) & set(tables.candidates):
            groupings = [Grouping((place,), skip_missing=True) for place in range(len(columns))]
            wanted = [(each, None) for each in columns]
            (found,) = joined(classes_join("identifiers", tables.real, list(others), wanted, groupings, None))
            overlap |= {(table, columns[place].name): each for (table, _, place), each in found.items()}
    return overlap
