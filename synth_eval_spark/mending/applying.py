"""A recipe applied to the candidate. Each action on the frame draws new noise, so it is to be written just once."""

import re
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import LongType, StructField, StructType

from synth_eval_spark.engine.partials import ArrowKernel
from synth_eval_spark.engine.running import run_kernel
from synth_eval_spark.engine.shuffle.grouping import in_groups
from synth_eval_spark.mending import shapes
from synth_eval_spark.mending.candidate import Opened, Unsuitable
from synth_eval_spark.mending.kernel import Change, changed, with_keys
from synth_eval_spark.mending.recipes import Recipe, Step
from synth_eval_spark.values.parsing import column_key

POOLED = "other"
_ROWS_IN_A_TASK = 250_000


def applied(opened: Opened, recipe: Recipe) -> DataFrame:
    """Every row, under the candidate's own names and types. `recipe` must have been `checked`."""
    kept = [each for each in opened.table.fields.values() if not (each.name in recipe and recipe[each.name].drop)]
    pooled = {name: step.pool for name, step in recipe.items() if step.pool}
    moved = {name: step for name, step in recipe.items() if step.action in ("smooth", "clip", "band")}
    frame = (
        opened.with_people.select(*(each.slot for each in kept), "_person") if pooled or moved else opened.table.frame
    )
    if pooled:
        frame = _pooled(opened, frame, pooled)
    if moved:
        frame = _moved(opened, frame, moved, [each.name for each in kept if opened.holds(each.name) == "date"])
    return frame.select(*(each.slot for each in kept)).toDF(*(each.name for each in kept))


def _with_inputs(opened: Opened, frame: DataFrame, names: list[str]) -> DataFrame:
    return frame.selectExpr("*", *(f"{opened.field(name).sql} as _new{place}" for place, name in enumerate(names)))


def _through(frame: DataFrame, kernel: ArrowKernel, fields: list[StructField]) -> DataFrame:
    schema = StructType([StructField(each.name, each.dataType) for each in fields])
    return run_kernel(frame, kernel, schema)  # type: ignore[arg-type]  # Text could not name every nested type.


def _pooled(opened: Opened, frame: DataFrame, least: dict[str, int]) -> DataFrame:
    """Rare words become one word. A column of anything else has no value for that, so its rare ones become missing."""
    keys = [StructField(f"_new{place}", LongType()) for place in range(len(least))]
    kernel = partial(with_keys, list(map(opened.read, least)))
    keyed = frame = _through(_with_inputs(opened, frame, list(least)), kernel, [*frame.schema, *keys])
    people = "count(distinct _person) + count(if(_person is null, 1, null))"
    for key, (name, fewest) in zip(keys, least.items(), strict=True):
        counts = keyed.groupBy(key.name).agg(F.expr(people).alias("_people"))
        rare = counts.where(f"_people < {fewest}").selectExpr(f"{key.name} as _rare")
        field = opened.field(name)
        other = F.lit(POOLED if opened.holds(name) == "text" and field.type == "string" else None)
        # Spark can't know the size of a kernel's output, and must not collect a side that it takes to be small.
        frame = frame.join(rare.hint("merge"), F.expr(f"{key.name} = _rare"), "left")
        frame = frame.withColumn(field.slot, F.when(F.isnull("_rare"), F.col(field.slot)).otherwise(other)).drop(
            "_rare"
        )
    return frame.drop(*(key.name for key in keys))


def _moved(opened: Opened, frame: DataFrame, steps: Recipe, dates: list[str]) -> DataFrame:
    changes = {name: _change(opened, name, step) for name, step in steps.items()}
    if any(name in steps for name in dates):
        changes |= {name: Change(opened.read(name), timeline="dates") for name in dates if name not in steps}
    types = {each.name: each.dataType for each in frame.schema}
    given = _with_inputs(opened, frame.withColumn("_reversed", F.lit(False)), list(changes))
    if opened.person:
        given = in_groups(given, opened.table.rows // _ROWS_IN_A_TASK + 1, ["_person"])
    made = _through(given, partial(changed, list(changes.values())), list(given.schema))
    banded = [name for name, step in steps.items() if step.date]
    if banded and len(dates) > 1 and not made.where("_reversed").isEmpty():
        raise Unsuitable(banded[-1], "it would put a row's dates out of order. Give the other dates the same rule.")
    slots = [opened.field(name).slot for name in steps]
    return made.withColumns(
        {slot: F.coalesce(F.col(f"_new{place}").cast(types[slot]), F.col(slot)) for place, slot in enumerate(slots)}
    )


def _change(opened: Opened, name: str, step: Step) -> Change:
    read = shapes.with_spelling(opened, name)
    if step.date and not read.conventions.date_format and re.match(r"%[dm].%[dm]", read.date_format or ""):
        read = opened.read(name)  # In ISO's order: with only first days, no reader could tell 01/02 from 02/01.
    is_order = column_key(name) == column_key(opened.settings.order or "")
    timeline = "dates" if read.is_date else "order" if is_order else None
    if rule := step.rule:
        return Change(read, rule.kernel(), timeline)
    shape = shapes.to_smooth(opened, name, step.smooth) if step.smooth else shapes.to_clip(opened, name, step.clip or 0)
    return Change(read, shape, timeline)
