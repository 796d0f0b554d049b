"""Rows to the classes that Spark then groups and joins."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pyarrow as pa

from synth_eval_spark.arrays import collapse, record_batch, row_digests
from synth_eval_spark.values.canonical import MISSING
from synth_eval_spark.values.decoding import Batch
from synth_eval_spark.values.generalise import EVERYONE, Grouper, View

CLASS_SCHEMA = "grouping long, subgroup long, digest1 long, digest2 long, rows long"


@dataclass(frozen=True)
class Grouping:
    """The views whose values make a class."""

    views: tuple[int, ...]
    by_subgroup: bool = False
    skip_missing: bool = False  # Missing is not an identifier that two tables could share.


def classes(
    views: list[View], groupings: list[Grouping], grouper: Grouper | None, batches: Iterable[Batch]
) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        keys = [view.of(batch.columns).keys() for view in views]
        subgroups = grouper.of(batch.columns) if grouper else None
        for number, grouping in enumerate(groupings):
            chosen = [keys[view] for view in grouping.views]
            repeats = batch.repeats * (chosen[0] != MISSING) if grouping.skip_missing else batch.repeats
            digest1, digest2 = row_digests(chosen)
            first, rows = collapse([digest1, digest2], repeats)
            yield record_batch(CLASS_SCHEMA, number, EVERYONE, digest1[first], digest2[first], rows)
            if subgroups is not None and grouping.by_subgroup:
                first, rows = collapse([digest1, digest2, subgroups], repeats)
                yield record_batch(CLASS_SCHEMA, number, subgroups[first], digest1[first], digest2[first], rows)
