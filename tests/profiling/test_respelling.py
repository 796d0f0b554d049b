"""Missing values, truths and words among numbers, as other programs write them."""

import numpy as np
import pandas as pd

from synth_eval_spark import evaluate
from tests.support.tables import same, score

COUNT = np.arange(120)


def cycle(*values):
    return pd.Series([values[n % len(values)] for n in COUNT])


def codes(*words):
    return pd.Series([words[n % 6] if n % 6 < len(words) else str(100 + n % 50) for n in COUNT])


def tables(pairs):
    return [pd.DataFrame({name: pair[side] for name, pair in pairs.items()}) for side in (0, 1)]


def labels(result, column):
    return {cell.label for cell in result._record.distributions if cell.column == column}


def test_a_respelled_copy_matches_without_a_warning(spark):
    pairs = {word: (cycle("a", "b", None), cycle("a", "b", word)) for word in ("None", "<NA>", "NULL", "\\N")}
    pairs |= {
        "amount": (codes(None).astype(float), codes("None")),
        "day": (pd.to_datetime(cycle("2020-01-01", None)), cycle("2020-01-01", "NaT")),
        "religion": (cycle("None", "Hindu"), cycle(None, "Hindu")),
        "read_and_written": (cycle("N/A", "a"), cycle("<NA>", "a")),
        "children": (cycle("None", "1", "2"), cycle(np.nan, 1, 2)),
        "postgres": (cycle(True, False, None), cycle("t", "f", "None")),
        "typed": (cycle("Y", "N"), cycle(True, False)),
        "digits": (cycle("yes", "no", None), cycle(1, 0, np.nan)),
        "flag": (cycle(1, 0), cycle("y", "n")),
        "third_answer": (cycle("Y", "N", "unsure"), cycle("yes", "no", "unsure")),
    }
    rules = {"as real writes it": "typed = 'Y' and religion = 'None' and digits is not null"}
    result = evaluate(*tables(pairs), rules=rules, only="fidelity,copies")
    assert (score(result, "exact_match_rate").value, score(result, "hellinger_max").value) == (1, same(0))
    assert result.warnings == []
    assert (labels(result, "religion"), labels(result, "typed")) == ({"none", "hindu"}, {"y", "n"})
    assert score(result, "rule_violations", detail="as real writes it").value == same(2 / 3)


def test_what_differs_stays_different(spark):
    pairs = {
        "lost_category": (cycle("None", "Hindu", None), cycle("Hindu", "Hindu", None)),
        "imputed": (cycle("None", "Hindu", None), cycle("None", "Hindu", "Hindu")),
        "sex": (cycle("M", "F"), cycle(1, 0)),
        "other_codes": (cycle("y", "n"), cycle(2, 1)),
    }
    result = evaluate(*tables(pairs), only="fidelity")
    assert [score(result, "total_variation", column=name).value for name in pairs] == same([1 / 3, 1 / 3, 1, 1])


def test_a_difference_that_a_copy_lost_is_dropped_in_every_table(spark):
    ends = (pd.Timestamp("2020-01-01") + pd.to_timedelta(COUNT, "D")).astype(str)
    pairs = {
        "read_as_missing": (cycle("None", "Hindu", None), cycle(None, "Hindu", None)),
        "written_as_none": (cycle("None", "Hindu", None), cycle("None", "Hindu", "None")),
        "coerced": (codes("X", "Y", None), codes(None, None, None).astype(float)),
        "other_word": (codes("X"), codes("Z")),
        "ends": (ends.where(COUNT % 4 > 0, "9999-12-31"), pd.to_datetime(ends.where(COUNT % 4 > 0))),
    }
    result = evaluate(*tables(pairs), only="copies")
    assert score(result, "exact_match_rate").value == 1
    assert [name for name in pairs if f"'{name}'" not in str(result.warnings)] == []


def test_words_among_numbers_are_compared(spark, tmp_path):
    real = pd.DataFrame({"code": codes("VA", "EB").mask(COUNT == 2, "QZX"), "row": COUNT / 7})
    candidates = {"swapped": real.replace({"VA": "EB", "EB": "VA"}), "merged": real.replace("VA", "EB")}
    options = {"quasi_identifiers": "code", "by": "code", "generalise": {"code": {"band": 25}}}
    result = evaluate(real, candidates, **options, only="fidelity,copies,identity", json=tmp_path / "run.json")
    assert result._record.columns["code"] == "numeric"
    assert score(result, "exact_match_rate", "swapped").value == same(2 / 3)
    swapped, merged = (score(result, "total_variation", name, column="code") for name in candidates)
    assert (swapped.value, merged.value) == (same(0), same(1 / 6, 0.02))  # The rare word makes them approximate.
    assert result.warnings == []
    assert "qzx" not in (tmp_path / "run.json").read_text().lower()
