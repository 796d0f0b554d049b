"""The part of `make trial` that plants leaks of a few people, and checks each run's claim of what it would see."""

import numpy as np
import pandas as pd
from trial_candidates import Maker
from trial_tables import SHAPES

from synth_eval_spark import evaluate

ROWS, PEOPLE, PLANTINGS = 16_000, (25, 50, 200), 3


def _unusual(make, people):
    """Those whose categories, and tenths of each measure, are the rarest."""
    cells = make.real.assign(**{name: pd.cut(make.real[name], 10) for name in make.measures})
    cells = cells.drop(columns=["record", "seen"], errors="ignore").astype(str)
    surprise = -sum(np.log(cells[name].map(cells[name].value_counts(dropna=False))) for name in cells)
    return make.renumbered(make.real.loc[surprise.nlargest(people).index].reset_index(drop=True))


KINDS = {
    "verbatim": lambda make, people: make.some(people / ROWS),
    "jittered": lambda make, people: make.jittered(make.some(people / ROWS)),
    "a column redrawn": lambda make, people: make.redrawn(make.some(people / ROWS)),
    "the most unusual, verbatim": _unusual,
}


def _run(make, leaks):
    """Whether `exposed_people` failed each, and its `smallest_leak_seen`."""
    tables = {str(place): make.among_fresh(rows) for place, rows in enumerate(leaks)}
    result = evaluate(make.real, tables, make.holdout, only=["copies"])
    checks, scores = result.checks.query("metric == 'exposed_people'"), result.scores
    return list(checks["outcome"] == "fail"), list(scores.query("metric == 'smallest_leak_seen'")["value"])


def few_in_one_table(shape, seed):
    rng, population = np.random.default_rng([seed, list(SHAPES).index(shape)]), SHAPES[shape]
    make = Maker(population, population(ROWS, rng), population(ROWS // 4, rng), rng)
    cases = [(kind, people) for kind in KINDS for people in PEOPLE]
    found, smallest = _run(make, [*(KINDS[kind](make, people) for kind, people in cases), make.fresh(1)])
    rows = [{"kind": kind, "people": people, "found": each} for (kind, people), each in zip(cases, found, strict=False)]
    shares = [share for share in (1, 0.5) for _ in range(PLANTINGS)]
    found, _ = _run(make, [make.some(round(smallest[-1] * share) / ROWS) for share in shares])
    rows += [
        {"claimed": smallest[-1], "share": share, "found": each} for share, each in zip(shares, found, strict=True)
    ]
    return pd.DataFrame(rows).assign(shape=shape)


def _tally(rows):
    return f"{rows['found'].sum()} of {len(rows)}"


def by_size(found):
    """Headings and rows. The dense table is apart, since few people stand out in it."""
    planted = found.dropna(subset="kind").assign(
        table=lambda rows: np.where(rows["shape"] == "dense", "dense", "others")
    )
    groups = planted.groupby(["table", "kind"], sort=False)
    rows = [[*names, *(_tally(own[own["people"] == people]) for people in PEOPLE)] for names, own in groups]
    return ["Tables", "Leak", *(f"{people} people" for people in PEOPLE)], rows


def by_claim(found):
    rows = [
        [
            shape,
            ", ".join(f"{claim:.0f}" for claim in own["claimed"].unique()),
            *(_tally(own[own["share"] == share]) for share in (1, 0.5)),
        ]
        for shape, own in found.dropna(subset="claimed").groupby("shape", sort=False)
    ]
    return ["Table", "`smallest_leak_seen`", "So many copies failed", "Half as many failed"], rows
