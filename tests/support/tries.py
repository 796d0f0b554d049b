"""Runs that follow each other as a mend's do, and the passes that they make over real and the holdout."""

import threading

import numpy as np

from synth_eval_spark.api import steps
from synth_eval_spark.api.options import parse_settings
from synth_eval_spark.engine import transport
from synth_eval_spark.engine.partials import partials
from synth_eval_spark.engine.snapshot.files import in_turn
from tests.support.tables import people, values


def patients(seed, band=1):
    table = people(300, seed)[["age", "sex", "job", "income"]]
    numbers = np.random.default_rng(seed).integers(10**9, 10**10, 300)
    return table.assign(age=table["age"] // band * band, nhs_number=numbers)


class Tries:
    def __init__(self, spark, earlier, monkeypatch, real, holdout, **options):
        self.spark, self.earlier, self.options = spark, earlier, options | {"real": real, "holdout": holdout}
        self.passes, source, run_kernel, is_real = [], transport._source, transport.run_kernel, threading.local()

        def watched_source(table, *given):
            is_real.table = table.id.role != "synthetic"
            return source(table, *given)

        def watched_kernel(frame, decoding, schema):
            self.passes += [decoding.args[1]] * is_real.table
            return run_kernel(frame, decoding, schema)

        monkeypatch.setattr(transport, "_source", watched_source)
        monkeypatch.setattr(transport, "run_kernel", watched_kernel)

    def fresh(self, synthetic, **changed):
        return self._scores(synthetic, None, changed)

    def next(self, synthetic, **changed):
        self.passes.clear()
        return self._scores(synthetic, self.earlier, changed)

    def _scores(self, synthetic, earlier, changed):
        settings = parse_settings(self.options | {"synthetic": synthetic, "queries": 200} | changed)
        return values(steps.run(self.spark, settings, earlier))

    def passes_made(self):
        """A later run should only fetch the people who were linked to its candidate, and search for its neighbours."""
        kernels = (each.args[1] if each.func is in_turn else each for each in self.passes)
        kernels = (each.args[0].args[0] if each.func is partials else each for each in kernels)
        return {getattr(each, "func", type(each)).__name__ for each in kernels}
