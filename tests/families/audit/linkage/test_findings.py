"""Planted leaks of a few people, found by the kernels without Spark."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from synth_eval_spark.families.audit.disguises.reading import Reading
from synth_eval_spark.families.audit.few import listing, reporting
from synth_eval_spark.families.audit.linkage.findings import strongest
from synth_eval_spark.model.roles import TableId
from tests.support.linking import batches, exposures, link, rarity_of
from tests.support.tables import among, jittered, people

REAL, HOLDOUT, FRESH = people(3000, 1), people(750, 2), people(3000, 3)


def found(*tables, **options):
    return {name: strongest(each.findings) for name, each in exposures(*tables, **options).items()}


def redrawn(table):
    chosen = np.arange(len(table)) % table.shape[1]
    return table.assign(**{name: table[name].mask(chosen == n, FRESH[name]) for n, name in enumerate(table)})


def test_a_few_copies_are_found_and_counted_and_honest_tables_are_not():
    rng = np.random.default_rng(0)
    leaks = {
        "verbatim": among(REAL[:80], FRESH),
        "jittered": among(jittered(REAL[:80]), FRESH),
        "redrawn": among(redrawn(REAL[:80]), FRESH),
    }
    honest = {"fresh": FRESH, "real values, dealt out again": REAL.apply(lambda each: rng.permutation(each.to_numpy()))}
    each = found(REAL, HOLDOUT, leaks | honest)
    assert [name for name in each if each[name].is_alarm] == list(leaks)
    assert all(0 < each[name].low <= 80 and 60 <= each[name].people <= 100 for name in leaks)


@pytest.mark.parametrize("holdout", [None, HOLDOUT], ids=["no holdout", "a holdout that was seen"])
def test_lookalikes_find_copies_where_a_holdout_can_not(holdout):
    seen = pd.concat([REAL[:40], HOLDOUT[:10]])
    each = found(REAL, holdout, {"fresh": FRESH, "leaky": among(seen, FRESH)})
    assert (each["fresh"].is_alarm, each["leaky"].is_alarm) == (False, True)


def test_the_smallest_leak_seen_is_seen_when_it_is_really_planted_and_half_of_it_is_not():
    real, holdout, fresh = (
        table[["age", "sex", "region", "job", "weight", "illness"]] for table in (REAL, HOLDOUT, FRESH)
    )
    smallest = exposures(real, holdout, {"fresh": fresh})["fresh"].smallest_seen
    sizes = [(size, seed) for size in (smallest, smallest // 2) for seed in range(5)]
    each = found(real, holdout, {key: pd.concat([fresh, real.sample(key[0], random_state=key[1])]) for key in sizes})
    alarms = [each[key].is_alarm for key in sizes]
    assert sum(alarms[:5]) >= 4 and sum(alarms[5:]) <= 1


def test_a_higher_limit_takes_a_larger_leak_to_fail():
    assert exposures(REAL, HOLDOUT, {"fresh": FRESH}, limit=100)["fresh"].smallest_seen > 100


def test_no_one_stands_out_in_a_dense_table():
    real, holdout = (table[["sex", "region", "illness"]] for table in (REAL, HOLDOUT))
    copy = exposures(real, holdout, {"copy": real})["copy"]
    assert copy.smallest_seen is None and not strongest(copy.findings).people


def test_releases_that_pass_one_by_one_fail_together_even_with_a_column_missing():
    files = [among(REAL[12 * n : 12 * n + 12], people(3000, 10 + n)) for n in range(5)]
    last = exposures(REAL, HOLDOUT, {"last": files[0]}, [files[1].drop(columns="job"), *files[2:]])["last"]
    assert not strongest(last.alone).is_alarm and strongest(last.together).people >= 55


def test_the_pairs_do_not_depend_on_the_order_or_batching_of_rows():
    def pairs(change, batch_rows):
        table = TableId("synthetic", "leaky")
        _, linkages = link(change(REAL), HOLDOUT, {table: change(among(REAL[:50], FRESH))}, batch_rows=batch_rows)
        return [(each.hits[table].pairs.row.tolist(), each.hits[table].pairs.bits.tolist()) for each in linkages]

    assert pairs(lambda table: table, 60_000) == pairs(lambda table: table[::-1], 1100)


def test_people_who_were_entered_twice_are_found_on_whichever_sides_they_fell():
    twice = people(40, 9)
    real, holdout = pd.concat([REAL, twice, twice[:25]]), pd.concat([HOLDOUT, twice[25:]])
    each = found(real, holdout, {"fresh": FRESH, "leaky": among(twice, FRESH)})
    assert (each["fresh"].is_alarm, each["leaky"].people) == (False, pytest.approx(40, abs=2))


def test_fresh_people_pass_against_a_table_whose_duplicates_were_removed():
    names = ["age", "sex", "region", "job", "weight"]
    pool, fresh = people(12_000, 1)[names].drop_duplicates(), people(9000, 2)[names]
    assert len(fresh.merge(pool)) > 30 and not found(pool[:9000], pool[9000:], {"fresh": fresh})["fresh"].is_alarm


def test_an_honest_release_of_a_few_of_many_columns_fails_no_one():
    def wide(rows, seed):
        return pd.DataFrame(np.random.default_rng(seed).integers(0, 8, (rows, 30))).rename(columns=str)

    assert not found(wide(2000, 1), wide(500, 2), {"fresh": wide(2000, 3)}, [wide(2000, 4).iloc[:, :7]])["fresh"].people


def listed(exposure, name, rows):
    """How many of the rows are suspects, whether listed or kept back, and how many suspects there are."""
    suspects = listing.suspects(exposure, TableId("synthetic", name), {"exposed_people": 0})
    digests = np.unique(np.concatenate([each.digests for each in suspects]))
    return np.isin(next(batches(rows)).digests(range(rows.shape[1])), digests).sum(), len(digests)


def test_copies_with_any_one_column_redrawn_are_listed_among_so_many_people_that_bands_would_lose_them():
    real, copies = people(160_000, 1), redrawn(people(160_000, 1)[:152])
    exposure = exposures(real, people(40_000, 2), {"leaky": among(copies, people(160_000, 3))})["leaky"]
    planted, every = listed(exposure, "leaky", copies)
    assert planted >= 145 and every <= 230
    kept, *_ = listing.suspects(exposure, TableId("synthetic", "leaky"), {"exposed_people": 0})
    assert planted - np.isin(next(batches(copies)).digests(range(8)), kept.digests).sum() >= 120


def test_deleting_the_listed_rows_clears_no_one_and_soon_nothing_is_listed():
    tables = {"verbatim": among(REAL[:200], FRESH), "jittered": among(jittered(REAL[:300]), FRESH)}
    counts = []
    for _ in range(3):
        for name, exposure in exposures(REAL, HOLDOUT, tables).items():
            assert strongest(exposure.findings).is_alarm
            _, *rows = listing.suspects(exposure, TableId("synthetic", name), {"exposed_people": 0})
            digests = next(batches(tables[name])).digests(range(REAL.shape[1]))
            is_listed = np.isin(digests, np.concatenate([each.digests for each in rows]))
            tables[name] = tables[name][~is_listed]
            counts.append(is_listed.sum())
    assert min(counts[:2]) >= 160 and max(counts[-2:]) <= 5


def test_what_is_kept_back_follows_the_check_that_failed():
    exposure, table = (
        exposures(REAL, HOLDOUT, {"leaky": among(REAL[:200], FRESH)})["leaky"],
        TableId("synthetic", "leaky"),
    )
    kept, *_ = listing.suspects(exposure, table, {"exposed_people": 100})
    assert kept.are_kept_back and len(set(kept.digests)) > 100
    (only,) = listing.suspects(exposure, table, {"membership_tpr": 0.025})
    assert 5 < len(set(only.digests)) < 40


def test_some_exact_fingerprint_lacks_each_column_and_they_take_the_place_of_banded_ones():
    plan, _ = link(REAL, HOLDOUT, {})
    assert len(plan.fingerprints) == 64
    assert all(any(place not in kept for kept in plan.fingerprints.exact) for place in range(REAL.shape[1]))


def test_a_value_is_as_rare_as_it_is_in_the_pool_unless_it_follows_another():
    rng = np.random.default_rng(0)
    area = rng.integers(0, 20_000, 100_000)
    table = pd.DataFrame({"area": area, "north": rng.random(20_000)[area], "own": rng.random(len(area))})
    area, north, own = (scale.shares @ scale.exact_bits for scale in rarity_of(table).scales)
    assert own == pytest.approx(np.log2(100_000), abs=0.1)
    assert sorted([area, north]) == pytest.approx([np.log2(32_000 / 16), np.log2(20_000)], abs=0.4)


def test_real_values_that_were_dealt_out_are_not_taken_for_copied_people_without_a_holdout():
    rng = np.random.default_rng(0)
    real = pd.DataFrame(rng.random((3000, 5))).rename(columns=str).assign(sequence=np.arange(3000))
    dealt = real.apply(lambda each: rng.permutation(each.to_numpy()))
    assert not found(real, None, {"dealt": dealt})["dealt"].is_alarm


def test_weak_evidence_of_the_same_people_adds_up_over_releases():
    def blurred(seed):
        rng = np.random.default_rng(seed)
        noisy = {name: REAL[name][:70] * rng.normal(1, 0.02, 70) for name in ("income", "weight")}
        days = pd.to_timedelta(rng.integers(-100, 100, 70), "D")
        return among(REAL[:70].assign(**noisy, admitted=REAL["admitted"][:70] + days), people(3000, 10 + seed))

    files = [blurred(seed) for seed in range(6)]
    last = exposures(REAL, HOLDOUT, {"last": files[0]}, files[1:])["last"]
    assert {each.ranked_by for each in last.findings if each.is_alarm} == {"sum"}
    planted, every = listed(last, "last", files[0][-70:])
    assert planted >= 45 and every <= 150


def test_honest_releases_add_up_to_nothing_even_if_one_is_released_again():
    files = [people(3000, 10 + seed) for seed in range(3)]
    assert not found(REAL, HOLDOUT, {"fresh": FRESH}, [FRESH, FRESH, *files])["fresh"].is_alarm


def in_pounds(table):
    return table.assign(weight=table["weight"] * 2, income=table["income"] * 4, age=table["age"] * 16)


def divided(by):
    return lambda values: replace(values, number=values.number / by, exact_key=None)


def test_a_few_copies_in_other_units_are_found_by_a_reading_and_listed_as_they_were_written():
    reading = Reading("its units undone", {0: divided(16), 3: divided(4), 4: divided(2)})
    leaky = in_pounds(among(REAL[:40], FRESH))
    candidates = {"unread": leaky, "read": leaky, "fresh": in_pounds(FRESH)}
    each = exposures(REAL, HOLDOUT, candidates, readings={"read": [reading], "fresh": [reading]})
    assert [name for name, own in each.items() if strongest(own.findings).is_alarm] == ["read"]
    assert listed(each["read"], "read", leaky[-40:])[0] == 40
    assert "its units undone" in next(reporting.scores(each["read"])).note
