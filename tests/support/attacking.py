"""The audit's attacker on pandas frames, with no engine."""

from functools import partial

import numpy as np
import pandas as pd

from synth_eval_spark.arrays import row_digests
from synth_eval_spark.families.audit.attacking import attack
from synth_eval_spark.families.audit.signs.coding import Rows
from synth_eval_spark.families.audit.signs.gathering import Pool, gather
from synth_eval_spark.families.audit.targets import Targets
from synth_eval_spark.search.sampling import QueryRows


def as_rows(*tables):
    every = pd.concat([table[list(tables[0])] for table in tables], ignore_index=True)
    keys = np.array([pd.factorize(every[name])[0] for name in every], np.int64)
    ordered = (every[name] if every[name].dtype.kind in "ifM" else np.full(len(every), np.nan) for name in every)
    numbers = np.array([pd.to_numeric(each) for each in ordered], np.float64)
    cuts = np.cumsum([len(table) for table in tables])[:-1]
    return [Rows(*each) for each in zip(np.split(keys, cuts, axis=1), np.split(numbers, cuts, axis=1), strict=True)]


def look(rows, matcher):
    return matcher.match(matcher.coder(rows), np.ones(rows.keys.shape[1], np.int64))


def targets_of(real, holdout, most=20_000):
    def drawn(rows):
        matrix = np.vstack([rows.keys, rows.numbers.view(np.int64)])
        matrix = matrix[:, np.random.default_rng(0).permutation(matrix.shape[1])[:most]].copy()
        return QueryRows.distinct(*row_digests(list(matrix)), matrix, np.ones(matrix.shape[1], np.int64))

    return Targets.of(drawn(real), drawn(holdout), list(map(str, range(len(real.keys)))), len(real.keys), 0)


def gathered(real, holdout, tables, known=(), secrets=()):
    """The targets, and what was seen of them in each of the tables, by name."""
    ours, theirs, *made = as_rows(real, holdout, *tables.values())
    places = (tuple(map(list(real).index, names)) for names in (known, secrets))
    pool = Pool([partial(look, ours), partial(look, theirs)], len(real) + len(holdout), *places)
    targets = targets_of(ours, theirs)
    looks = {name: partial(look, rows) for name, rows in zip(tables, made, strict=True)}
    return targets, gather(targets.rows, pool, looks, 0)


def attacked(real, holdout, synthetic, known=(), secrets=()):
    targets, found = gathered(real, holdout, {"made": synthetic}, known, secrets)
    return attack(targets, found.signs("made"), found.own_signs("made"))


def named_at(ranked, false_alarms):
    """The share of real's people who are named before that share of the holdout's."""
    wrongly = np.cumsum(ranked.holdout) / ranked.holdout.sum()
    return ranked.real[wrongly <= false_alarms].sum() / ranked.real.sum()


def area(ranked):
    ahead = np.cumsum(ranked.real) - ranked.real / 2
    return ahead @ ranked.holdout / ranked.real.sum() / ranked.holdout.sum()
