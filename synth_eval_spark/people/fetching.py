"""Go back from people's ids to all their rows, as they were given."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa

from synth_eval_spark.arrays import Ints, positions
from synth_eval_spark.engine.fetching import collect_arrow, rows_with
from synth_eval_spark.engine.running import run_kernel
from synth_eval_spark.engine.table import Table
from synth_eval_spark.engine.transport import hand_over
from synth_eval_spark.people.layout import Source
from synth_eval_spark.values.decoding import Decoder
from synth_eval_spark.values.parsing import column_key
from synth_eval_spark.values.person_ids import PERSON, person_ids

MOST_ROWS_LISTED = 200_000  # Of each table. They all come to the driver.


def ids_behind(people: Table, keys: tuple[str, ...], digests: Ints, most: int) -> dict[int, list[int]]:
    """For each digest of a table of people, the ids of up to `most` of those who have it."""
    if keys == (PERSON,):
        return {person: [person] for person in digests.tolist()}
    rows = rows_with(people, keys, digests).selectExpr("digest", f"{people.fields[PERSON].slot} as person")
    numbered = rows.selectExpr("*", "row_number() over (partition by digest order by person) as place")
    ids = defaultdict(list)
    for row in sorted(numbered.where(f"place <= {most}").collect()):
        ids[row.digest].append(row.person)
    return ids


def rows_of_people(table: Table, source: Source, ids: Ints, shown: list[str]) -> pa.Table:
    """Each row has the `rank` of its person among the ids, from 0, and the SQL in `shown`."""
    fields = [field for field in table.fields.values() if field.type]
    keys = [
        column_key(source.order or source.person),
        column_key(source.person),
        *(each.key for each in source.columns),
    ]
    frame, decoder = hand_over(table, keys, carried=[f"{field.sql} as {field.slot}" for field in fields])
    schema = ", ".join([*(f"{field.slot} {field.type}" for field in fields), "rank long, position double"])
    rows = run_kernel(frame, partial(_keep, decoder, [field.slot for field in fields], ids), schema)
    in_order = rows.orderBy("rank", "position", *(field.slot for field in fields))
    return collect_arrow(in_order.limit(MOST_ROWS_LISTED).selectExpr("rank", *shown))


def _keep(decoder: Decoder, slots: list[str], ids: Ints, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch, source in decoder.with_sources(batches):
        ranks = positions(person_ids(batch, 1), ids, -1)
        kept = np.flatnonzero(ranks >= 0)
        rows = source.select(slots).take(kept).append_column("rank", pa.array(ranks[kept]))
        yield from rows.append_column("position", pa.array(batch.columns[0].numbers()[kept])).to_batches()
