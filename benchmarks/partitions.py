"""A worker's peak memory while it merges many partitions' states. Name the number of partitions, or take 2,000.

The kernel does no work, and only gives a state of 512 kB, twice that of a slice of the pairs' tables.
"""

import sys
from functools import partial

import numpy as np
from harness import peak_memory

from synth_eval_spark.engine.partials import PARTIAL_SCHEMA, partials
from synth_eval_spark.engine.shuffle.merging import merged
from synth_eval_spark.engine.spark.session import get_session
from synth_eval_spark.model.summary import Key

COUNTS = Key("counts")
LENGTH = 2**16
MOST_MEGABYTES = 1024  # What serverless compute allows.


def numbered_state(batches):
    for batch in batches:
        yield COUNTS.holding(np.arange(LENGTH) + batch[0].to_numpy().sum())


def main(partitions=2000):
    rows = get_session({}, (), delta=False).range(partitions, numPartitions=partitions)
    with peak_memory() as peaks:
        (summary,) = merged([rows.mapInArrow(partial(partials, numbered_state), PARTIAL_SCHEMA)])
    print(f"{partitions:,} partitions: peak", ", ".join(f"{role} {size:,} MB" for role, size in peaks.items()))
    if not np.array_equal(summary[COUNTS], np.arange(LENGTH) * partitions + sum(range(partitions))):
        sys.exit("The sum is wrong")
    if peaks["worker"] >= MOST_MEGABYTES:
        sys.exit("A worker took too much")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
