"""People with many rows: how a run grows with them, and how often a split by person is taken for a fair one."""

import logging
import sys
from collections import Counter
from contextlib import nullcontext

from data import FOLDER
from harness import peak_memory, plain_session, timed

from synth_eval_spark import evaluate
from synth_eval_spark.config.settings import Settings
from synth_eval_spark.demo.candidates import episode_tables
from synth_eval_spark.engine.embedded.session import embedded_session
from synth_eval_spark.engine.spark.session import get_session
from synth_eval_spark.inputs.all_tables import open_tables
from synth_eval_spark.inputs.split import split

KNOWN = ["ethnicity", "gender"]
SPLITS = 20


def tables(spark, people, seed=0):
    """For real, the holdout and a candidate: the paths of the people, and of 3.5 episodes for each."""
    made = episode_tables(spark, people, seed)
    paths = {name: [FOLDER / f"{kind}-{people}-{seed}-{name}" for kind in ("people", "episodes")] for name in made}
    for name in ("real", "holdout", "faithful"):
        for frame, path in zip(made[name], paths[name], strict=True):
            if not (path / "_SUCCESS").exists():
                frame.write.mode("overwrite").parquet(str(path))
    return paths["real"], paths["holdout"], paths["faithful"]


def run(real, holdout, synthetic, **options):
    episodes = {"real": real[1], "holdout": holdout[1], "synthetic": synthetic[1], "order": "admitted"}
    options |= {"person": "patient_id", "linked": {"episodes": episodes}, "quasi_identifiers": KNOWN}
    return evaluate(real[0], synthetic[0], holdout[0], **options)


def scale(people=2_900_000):
    spark, times = plain_session("4g"), []
    run(*tables(spark, 1000))  # To warm the session.
    for count in (int(people) // 10, int(people)):
        paths = tables(spark, count)
        with peak_memory() as peaks:
            seconds, result = timed(lambda paths=paths: run(*paths, sensitive=["episodes.diagnosis"]))
        times.append(seconds)
        rows = next(each.rows for each in result._record.run.inputs if each.name == "episodes.real")
        memory = ", ".join(f"{role} {megabytes:,} MB" for role, megabytes in peaks.items())
        print(f"{count:,} people, {rows:,} episodes: {seconds:.0f} s; peak {memory}; {result.verdicts}", flush=True)
    print(f"Ten times the people take {times[1] / times[0]:.1f} times as long")


def splits(people=5000):
    spark, tally = get_session({"spark.sql.shuffle.partitions": "2"}, (), delta=False), Counter()
    for seed in range(SPLITS):
        everyone, _, fresh = tables(spark, int(people), seed)
        sides = [[path.with_name(f"{path.name}-{side}") for path in everyone] for side in ("train", "held")]
        for part, path in enumerate(everyone):
            settings = Settings.parse({"real": path, "person": "patient_id", "seed": seed})
            for side, frame in zip(
                sides, split(open_tables(spark, settings, print).real, 0.2, settings, ("patient_id",)), strict=True
            ):
                frame.write.mode("overwrite").parquet(str(side[part]))
        result = run(*sides, fresh)
        outcome = result._record.run.holdout, result.verdicts["synthetic"], result.usable["synthetic"]
        tally[outcome] += 1
        print(seed, *outcome, result.reasons["synthetic"][0], flush=True)
    print("By (holdout, verdict, usable):", dict(tally))


if __name__ == "__main__":
    logging.getLogger("synth_eval_spark").setLevel(logging.ERROR)
    job, *sizes = (each for each in sys.argv[1:] if each != "--embedded")
    with embedded_session() if "--embedded" in sys.argv and job == "splits" else nullcontext():
        {"scale": scale, "splits": splits}[job](*sizes)
