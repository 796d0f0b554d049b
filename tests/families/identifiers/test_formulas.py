from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from synth_eval_spark.families.identifiers.controls import Spread, Tally
from synth_eval_spark.families.identifiers.formulas import Search, Sighting, identifier_risk
from synth_eval_spark.values.cells import CategoryCells
from synth_eval_spark.values.columns import Column


def column(rows):
    """From the rows of each value."""
    rows = np.sort(rows)[::-1]
    cells = CategoryCells(np.arange(len(rows)))
    return Column("id", "identifier", "text", cells, np.r_[rows, 0, 0], distinct=len(rows), identifies=True)


COLUMN = column(np.ones(4000, int))
# Decoys, values with a digit, and values as short as row numbers.
SPARSE, SEQUENCE, FROM_A_MILLION, NAMES = (36_000, 4000, 0), (10, 4000, 4000), (10, 4000, 0), (0, 0, 0)


def judged(search, sighting):
    scores = identifier_risk(search, [sighting])
    return (
        "chance" if not scores else "unsure" if scores[0].value is None else "leak" if scores[0].low > 0 else "chance"
    )


def outcome(space, real, holdout, decoys, use_holdout=True, digits_only=False, shared=0, held=1000, mingled=0):
    tallies = Tally(real, 4000), Tally(holdout, held), Tally(decoys, space[0]), Tally(shared, shared)
    long_numbers = Tally(real, 4000) if space[1] > space[2] else Tally(0, 0)
    shape = {"long_numbers": long_numbers, "with_digits": space[1], "small": space[2], "mingled": mingled}
    return judged(Search(COLUMN, use_holdout), Sighting("ref", digits_only, *tallies, **shape))


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ((SPARSE, 0, 0, 0), "chance"),
        ((SPARSE, 5, 0, 0), "leak"),
        ((SPARSE, 5, 0, 0, False), "leak"),
        ((SPARSE, 40, 9, 370), "chance"),  # A crowded range of numbers.
        ((SPARSE, 40, 9, 0), "chance"),  # A check digit, which decoys lack.
        ((SPARSE, 3200, 800, 0), "leak"),  # The generator saw the holdout.
        ((SEQUENCE, 3200, 800, 5), "chance"),  # Row numbers, given out before the split.
        ((SPARSE, 9, 1, 0, True, False, 1), "leak"),  # One of the matches is a placeholder.
        ((FROM_A_MILLION, 4000, 1000, 0), "unsure"),
        ((SEQUENCE, 4000, 0, 0), "unsure"),
        ((SEQUENCE, 30, 0, 0), "unsure"),
        ((SEQUENCE, 4000, 0, 0, True, True), "chance"),  # The same counter after another prefix.
        ((NAMES, 30, 8, 0), "chance"),
        ((NAMES, 200, 8, 0), "leak"),
        ((NAMES, 3200, 800, 0), "leak"),
        ((NAMES, 200, 0, 0, False), "unsure"),
    ],
)
def test_matches_are_weighed_against_what_the_controls_show(arguments, expected):
    assert outcome(*arguments) == expected


def test_numbers_of_a_neighbouring_series_do_not_hide_real_ones():
    assert outcome(SPARSE, 40, 0, 4000) == "leak"
    assert outcome(SPARSE, 40, 0, 4000, held=50) == outcome(SPARSE, 40, 0, 4000, use_holdout=False) == "unsure"
    assert outcome(SPARSE, 0, 0, 4000) == outcome(SPARSE, 40, 9, 4000) == "chance"


def test_nearly_consecutive_numbers_are_judged_by_a_holdout_that_lies_among_them():
    assert outcome(FROM_A_MILLION, 35, 0, 0, mingled=1000) == "leak"
    assert outcome(FROM_A_MILLION, 35, 0, 0) == outcome(FROM_A_MILLION, 35, 0, 0, held=50, mingled=50) == "unsure"
    assert outcome(FROM_A_MILLION, 35, 9, 0, mingled=1000) == "chance"


@pytest.mark.parametrize("held", [50, 1000])
def test_chance_alone_is_seldom_called_a_leak(held):
    rng = np.random.default_rng(0)
    drawn = (rng.binomial([4000, held, 36_000], rate) for rate in 10 ** rng.uniform(-5, -1.5, 400))
    assert Counter(outcome(SPARSE, *found, held=held) for found in drawn)["chance"] >= 398


def few(rng, form, rows, choices, copied=0, household=1, held=0.25):
    """Real, the holdout and a candidate draw from one list. The candidate also takes some of real's."""
    sizes = rows, rng.binomial(rows, held), rows - copied
    real, holdout, own = (rng.integers(choices, size=size).tolist() for size in sizes)
    counts, offered = Counter(real * household), {*own, *real[:copied]}
    decoys = {value // 10 * 10 + last for value in real for last in range(10)} - {*real, *holdout}
    sets = set(real), set(holdout), decoys if form == "long_numbers" else set(), set(real) & set(holdout)
    tallies = [Tally(len(each & offered), len(each)) for each in sets]
    shape = {} if form == "words" else {form: tallies[0], "with_digits": len(counts) * (form == "long_numbers")}
    return judged(Search(column(list(counts.values()))), Sighting("ref", False, *tallies, **shape))


@pytest.mark.parametrize("form", ["words", "long_numbers"])
@pytest.mark.parametrize("rows", [5, 20, 75])
def test_a_few_values_from_a_list_of_any_length_are_seldom_called_a_leak(form, rows):
    rng = np.random.default_rng(0)
    lengths = rows * 10 ** rng.uniform(*((0, 3) if form == "words" else (2, 6)), 200)
    assert Counter(few(rng, form, rows, int(length)) for length in lengths)["chance"] >= 195


@pytest.mark.parametrize("held", [0, 0.25])
@pytest.mark.parametrize(
    ("form", "rows", "copied", "household"),
    [
        *((form, rows, rows, 1) for form in ("words", "addresses", "long_numbers") for rows in (5, 20, 75)),
        *((form, rows, 1, 1) for form in ("addresses", "long_numbers") for rows in (5, 20, 75)),
        *((form, 20, 5, 3) for form in ("addresses", "long_numbers")),
        ("words", 20, 10, 1),
        ("words", 75, 10, 1),
        ("addresses", 4000, 3, 1),
    ],
)
def test_a_few_copied_values_never_pass(form, rows, copied, household, held):
    rng = np.random.default_rng(0)
    assert "chance" not in {few(rng, form, rows, 10**10, copied, household, held) for _ in range(5)}


def test_a_few_matches_are_shown_although_other_columns_have_none():
    controls = Tally(0, 1000), Tally(0, 36_000)
    sightings = [Sighting(name, False, Tally(found, 4000), *controls) for name, found in (("ref", 2), ("other", 0))]
    (score,) = identifier_risk(Search(COLUMN), sightings)
    assert (score.detail, score.high) == ("ref", 2 / 4000)


def test_a_small_count_of_identifiers_is_not_given():
    sighting = Sighting("ref", False, Tally(5, 5), Tally(0, 1), Tally(0, 45), with_digits=5)
    (score,) = identifier_risk(Search(column(np.ones(5, int)), min_rows=10), [sighting])
    assert score.low > 0 and score.rows is None


def with_spread(draw, rng, copied=0, rows=1000):
    """Real's and the holdout's numbers are distinct, and a fresh candidate's are drawn with no regard to them."""
    given = list(dict.fromkeys(draw(rng, 2 * rows).tolist()))
    real, holdout = set(given[:rows]), set(given[rows : rows + rows // 4])
    offered = {*draw(rng, rows - copied).tolist(), *given[:copied]}
    decoys = {value // 10 * 10 + last for value in real for last in range(10)} - real - holdout
    tallies = [Tally(len(each & offered), len(each)) for each in (real, holdout, decoys)]
    halves = (Counter(str(value)[start::2] for value in real).values() for start in (0, 1))
    spread = Spread(len(real), tuple(sum(size * (size - 1) / 2 for size in half) for half in halves))
    sighting = Sighting("ref", False, *tallies, long_numbers=tallies[0], with_digits=len(real))
    search = Search(column(np.ones(len(real), int)), offered=rows)
    return judged(search, sighting), judged(replace(search, spread=spread), sighting)


NUMBERINGS = {
    "seven digits": lambda rng, rows: rng.integers(10**6, 10**7, rows),
    "a check digit": lambda rng, rows: (drawn := rng.integers(10**6, 10**7, rows)) * 10 + drawn % 7,
    "two check digits": lambda rng, rows: (drawn := rng.integers(10**6, 10**7, rows)) * 100 + drawn % 97,
    "a fixed ending": lambda rng, rows: rng.integers(10**5, 10**6, rows) * 10**4 + 1,
    "in batches": lambda rng, rows: rng.integers(10, 50, rows) ** 4 * 7919 * 10**5 + rng.integers(0, 10**5, rows),
    "amounts": lambda rng, rows: rng.lognormal(15, 0.5, rows).astype(int),
}


@pytest.mark.parametrize("name", NUMBERINGS)
def test_the_spread_of_the_digits_blames_no_fresh_numbers(name):
    rng = np.random.default_rng(0)
    outcomes = [with_spread(NUMBERINGS[name], rng) for _ in range(40)]
    assert all(without == with_it for without, with_it in outcomes)


@pytest.mark.parametrize(("digits", "copied"), [(10, 2), (16, 1)])
def test_the_spread_of_the_digits_shows_a_leak_that_is_too_small_for_the_decoys(digits, copied):
    def draw(rng, rows):
        return rng.integers(10 ** (digits - 1), 10**digits, rows)

    assert with_spread(draw, np.random.default_rng(0), copied, rows=2000) == ("chance", "leak")
