"""Repeat Hu's experiment: train CTGAN and REaLTabFormer on a cohort, and evaluate both. Run it with `make study`."""

import argparse
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import study_generators
import study_mimic

import synth_eval_spark
from synth_eval_spark.demo.cohort import QUASI_IDENTIFIERS, patients

HOLDOUT_SHARE = 0.2


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mimic", type=Path, help="folder of your own MIMIC-III or -IV files (default: simulated)")
    parser.add_argument("--rows", type=int, default=58_977, help="size of the simulated cohort")
    parser.add_argument("--realtabformer", choices=["paper", "small"], help="default: paper with a GPU, else small")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--output", type=Path, default=Path("study-output"))
    parser.add_argument("--reuse", action="store_true", help="keep the samples that are already in the output folder")
    return parser.parse_args()


def sampled(path: Path, reuse: bool, generate: Callable[[], pd.DataFrame]) -> str:
    if not (reuse and path.exists()):
        started = time.monotonic()
        generate().to_parquet(path, index=False)
        print(f"{path.stem}: trained and sampled in {time.monotonic() - started:.0f} s", file=sys.stderr)
    return str(path)


def main() -> None:
    options = arguments()
    seed, output = options.seed, options.output
    cohort = (
        study_mimic.cohort(options.mimic) if options.mimic else pd.DataFrame(patients(np.arange(options.rows), seed))
    )
    holdout = cohort.sample(frac=HOLDOUT_SHARE, random_state=seed)
    train = cohort.drop(holdout.index).reset_index(drop=True)
    output.mkdir(parents=True, exist_ok=True)
    print("CTGAN is under the Business Source License 1.1: check that it allows your use.", file=sys.stderr)

    def realtabformer() -> pd.DataFrame:
        size = options.realtabformer or ("paper" if study_generators.has_gpu() else "small")
        return study_generators.realtabformer(train, seed, size)

    candidates = {
        "CTGAN": sampled(output / "ctgan.parquet", options.reuse, lambda: study_generators.ctgan(train, seed)),
        "REaLTabFormer": sampled(output / "realtabformer.parquet", options.reuse, realtabformer),
    }
    result = synth_eval_spark.evaluate(
        train,
        candidates,
        holdout,
        quasi_identifiers=[name for name in QUASI_IDENTIFIERS if name in train],  # MIMIC-IV has no religion.
        sensitive=["sepsis", "overdose"],
        dataset="MIMIC" if options.mimic else "simulated patients (not MIMIC)",
        seed=seed,
        json=output / "run.json",
        html=output / "report.html",
    )
    print(result)


if __name__ == "__main__":
    try:
        main()
    except synth_eval_spark.InputError as error:
        sys.exit(str(error))
