"""What a value's class is, without an engine."""

from datetime import date

import pyarrow as pa
import pytest

from synth_eval_spark.cli.flags import rules
from synth_eval_spark.config.settings import Settings
from synth_eval_spark.errors import InputError
from synth_eval_spark.profiling.coarsening.kernel import Coarsener, Extent
from synth_eval_spark.values.band_labels import rule_for
from synth_eval_spark.values.canonical import Conventions
from synth_eval_spark.values.generalise import Bands, Period, Recoding
from synth_eval_spark.values.text import read_text

AGES = Extent(0, 89)


def classes(rule, values, extent=AGES, is_coarse=True, **conventions):
    column = pa.array(values)
    stored = "string" if pa.types.is_string(column.type) else "double"
    found, index = Coarsener(rule, Conventions(**conventions), stored, extent, is_coarse).classes(column)
    return found.written.take(index).to_pylist(), found.odd[index].tolist(), found.straddles[index].tolist()


@pytest.mark.parametrize(
    ("start", "spellings"),
    [
        ("20", ["20", "22.5", "22", "24", "20-24", "20–24", "20 to 24", "[20, 25)", "[20,24]", "(19, 24]", "20-25"]),
        ("20", ["20 - 24 years", "20 to under 25"]),
        ("85", ["85+", ">=85", "≥ 85", "over 84", "85 and over", "[85, inf)"]),
        ("0", ["<5", "under 5", "0-4", "<=4", "4 or less"]),
    ],
)
def test_the_spellings_of_a_band(start, spellings):
    written, odd, straddles = classes(Bands(5), spellings)
    assert set(written) == {start}
    assert not any(odd + straddles)


def test_labels_that_straddle():
    assert all(classes(Bands(5), ["20-29", "21-25", "(20, 25]", "[20, 25]", "80+", "<10", "18-24"])[2])
    assert classes(Bands(5), ["85+"], Extent(0, 90))[2] == [True]
    assert classes(Bands(5), ["<20", "17-19"], Extent(17, 89)) == (["15", "15"], [False] * 2, [False] * 2)
    assert classes(Bands(None, (18, 65)), ["<18", "18-64", "65+", "60+"])[2] == [False, False, False, True]


def test_numbers_that_say_more_than_their_band():
    assert classes(Bands(1000), [51000, 51500, 51999, 51234.5, 51234])[1] == [False, False, False, True, True]
    assert classes(Bands(None, (1000,)), [999, 500, 1000, 2500, 2534])[1] == [False, False, False, False, True]


def test_fractions_words_and_missing_values():
    written = classes(Bands(0.1), ["0,35", "-0,25", "refused", "-99", None], missing=("-99",), decimal=",")[0]
    assert written[2:] == ["refused", None, None]
    assert read_text(pa.array(written[:2]), Conventions(decimal=","))[0].number.tolist() == [0.3, -0.3]


def test_months_and_years():
    spellings = ["2020-03", "Mar 2020", "2020-03-01", "2020-03-15", "2020-03-31", "2020-03-07", "2020"]
    written, odd, straddles = classes(Period("month"), spellings, partial_dates=True)
    assert written[:-1] == ["2020-03-01"] * 6
    assert (odd.index(True), sum(odd), straddles.index(True)) == (5, 1, 6)
    days = [date(1969, 7, 1), date(9999, 12, 31), None]
    assert classes(Period("year"), days)[0] == [date(1969, 1, 1), *days[1:]]


def test_prefixes_and_mappings():
    assert classes(Recoding(3), ["021", "021**", "21", "02134"], code_width=5)[:2] == (["021"] * 4, [0, 0, 0, 1])
    assert classes(Recoding(3), [2134, 94110], is_coarse=False, code_width=5)[0] == ["021", "941"]
    merged = Recoding(mapping=(("2", "1"), ("3", "2")))
    assert classes(merged, [1, 2, 3], is_coarse=False)[0] == ["1", "1", "2"]
    assert classes(merged, [1, 2, 3])[:2] == (["1", "2", "2"], [False, False, True])


def test_the_rule_that_fits_some_labels():
    assert rule_for(["17-19", "20-24", "25-29", "30-34", "unknown"], whole=True) == "{band: 5}"
    assert rule_for(["<18", "18-64", "65+"], whole=True) == "{bands: [18, 65]}"
    assert rule_for(["(10, 20]", "(20, 30]", "(30, 40]"], whole=True) == "{bands: [21, 31]}"
    assert rule_for(["10-30", "20-40"], whole=True) is rule_for(["red", "20-24"], whole=True) is None


def test_the_flag_and_what_is_stored():
    given = rules(["age=5", "born=year", "pay=[10, 20]", "zip={prefix: 3}", "ok={mapping: {no: 007}}"])
    assert Settings.parse({"coarsened": given}).recorded()["coarsened"] == {
        "age": {"band": 5},
        "born": {"date": "year"},
        "pay": {"bands": [10, 20]},
        "zip": {"prefix": 3},
        "ok": {"mapping": {"no": "007"}},
    }
    assert "coarsened" not in Settings().recorded()
    with pytest.raises(InputError, match="COLUMN=RULE"):
        rules(["age"])
