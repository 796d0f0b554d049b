"""Real's side is worked out once in a mend, also where its rows are first changed or brought together."""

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
