"""What a mend's later tries gain by keeping real's side: a first run and a second, each with its own candidate.

With --spark, they run on Spark with a 4 GB heap.
"""

import sys
from contextlib import nullcontext

from data import QUASI_IDENTIFIERS, table
from harness import plain_session, timed
from scale import every_family

from synth_eval_spark.api import steps
from synth_eval_spark.api.options import parse_settings
from synth_eval_spark.engine.embedded.session import embedded_session
from synth_eval_spark.engine.keeping import Lifetime
from synth_eval_spark.inputs.recalling import EarlierRuns

ROWS = 2_000_000


def seconds(spark, rows, seed, earlier=None):
    given = every_family(rows) | {"quasi_identifiers": QUASI_IDENTIFIERS, "synthetic": table(rows, 8, 4, seed)}
    return timed(lambda: steps.run(spark, parse_settings(given), earlier))[0]


if __name__ == "__main__":
    session = nullcontext(plain_session("4g")) if "--spark" in sys.argv else embedded_session()
    with session as engine:
        seconds(engine, ROWS, 1)  # To warm the session, which on Spark goes on for a whole run.
        with Lifetime() as kept:
            runs = EarlierRuns(kept)
            first, later = seconds(engine, ROWS, 3, runs), seconds(engine, ROWS, 1, runs)
        alone = seconds(engine, ROWS, 1)
    print(f"3 x {ROWS:,} x 12: {alone:.0f} s alone, {first:.0f} s as a first try, {later:.0f} s as a later one")
