"""The corrected differences, without Spark."""

import numpy as np
import pytest

from synth_eval_spark.counting.counts import Classes
from synth_eval_spark.counting.pair_tables import contingency
from synth_eval_spark.families.fidelity.distances import hellinger
from synth_eval_spark.families.fidelity.gaps import Links, column_gaps, hellinger_by_chance, link_gaps
from synth_eval_spark.families.fidelity.pairs import cramers_v
from synth_eval_spark.families.histories import formulas as histories

SIZES = [(10_000, 200), (10_000, 1000), (300, 10_000)]


def shares(levels, skew):
    each = np.arange(1.0, levels + 1) ** -skew
    return each / each.sum()


def is_usable(gaps, limit):
    return gaps.mean <= gaps.allowed(limit)


def columns(rng, sizes, in_real, in_own):
    cells = []
    for _ in range(4):
        real, own = rng.multinomial(sizes[0], in_real), rng.multinomial(sizes[1], in_own)
        cells.append(Classes.of_cells(np.r_[real[real > 0], 0], np.r_[own[real > 0], own[real == 0].sum()]))
    chance = [hellinger_by_chance(each, 1, 1) for each in cells]
    return column_gaps(list("abcd"), np.array(list(map(hellinger, cells))), chance, chance)


def links(tables):
    found = [contingency(table, table) for table in tables]
    rows = [(cramers_v(each), each.rows, each.levels - 1, each.most_levels - 1, each.sparseness) for each in found]
    return Links(*np.array(rows).T)


def pairs(rng, sizes, each, *strengths):
    joints = [strength * np.diag(each) + (1 - strength) * np.outer(each, each) for strength in strengths]
    tables = [rng.multinomial(n, p.ravel(), 3).reshape(3, *p.shape) for n, p in zip(sizes, joints, strict=True)]
    return link_gaps([("a", "b")] * 3, *map(links, tables), np.ones(3), 1)


@pytest.mark.parametrize("sizes", SIZES)
@pytest.mark.parametrize(("levels", "skew"), [(2, 0), (20, 0), (100, 0), (100, 1.5)])
def test_fresh_rows_are_usable_at_any_size_and_lost_links_or_categories_are_not(sizes, levels, skew):
    rng, each = np.random.default_rng(0), shares(levels, skew)
    halved = each * (np.arange(levels) % 2) / each[1::2].sum()
    for _ in range(10):
        assert is_usable(columns(rng, sizes, each, each), 0.1)
        assert all(is_usable(pairs(rng, sizes, each, strength, strength), 0.05) for strength in (0, 0.5))
        assert not is_usable(columns(rng, sizes, each, halved), 0.1)
        assert not any(is_usable(pairs(rng, sizes, each, *both), 0.05) for both in ((0.5, 0), (0, 0.9)))


def test_a_square_table_has_bergsma_s_v_and_a_perfect_link_stays_one():
    table = np.array([[9, 1, 2], [2, 6, 3], [1, 2, 8]])
    rows, free = table.sum(), 2
    expected = (
        (contingency(table, table).chi_square / rows - free**2 / (rows - 1)) / (free - free**2 / (rows - 1))
    ) ** 0.5
    nested = 2 * np.eye(3, dtype=int).repeat(20, axis=0)
    assert links([table, nested]).corrected(np.ones(2)) == pytest.approx([expected, 1])


def test_with_many_rows_the_correction_and_the_allowance_vanish():
    rng, sizes = np.random.default_rng(0), (10**7, 10**7)
    found = pairs(rng, sizes, shares(20, 0), 0.3, 0.24)
    assert found.mean == pytest.approx(0.06, abs=0.001) and found.allowed(0.05) == 0.05


def test_chance_excuses_no_table_however_small_and_no_limit_however_strict():
    found = pairs(np.random.default_rng(0), (10_000, 10), shares(3, 0), 0, 0)
    assert (found.allowed(0.05), found.allowed(0)) == (0.2, 0)


@pytest.mark.parametrize("sizes", SIZES)
def test_what_chance_gives_a_history_is_what_fresh_people_score(sizes):
    rng, each = np.random.default_rng(0), shares(1600, 0.5)
    halves, own = rng.multinomial(sizes[0] // 2, each, 2), rng.multinomial(sizes[1], each)
    fresh = histories.total_variation(halves.sum(axis=0) / sizes[0], own / sizes[1])
    assert histories.by_chance(histories.total_variation, halves, own) == pytest.approx(fresh, abs=0.05)


def test_a_handful_of_rows_is_not_excused_whatever_it_holds():
    rng, each = np.random.default_rng(0), shares(20, 0)
    assert not is_usable(columns(rng, (5000, 8), each, each * (np.arange(20) < 10) * 2), 0.1)
