"""Long arrays go to compiled code, which must give what the plain code does for short ones."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synth_eval_spark.array_loops import may_repeat
from synth_eval_spark.arrays import LONG, collapse, cuts_below, digest, order_by, positions, taken
from synth_eval_spark.values.canonical import number_keys

WHOLES = st.integers(-(2**63), 2**63 - 1) | st.integers(-3, 3)
EDGES = [0.0, -0.0, 2.0**63, -(2.0**63), 2.0**53 + 2, 2.0**24 + 0.5, 0.1, 1e-320, np.inf, -np.inf, np.nan]


def lengthened(values, kind):
    return np.resize(np.array(values, kind), LONG)


@given(st.lists(WHOLES, min_size=1), WHOLES)
def test_digests(values, salt):
    short, long = np.array(values, np.int64), lengthened(values, np.int64)
    expected = digest([short, short.view(np.float64)], salt)
    assert digest([long, long.repeat(2).view(np.float64)[::2]], salt)[: len(values)].tolist() == expected.tolist()


def test_a_digest_is_the_same_in_every_release():
    assert digest([np.array([0, -1]), np.array([7, 7])], 1).tolist() == [-2406975272437447171, -9124398385597214249]


@given(st.lists(WHOLES, min_size=1), st.lists(WHOLES), st.integers(-1, 9))
def test_positions(keys, known, otherwise):
    found = positions(lengthened(keys, np.int64), np.array(known, np.int64), otherwise)
    assert found[: len(keys)].tolist() == [known.index(key) if key in known else otherwise for key in keys]


def test_positions_among_many_keys():
    known = np.random.default_rng(0).integers(-(2**63), 2**63, 2 * LONG)
    assert positions(known, known[:LONG], -1).tolist() == [*range(LONG), *[-1] * LONG]


@given(st.lists(st.floats(allow_nan=False)), st.lists(st.floats()))
def test_cuts_below(cuts, numbers):
    cuts, numbers = np.sort(cuts), lengthened([*EDGES, *numbers, *cuts], np.float64)
    assert np.array_equal(cuts_below(cuts, numbers), np.searchsorted(cuts, numbers))


@given(st.lists(st.floats()))
def test_keys_of_numbers(numbers):
    expected = number_keys(np.array(numbers := [*EDGES, *numbers]))
    assert number_keys(lengthened(numbers, np.float64))[: len(numbers)].tolist() == expected.tolist()


@pytest.mark.parametrize("levels", [2, 150, 10**6])
def test_collapse(levels):
    columns = np.random.default_rng(0).integers(0, levels, (2, LONG))
    first, repeats = collapse(list(columns), np.ones(LONG, int))
    assert sorted(zip(zip(*columns[:, first], strict=True), repeats, strict=True)) == sorted(
        Counter(zip(*columns, strict=True)).items()
    )


def test_no_repeated_digest_is_screened_out_and_most_others_are():
    digests = np.random.default_rng(0).integers(-(2**63), 2**63, 500_000)
    digests[-1000:] = digests[:1000]
    found = may_repeat(digests)
    assert found[:1000].all()
    assert found[-1000:].all()
    assert found.mean() < 0.05


@given(st.lists(WHOLES, min_size=1), st.lists(st.floats(allow_nan=False), min_size=1), st.integers(0, 99))
def test_the_order_of_rows(wholes, numbers, seed):
    rng = np.random.default_rng(seed)
    keys = [rng.choice(own, 2048) for own in (wholes, [*numbers, 0.0, -0.0], np.array([-1, 0, 5], np.int16))]
    keys = [keys[place] for place in rng.permutation(3)]
    assert np.array_equal(order_by(*keys), np.lexsort(keys[::-1]))


@pytest.mark.parametrize("entries", [np.arange(256) << 55, np.array(EDGES * 2)[::2], np.uint8([255, 0])])
def test_entries_are_taken_by_an_index_of_bytes(entries):
    index = lengthened(range(len(entries))[::-1], np.uint8)
    np.testing.assert_array_equal(taken(entries, index), entries[index], strict=True)
    with pytest.raises(IndexError):
        taken(entries[:-1], index)
