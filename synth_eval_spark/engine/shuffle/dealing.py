"""The executors' half of joins that share their passes and their shuffle. A bucket's number says whose it is."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pyarrow as pa

from synth_eval_spark.arrays import Array
from synth_eval_spark.engine.shuffle.buckets import Buckets, Pile, Reducer, Run, reduce_buckets
from synth_eval_spark.model.summary import Key, Partial, Summary
from synth_eval_spark.values.decoding import Batch

Records = Callable[[Batch], Iterable[Array]]
_BITS_OF_A_BUCKET = 32


def buckets_of(join: int, records: float) -> Buckets:
    """Each join starts one further on, or the only buckets of small joins would all go to one reader."""
    return Buckets(Buckets.for_records(records).count, first=(join << _BITS_OF_A_BUCKET) + join)


@dataclass(frozen=True)
class Dealer:
    """What one join takes from a pass over one table."""

    places: tuple[int, ...]  # Of its columns, among those that the pass reads.
    records: Records
    buckets: Buckets
    turn: int = 0


def deal(dealers: Sequence[Dealer], batches: Iterable[Batch]) -> Iterator[pa.RecordBatch]:
    piles = [(dealer, Pile()) for dealer in dealers]
    for batch in batches:
        for dealer, pile in piles:
            for records in dealer.records(Batch([batch.columns[place] for place in dealer.places], batch.repeats)):
                yield from dealer.buckets.scatter(pile.add(records), dealer.turn)
    for dealer, pile in piles:
        yield from dealer.buckets.scatter(pile.take(), dealer.turn)


def sum_up(joins: Sequence[tuple[Reducer[Partial], np.dtype]], runs: Iterable[Run]) -> Iterator[Partial]:
    """Each key gets its join's number as a last place."""
    for number, own in groupby(runs, lambda run: run[0] >> _BITS_OF_A_BUCKET):
        reducer, layout = joins[number]
        yield from (key.at(number).holding(state) for key, state in reduce_buckets(reducer, layout, own))


def apart(summary: Summary, joins: int) -> list[Summary]:
    """What `sum_up` gave for each join, under the keys that its reducer used."""
    summaries = [Summary() for _ in range(joins)]
    for key, state in summary.states.items():
        summaries[key.index[-1]].states[Key(key.name, key.index[:-1])] = state
    return summaries
