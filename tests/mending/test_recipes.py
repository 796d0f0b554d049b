"""What a recipe changes, and what it keeps."""

from contextlib import ExitStack
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from synth_eval_spark import InputError
from synth_eval_spark.api.options import parse_settings
from synth_eval_spark.inputs.recalling import EarlierRuns
from synth_eval_spark.mending.applying import applied
from synth_eval_spark.mending.candidate import open_candidate
from synth_eval_spark.mending.output import output_location
from synth_eval_spark.mending.recipes import parse_recipe
from synth_eval_spark.mending.shapes import band_width
from synth_eval_spark.mending.writing import staging
from tests.support.episodes import visiting


@pytest.fixture(scope="module")
def visits():
    people, visits = visiting(400, 1)
    rng, table = np.random.default_rng(0), visits.merge(people)
    left = table["seen"] + pd.to_timedelta(rng.integers(0, 4, len(table)), "D")
    return table.assign(
        row=np.arange(len(table)),
        left=left.dt.strftime("%d/%m/%Y"),
        cost=table["cost"].where(rng.random(len(table)) > 0.3, 0).where(rng.random(len(table)) > 0.1),
        units=rng.lognormal(9, 1, len(table)).astype("int32"),
        age=rng.integers(18, 90, len(table)),
        clinic=table["clinic"].where(table["patient"] != table["patient"].mode()[0], "the only one"),
    )


@pytest.fixture(scope="module")
def opened(spark, visits):
    settings = parse_settings(
        {"real": visits, "synthetic": visits, "person": "patient", "order": "seen", "ignore": "row"}
    )
    with ExitStack() as kept:
        yield open_candidate(spark, settings, EarlierRuns(kept))


@pytest.mark.floor
def test_a_recipe_keeps_rows_types_gaps_heaps_constants_and_order(opened, visits):
    recipe = dict.fromkeys(["seen", "left", "cost", "height"], "smooth")
    recipe |= {
        "units": {"clip": 0.01},
        "age": {"band": 5},
        "clinic": {"pool": 3},
        "payer": "drop",
        "region": {"prefix": 2},
    }
    frame = applied(opened, opened.checked(parse_recipe(recipe)))
    types = dict(zip(visits, (kind for _, kind in opened.table.frame.dtypes), strict=True))
    assert (types["seen"], types["units"]) == ("timestamp_ntz", "int")
    assert frame.dtypes == [(name, kind) for name, kind in types.items() if name != "payer"]
    new = frame.toPandas().sort_values("row", ignore_index=True)
    assert new[["row", "patient", "sex"]].equals(visits[["row", "patient", "sex"]])
    assert new["cost"].isna().equals(visits["cost"].isna())
    assert (new["cost"] == 0).equals(visits["cost"] == 0)
    spent, was = (each["cost"][visits["cost"] > 0] for each in (new, visits))
    assert spent.isin(was).mean() < 0.15
    assert spent.corr(was, method="spearman") > 0.99
    assert spent.round(2).equals(spent)
    assert was.min() < spent.min() < spent.max() < was.nlargest(5).min()
    assert new.groupby("patient")["height"].nunique().max() == 1
    assert (new["height"] != visits["height"]).mean() > 0.4
    stay, had = (pd.to_datetime(each["left"], format="%d/%m/%Y") - each["seen"] for each in (new, visits))
    assert np.sign(stay.dt.days).equals(np.sign(had.dt.days))
    assert new.groupby("patient")["seen"].diff().min() > pd.Timedelta(0)
    assert (new["seen"] != visits["seen"]).mean() > 0.8
    assert (new["units"] != visits["units"]).mean() == pytest.approx(0.02, abs=0.003)
    assert new["age"].equals(visits["age"] // 5 * 5)
    assert new["clinic"].tolist() == visits["clinic"].replace("the only one", "other").tolist()
    assert set(new["region"]) == {"no", "so", "ea"}
    assert band_width(opened, "age") == 5


def test_months_of_dates_with_the_day_first_can_be_read_back(spark):
    days = pd.date_range("2020-01-01", periods=200)
    table = pd.DataFrame({"seen": days.strftime("%d/%m/%Y")})
    with ExitStack() as kept:
        opened = open_candidate(spark, parse_settings({"real": table, "synthetic": table}), EarlierRuns(kept))
        new = applied(opened, opened.checked(parse_recipe({"seen": "month"}))).toPandas()
    assert sorted(new["seen"]) == list(days.strftime("%Y-%m-01"))


def test_common_values_can_be_banded_and_decimals_and_coded_categories_stay_numbers(spark):
    rows = np.arange(2000)
    fees = [Decimal(int(each)).scaleb(-2) for each in rows * 37]
    table = pd.DataFrame({"age": rows % 50 + 18, "fee": fees, "ward": pd.Categorical(rows % 3)})
    with ExitStack() as kept:
        opened = open_candidate(spark, parse_settings({"real": table, "synthetic": table}), EarlierRuns(kept))
        assert band_width(opened, "age") == 5
        frame = applied(opened, opened.checked(parse_recipe({"fee": {"band": 10}})))
        assert frame.dtypes == [("age", "bigint"), ("fee", "decimal(38,2)"), ("ward", "bigint")]
        assert sorted(frame.toPandas()["fee"]) == [fee // 10 * 10 for fee in fees]


@pytest.mark.parametrize(
    ("recipe", "said"),
    [
        ({"cots": "smooth"}, "Did you mean 'cost'"),
        ({"patient": "drop"}, "whose each row is"),
        ({"sex": "smooth"}, "does not hold numbers or dates"),
        ({"left": "month"}, "out of order"),
    ],
)
def test_a_step_that_would_break_the_table_is_refused(opened, recipe, said):
    with pytest.raises(InputError, match=said):
        applied(opened, opened.checked(parse_recipe(recipe)))


def test_a_file_that_appears_at_the_output_meanwhile_is_not_replaced(spark, tmp_path):
    output = tmp_path / "out.csv"
    with staging(spark, output_location(output)) as stage:
        place = stage.write(spark.range(3), None)
        output.write_text("mine")
        with pytest.raises(InputError, match="left as it is"):
            stage.publish(place)
    assert (list(tmp_path.iterdir()), output.read_text()) == ([output], "mine")


@pytest.mark.jvm
@pytest.mark.usefixtures("generated_code")  # Spark can't list tables without it.
def test_a_catalog_table_is_published_by_renaming_and_other_tries_are_dropped(spark):
    spark.sql("create schema mends")
    with staging(spark, output_location("mends.out")) as stage:
        stage.write(spark.range(2), None)
        stage.publish(stage.write(spark.range(3), None))
    assert [each.name for each in spark.catalog.listTables("mends") if not each.isTemporary] == ["out"]
    assert spark.table("mends.out").count() == 3
