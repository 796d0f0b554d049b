"""The search for one-offs on pandas tables, with a sort in place of the shuffle."""

import numpy as np
import pandas as pd

from synth_eval_spark.families.audit.linkage.ranking import Pool
from synth_eval_spark.families.audit.one_offs import views
from synth_eval_spark.families.audit.one_offs.kernel import VALUE
from synth_eval_spark.families.audit.one_offs.plan import Plan as OneOffs
from synth_eval_spark.model.roles import HOLDOUT, REAL
from tests.support import linking
from tests.support.linking import batches


def one_offs(real, holdout, others, wanted=None, person=None, batch_rows=60_000, sampled=32_000):
    """The linkage by rare values. Without `wanted`, each column is a view, and so are whole rows."""
    tables, names = {REAL: real, HOLDOUT: holdout} | others, [name for name in real if name != person]
    pool = pd.concat([real, holdout])[names + [person] * bool(person)]
    numeric = [pd.api.types.is_numeric_dtype(pool[name]) and name != person for name in pool]
    share = sampled / len(pool)
    values, _ = linking.sampled(pool, numeric, share, 0)
    sample = views.Sample(values, values[-1] if person else np.arange(values.shape[1]), share)
    places = [tuple(map(names.index, each)) for each in wanted or ([name] for name in names)]
    chosen = views.learn(places, wanted is None, numeric[: len(names)], sample)
    held = {table: tuple(place for place, name in enumerate(names) if name in frame) for table, frame in tables.items()}
    size = {table: frame[person].nunique() if person else len(frame) for table, frame in tables.items()}
    rows = {table: len(frame) for table, frame in tables.items()}
    plan = OneOffs(names, numeric, chosen, rows, held, Pool(size[REAL], size[HOLDOUT]), size, bool(person))
    sides = [
        (plan.rare_values(table), list(batches(frame[[name for name in pool if name in frame]], batch_rows)))
        for table, frame in tables.items()
    ]
    return plan.linkage(linking.joined(sides, VALUE, plan.records, plan.tallying))
