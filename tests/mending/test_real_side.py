"""Real's side is worked out once in a mend, also where its rows are first changed or brought together."""

from itertools import product

import numpy as np
import pytest

from synth_eval_spark.engine.keeping import Lifetime
from synth_eval_spark.inputs.recalling import EarlierRuns
from tests.support.episodes import visiting
from tests.support.tables import same
from tests.support.tries import Tries, patients

pytestmark = pytest.mark.slow


def visits(seed):
    everyone, own = visiting(250, seed)
    return own.merge(everyone)[["patient", "seen", "sex", "cost"]].assign(site=1)


def test_coarsened_tables_are_recalled_until_the_rule_changes(spark, monkeypatch):
    by_five, by_ten = ({"coarsened": {"age": {"band": band}}} for band in (5, 10))
    with Lifetime() as kept:
        tries = Tries(spark, EarlierRuns(kept), monkeypatch, patients(0), patients(1), quasi_identifiers=["sex", "age"])
        tries.next(patients(2, 5), **by_five)
        tries.next(patients(2, 10), **by_ten)
        later = tries.next(patients(3, 10), **by_ten)
        assert tries.passes_made() - {"fetch"} == {"search_partition"}
        assert later == same(tries.fresh(patients(3, 10), **by_ten))


def test_so_are_people_who_have_several_rows(spark, monkeypatch):
    options = {"quasi_identifiers": "sex", "person": ["site", "patient"], "order": "seen"}
    with Lifetime() as kept:
        tries = Tries(spark, EarlierRuns(kept), monkeypatch, visits(0), visits(1), **options)
        tries.next(visits(2))
        later = tries.next(visits(3))
        assert tries.passes_made() - {"fetch"} == {"search_partition"}
        assert later == same(tries.fresh(visits(3)))


def test_a_try_that_drops_the_notes_scores_as_a_fresh_run_though_only_a_release_still_has_some(spark, monkeypatch):
    def with_notes(seed):
        known = [f"{a}{b}{c}ing" for a, b, c in product("bdfgk", repeat=3)]
        words = np.random.default_rng(seed).choice(known, (300, 12))
        return patients(seed).assign(notes=list(map(" ".join, words)))

    options = {"quasi_identifiers": "sex", "sensitive": "job", "population": patients(4), "released": [with_notes(5)]}
    with Lifetime() as kept:
        tries = Tries(spark, EarlierRuns(kept), monkeypatch, with_notes(0), with_notes(1), **options)
        tries.next(with_notes(2))
        assert "deal" in tries.passes_made()
        dropped = with_notes(2).drop(columns=["notes", "income"])
        assert tries.next(dropped) == same(tries.fresh(dropped))
