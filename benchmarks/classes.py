"""Identity alone on 2 x 3M x 12, where nearly every class is one row, beside where classes are large."""

from data import QUASI_IDENTIFIERS, table
from harness import timed

from synth_eval_spark import evaluate

NEARLY_UNIQUE = ["c0", "c2", "n0", "n1"]


def better_of_two(known):
    tables = [table(3_000_000, 8, 4, seed) for seed in (0, 1)]
    runs = (timed(lambda: evaluate(*tables, quasi_identifiers=known, only="identity", engine="auto")) for _ in range(2))
    seconds, result = min(runs, key=lambda run: run[0])
    print(f"{', '.join(known)}: {seconds:.1f} s, {result._record.run.engine}")
    return seconds


if __name__ == "__main__":
    coarse, fine = better_of_two(QUASI_IDENTIFIERS), better_of_two(NEARLY_UNIQUE)
    print(f"Nearly unique classes take {fine / coarse:.1f} x as long.")
