"""Rare values that a table gives away, found by the kernels without Spark."""

from collections import defaultdict

import numpy as np
import pandas as pd
import pytest

from synth_eval_spark.families.audit.few import listing, reporting
from synth_eval_spark.families.audit.linkage.findings import Exposure, strongest
from synth_eval_spark.families.audit.linkage.linking import A_FEW
from synth_eval_spark.families.audit.one_offs import plan
from synth_eval_spark.families.audit.one_offs.views import declared
from synth_eval_spark.model.roles import TableId
from tests.support.linking import batches
from tests.support.one_offs import one_offs

TABLE = TableId("synthetic", "table")


def named(rows, seed):
    rng = np.random.default_rng(seed)
    surnames = np.where(rng.random(rows) < 0.3, rng.integers(0, 10**9, rows), rng.integers(0, 200, rows))
    return pd.DataFrame(
        {
            "born": rng.integers(0, 27_000, rows),
            "area": [f"Z{n}" for n in rng.integers(0, 3000, rows)],
            "illness": [f"D{n}" for n in rng.integers(0, 60, rows)],
            "surname": [f"N{n}" for n in surnames],
            "income": rng.lognormal(10, 0.6, rows).round(2),
            "ratio": rng.normal(100, 1, rows),
        }
    )


REAL, HOLDOUT, FRESH = named(40_000, 1), named(10_000, 2), named(40_000, 3)


def exposure(candidate, real=REAL, holdout=HOLDOUT, **options):
    return Exposure.of([one_offs(real, holdout, {TABLE: candidate}, **options)], TABLE, [], 0, 20_000, 0)


def passed_through(values, into=FRESH):
    return into.assign(**{name: np.r_[values[name], into[name][len(values) :]] for name in values})


def digests(table):
    return np.concatenate([batch.digests(range(table.shape[1])) for batch in batches(table)]).tolist()


@pytest.mark.parametrize("batch_rows", [60_000, 170])
@pytest.mark.parametrize("person", [None, "person"])
def test_the_hits_are_those_of_a_plain_join(person, batch_rows):
    def table(rows, seed):
        rng = np.random.default_rng(seed)
        made = {"a": rng.integers(0, 2000, rows), "b": rng.zipf(1.3, rows) % 5000, "c": rng.random(rows)}
        return pd.DataFrame(made | ({"person": 1000 * seed + rng.integers(0, 300, rows)} if person else {}))

    def owners(own):
        return own[person].tolist() if person else digests(own)

    (real, holdout, candidate), views = (table(900, 1), table(300, 2), table(900, 3)), [["a"], ["b"], ["a", "b"]]
    expected = []
    for names in views:
        holders = defaultdict(set)
        for is_real, own in ((True, real), (False, holdout)):
            for value, owner in zip(own[names].itertuples(index=False), owners(own), strict=True):
                holders[value].add((owner, is_real))
        held = holders.keys() & set(candidate[names].itertuples(index=False))
        expected += [(tuple(names), *min(holders[value])) for value in held if len(holders[value]) <= A_FEW]
    hits = one_offs(real, holdout, {TABLE: candidate}, views, person, batch_rows).hits[TABLE]
    found = zip(hits.agreeing(np.arange(len(hits.pairs))), hits.pairs.person, hits.pairs.is_real, strict=True)
    assert sorted(found) == sorted(expected) and len(expected) > 300
    assert set(hits.pairs.row) <= set(owners(candidate))


LEAKS = {
    "rare surnames": REAL.loc[REAL["surname"].str.len() > 5, ["surname"]][:100],
    "the highest incomes": REAL.nlargest(100, "income")[["income"]],
    "numbers whose first digits are common": REAL[["ratio"]][:100],
}


@pytest.mark.parametrize("leak", LEAKS)
def test_a_few_real_values_are_found_named_and_listed(leak):
    candidate, (name,) = passed_through(LEAKS[leak]), LEAKS[leak]
    found = exposure(candidate)
    best = strongest(found.findings)
    assert best.is_alarm and best.low <= 100 and 75 <= best.people <= 135
    assert next(reporting.scores(found)).note == f"Values that hardly anyone else has give them away: {name!r}."
    kept, listed, *_ = listing.suspects(found, TABLE, {"exposed_people": 0})
    suspects = np.union1d(kept.digests, listed.digests)
    assert np.isin(digests(candidate[:100]), suspects).sum() >= 85 and len(suspects) <= 200
    assert min(len(kept.digests), len(listed.digests)) >= 40


def test_a_part_of_a_row_is_found_although_none_of_its_values_is_rare():
    known = ["born", "area", "illness"]
    found = exposure(passed_through(REAL[known][:80]), wanted=[["born"], ["area"], known[:2], known])
    assert (
        strongest(found.findings).is_alarm
        and "'born', 'area', 'illness' together" in next(reporting.scores(found)).note
    )


def test_every_value_dealt_out_is_counted_as_at_least_those_that_are_listed(monkeypatch):
    monkeypatch.setattr(plan, "_MOST_FOR_A_STRATUM", 300)
    best = strongest(exposure(FRESH.assign(income=REAL["income"].to_numpy()[::-1]), wanted=[["income"]]).findings)
    assert best.is_alarm and best.people < 5000 and best.high == len(REAL) + len(HOLDOUT)


def test_a_copy_in_single_precision_still_counts():
    candidate = passed_through(LEAKS["the highest incomes"]).astype({"income": np.float32})
    assert strongest(exposure(candidate, wanted=[["income"]]).findings).is_alarm


def test_rows_that_several_people_share_are_found():
    real, holdout = (pd.concat([table[:4000], *[table[: len(table) // 100]] * 4]) for table in (REAL, HOLDOUT))
    copies = passed_through(REAL[:60], FRESH[:4000])
    found = exposure(copies, real, holdout[len(holdout) - 1400 :])
    assert strongest(found.findings).is_alarm


def test_one_person_with_many_rare_values_counts_once():
    real, holdout, fresh = (
        table[["ratio"]].assign(person=10**6 * side + np.arange(len(table)) // 100)
        for side, table in enumerate((REAL, HOLDOUT, FRESH))
    )
    found = exposure(passed_through(real[["ratio"]][:500], fresh), real, holdout, wanted=[["ratio"]], person="person")
    assert not strongest(found.findings).is_alarm


def test_honest_tables_raise_no_alarm_even_where_every_value_is_taken():
    numbers = np.random.default_rng(0).permutation(10_000)
    real, holdout = REAL[:8000].assign(serial=numbers[:8000]), HOLDOUT[:2000].assign(serial=numbers[8000:])
    tables = {TableId("synthetic", str(n)): named(8000, 10 + n).assign(serial=np.arange(8000) + n) for n in range(12)}
    linkage = one_offs(real, holdout, tables)
    assert not any(strongest(Exposure.of([linkage], each, [], 0, 20_000, 0).findings).is_alarm for each in tables)


def test_the_declared_views_are_the_known_columns_alone_and_with_each_secret():
    assert list(declared("abcde", {"b", "d", "z"}, {"a", "e"})) == [(1, 3), (0, 1, 3), (1, 3, 4)]
    assert not list(declared("abcde", set(), {"a"}))
