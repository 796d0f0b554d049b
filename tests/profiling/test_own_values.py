"""Which rarely filled columns hold people's own values."""

import numpy as np
import pytest

from synth_eval_spark.profiling.own_values import RareValues


def word(rng):
    return "".join(rng.choice(list("abcdefghiklmnoprstuvy"), 7))


PERSONAL = {
    "address": lambda rng: f"{word(rng)}@example.org",
    "with a leading zero": lambda rng: f"07{rng.integers(1e9):09}",
    "in groups": lambda rng: f"{rng.integers(400, 999)} {rng.integers(100, 999)} {rng.integers(1e4):04}",
    "whole": lambda rng: f"{rng.integers(1e8, 1e9)}{rng.integers(1, 10)}",
    "with letters": lambda rng: f"qq{rng.integers(1e6):06}c",
    "two words": lambda rng: f"{word(rng)} {word(rng)}",
    "Chinese": lambda rng: "".join(map(chr, rng.integers(0x4E00, 0x9000, 2))),
}
ORDINARY = {
    "diagnosis code": lambda rng: f"s{rng.integers(10, 99)}.{rng.integers(1000):03}a",
    "numbered": lambda rng: f"ward {rng.integers(9999)}",
    "short": lambda rng: f"{rng.integers(1e4)}",
    "round": lambda rng: f"{rng.integers(1e5, 1e6)}00",
    "fraction": lambda rng: f"{rng.uniform(1e4, 1e6):.2f}",
    "day": lambda rng: f"20{rng.integers(10, 25)}-0{rng.integers(1, 10)}-{rng.integers(10, 29)}",
    "day in digits": lambda rng: f"20{rng.integers(10, 25)}0{rng.integers(1, 10)}{rng.integers(10, 29)}",
}


def is_personal(make, values, name="x", common=(), rows_each=1, table_rows=2000):
    rng = np.random.default_rng(values)
    sample = dict.fromkeys(common, 200) | {make(rng): rows_each for _ in range(values)}
    return RareValues.of(sample, len(sample), sum(sample.values())).are_personal(name, False, table_rows)


@pytest.mark.parametrize("values", [5, 20, 75, 300])
def test_the_form_of_a_few_values_tells_whose_they_are(values):
    for common in ((), ("keine",), ("none", "n/a", "0")):
        found = {name for name, make in (PERSONAL | ORDINARY).items() if is_personal(make, values, common=common)}
        assert found == set(PERSONAL)


def test_a_household_may_share_a_number_or_an_address_but_words_that_repeat_are_a_category():
    assert is_personal(PERSONAL["address"], 20, rows_each=3) and is_personal(PERSONAL["whole"], 20, rows_each=3)
    assert not is_personal(word, 20, rows_each=3) and is_personal(word, 20, "carerName", rows_each=3)


def test_a_name_can_show_that_long_numbers_or_words_are_ordinary():
    assert not any(is_personal(PERSONAL["whole"], 20, name) for name in ("snomed", "Sale Price"))
    assert not is_personal(word, 20, "drug_name") and is_personal(PERSONAL["whole"], 20, "payment_account")


def test_answers_that_were_written_in_and_tiny_tables_keep_their_categories():
    assert not is_personal(word, 8, common=("female", "male"))
    assert not is_personal(word, 8, table_rows=8)


def test_a_few_answers_stay_a_category_under_a_name_that_could_be_personal():
    assert not is_personal(word, 3, "insurance", rows_each=5)
    assert is_personal(ORDINARY["numbered"], 3, "insurance", rows_each=5)
    assert not is_personal(lambda _: "yes", 1, "carer", common=("no",), rows_each=8)
    assert not is_personal(word, 20, "sport_other") and is_personal(PERSONAL["whole"], 20, "ref_other")


def test_a_loan_s_number_is_no_amount():
    found = [name for name in ("loan", "loan_ref", "Payment Reference") if is_personal(PERSONAL["whole"], 20, name)]
    assert found == ["loan_ref", "Payment Reference"]
