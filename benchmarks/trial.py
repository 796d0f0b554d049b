"""How often the verdict is right, on candidates whose truth is known. `make trial` runs this.

It prints the tables of docs/verdict.md, and exits 1 if a gross leak passes, or if under 95% of honest candidates
do or over 1% fail.
"""

import argparse
import logging
import sys
from contextlib import nullcontext

import numpy as np
import pandas as pd
from trial_candidates import GROSS, HONEST, SLIGHT, SMALL, Maker, honest, in_a_weak_run, leaks
from trial_few import by_claim, by_size, few_in_one_table
from trial_generators import by_generator
from trial_tables import FOR_THE_VERDICT, KNOWN, SHAPES

from synth_eval_spark import evaluate
from synth_eval_spark.engine.embedded.session import embedded_session

LEAST_HONEST_PASSES, MOST_HONEST_FAILURES = 0.95, 0.01
VERDICTS = ["pass", "inconclusive", "fail"]
SIZES = {4_000: 4, 16_000: 1}  # Real's rows, and the seeds for each. The holdout is a fifth of all people.
SEEDS_WITH_LEAKS = 2  # At the first size. False alarms are far rarer than misses, so they need the more tables.


def judged(make, candidates, holdout, **options):
    tables = {name: table for (name, _), table in candidates.items()}
    result = evaluate(make.real, tables, holdout, quasi_identifiers=KNOWN, only=FOR_THE_VERDICT, **options)
    return [
        {"candidate": name, "truth": truth, "verdict": result.verdicts[name], "reason": result.reasons[name][0]}
        for name, truth in candidates
    ]


def one_table(shape, rows, seed, with_leaks):
    rng, population = np.random.default_rng([seed, rows, list(SHAPES).index(shape)]), SHAPES[shape]
    make = Maker(population, population(rows, rng), population(rows // 4, rng), rng)
    weak = {"holdout": make.holdout, "queries": 20} if seed % 2 else {"holdout": make.holdout.head(30)}
    found = judged(make, honest(make) | (leaks(make) if with_leaks else {}), make.holdout)
    found += judged(make, in_a_weak_run(make), **weak) if with_leaks else []
    for each in found:
        if (each["verdict"] == "pass") != (each["truth"] in (HONEST, SMALL)) and each["truth"] in (HONEST, GROSS):
            print(f"{shape}, {rows}, seed {seed}: {each['candidate']}: {each['verdict']}. {each['reason']}", flush=True)
    return pd.DataFrame(found).assign(shape=shape)


def markdown(headings, rows):
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in [headings, ["---"] * len(headings), *rows]) + "\n"


def by_shape(found):
    def share(rows, truth, verdict):
        verdicts = rows.loc[rows["truth"] == truth, "verdict"]
        return f"{(verdicts == verdict).sum()} of {len(verdicts)}"

    columns = {
        "Gross leaks passed": (GROSS, "pass"),
        "Slight leaks passed": (SLIGHT, "pass"),
        "Honest failed": (HONEST, "fail"),
        "Honest inconclusive": (HONEST, "inconclusive"),
    }
    groups = [*found.groupby("shape", sort=False), ("all", found)]
    rows = [[shape, *(share(rows, *each) for each in columns.values())] for shape, rows in groups]
    return markdown(["Table", *columns], rows)


def by_candidate(found):
    groups = found.groupby(["truth", "candidate"], sort=False)["verdict"]
    rows = [[name, truth, *((verdicts == each).sum() for each in VERDICTS)] for (truth, name), verdicts in groups]
    return markdown(["Candidate", "Truth", *map(str.capitalize, VERDICTS)], sorted(rows, key=lambda row: row[1]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=0, help="another one gives other tables")
    parser.add_argument("--quick", action="store_true", help="one small table of each shape")
    parser.add_argument("--embedded", action="store_true", help="on that engine, which is faster")
    options = parser.parse_args()
    logging.getLogger("synth_eval_spark").setLevel(logging.ERROR)
    with embedded_session() if options.embedded else nullcontext():  # `evaluate` uses the session that is running.
        return trial(options)


def trial(options):
    sizes = {min(SIZES): 1} if options.quick else SIZES
    found = pd.concat(
        one_table(shape, rows, options.first_seed + seed, rows == min(SIZES) and seed < SEEDS_WITH_LEAKS)
        for rows, seeds in sizes.items()
        for seed in range(seeds)
        for shape in SHAPES
    )
    print("", by_shape(found), by_candidate(found), sep="\n", flush=True)
    few = pd.concat(few_in_one_table(shape, options.first_seed) for shape in SHAPES)
    print(markdown(*by_size(few)), markdown(*by_claim(few)), sep="\n")
    print(markdown(*by_generator(options.first_seed)))
    failed = (found["verdict"] == "fail").groupby(found["truth"]).mean()
    passed = (found["verdict"] == "pass").groupby(found["truth"]).mean()
    print(f"Passed: {passed[GROSS]:.1%} of gross leaks, and {passed[HONEST]:.1%} of honest candidates.")
    return int(passed[GROSS] > 0 or passed[HONEST] < LEAST_HONEST_PASSES or failed[HONEST] > MOST_HONEST_FAILURES)


if __name__ == "__main__":
    sys.exit(main())
