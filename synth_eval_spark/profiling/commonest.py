"""The real table's commonest values, which become a categorical's cells."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd
from pyspark.sql import Window
from pyspark.sql import functions as F

from synth_eval_spark.arrays import Ints
from synth_eval_spark.engine.memory import question, recalled
from synth_eval_spark.engine.table import Table
from synth_eval_spark.engine.transport import Selection, transform
from synth_eval_spark.values.cells import COMMONEST
from synth_eval_spark.values.decoding import Batch
from synth_eval_spark.values.generalise import Generalisation, View
from synth_eval_spark.values.labels import VALUE_SCHEMA, labelled_values


@dataclass(frozen=True)
class Commonest:
    """Commonest first, and ties by value."""

    keys: Ints = field(repr=False)
    labels: tuple[str, ...] = field(repr=False)
    rows: Ints

    @classmethod
    def ranked(cls, values: pd.DataFrame) -> "Commonest":
        merged = values.groupby("key", as_index=False).agg({"number": "min", "label": "min", "rows": "sum"})
        top = merged.sort_values(["rows", "number", "label"], ascending=[False, True, True]).head(COMMONEST)
        return cls(top["key"].to_numpy(np.int64), tuple(top["label"]), top["rows"].to_numpy(np.int64))

    @classmethod
    def of(cls, counted: Batch) -> "Commonest":
        """From a column whose distinct values and their counts are already known."""
        return cls.ranked(next(labelled_values([View(0)], [counted])).to_pandas())


def scan_commonest(real: Table, wanted: Sequence[tuple[str, Generalisation | None]]) -> list[Commonest]:
    asked = question(real, [key for key, _ in wanted], "commonest", wanted)
    return recalled(asked, partial(_scan, real, wanted)) if wanted else []


def _scan(real: Table, wanted: Sequence[tuple[str, Generalisation | None]]) -> list[Commonest]:
    selection = Selection()
    views = [selection.view(*each) for each in wanted]
    values = transform(real, selection.keys, partial(labelled_values, views), VALUE_SCHEMA)
    counts = values.groupBy("column", "key", "number", "label").agg(F.sum("rows").alias("rows"))
    rank = F.row_number().over(Window.partitionBy("column").orderBy(F.desc("rows"), "number", "label"))
    top = counts.withColumn("rank", rank).where(F.col("rank") <= COMMONEST).drop("rank")
    found = pd.DataFrame(top.collect(), columns=top.columns)
    return [Commonest.ranked(found[found["column"] == place]) for place in range(len(wanted))]
