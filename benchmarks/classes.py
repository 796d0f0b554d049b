"""Identity alone on 2 x 3M x 12, where nearly every class is one row, beside where classes are large."""

from data import QUASI_IDENTIFIERS, table
from harness import timed

from synth_eval_spark import evaluate

NEARLY_UNIQUE = ["c0", "c2", "n0", "n1"]


def better_of_two(known):
    tables = [table(3_000_000, 8, 4, seed) for seed in (0, 1)]
    runs = (timed(lambda: evaluate(*tables, quasi_identifiers=known, only="identity", engine="auto")) for _ in range(2))
    return min(seconds for seconds, _ in runs)


if __name__ == "__main__":
    coarse, fine = better_of_two(QUASI_IDENTIFIERS), better_of_two(NEARLY_UNIQUE)
    print(f"coarse: {coarse:.1f} s; nearly unique: {fine:.1f} s, {fine / coarse:.1f} x as long")
