"""Parquet as pandas and Arrow write it, and the files of SPSS, Stata and SAS."""

import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from synth_eval_spark import InputError, evaluate
from synth_eval_spark.config.reader import ReaderOptions
from synth_eval_spark.inputs.files import statistics_files
from synth_eval_spark.inputs.files.parquet_files import read_parquet
from synth_eval_spark.inputs.one_table import open_table
from synth_eval_spark.inputs.paths.locations import Location
from tests.support.tables import people, same, score, values

ROWS = 120
COUNT = np.arange(ROWS)
TIMED = pd.DataFrame(
    {
        "born": pd.Timestamp("1960-01-01") + pd.to_timedelta(COUNT * 10**15 + COUNT * 999, "ns"),
        "seen": (pd.Timestamp("2020-01-01", tz="Europe/Oslo") + pd.to_timedelta(COUNT * 37, "h")),
        "stay": pd.Series(pd.to_timedelta((COUNT - 5) * 97, "min")).mask(COUNT == 7),
        "arrived": [datetime.time(n % 24, n // 3, n % 60) for n in COUNT],
        "ward": pd.Categorical(["a", "b", "c"] * (ROWS // 3)),
        "beds": (COUNT * 2).astype(np.uint8) // 20,
        "nothing": None,
    }
)


def opened(spark, path, **options):
    return open_table(spark, path, "real", "real", ReaderOptions(**options))


def write_parquet(table, path, **types):
    arrow = pa.Table.from_pandas(table, preserve_index=False)
    schema = pa.schema(field.with_type(types.get(field.name, field.type)) for field in arrow.schema)
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(arrow.cast(schema), path, version="2.6")
    return path


@pytest.mark.connect
def test_times_give_the_same_scores_however_they_are_stored(spark, tmp_path):
    for part in (0, 1):
        write_parquet(TIMED[part::2], tmp_path / f"parts/half={part}/0.parquet")
    TIMED.to_csv(tmp_path / "text.csv", index=False)
    forms = {
        "default": write_parquet(TIMED.assign(tags=[[1]] * ROWS), tmp_path / "default.parquet"),
        "coarse": write_parquet(TIMED, tmp_path / "coarse.parquet", stay=pa.duration("s"), arrived=pa.time32("ms")),
        "parts": tmp_path / "parts",
        "pattern": tmp_path / "parts/*/0.parquet",
        "text": tmp_path / "text.csv",
    }
    result = evaluate(TIMED, {"clean": TIMED, **forms}, only="fidelity,copies")
    assert [result._record.columns[name] for name in ("born", "seen", "stay", "arrived")] == ["numeric"] * 4
    for name in forms:
        assert score(result, "exact_match_rate", name).value == 1, name
        assert values(result, name) == same(values(result, "clean")), name
    labels = [cell.label for cell in result._record.distributions if cell.column in ("stay", "arrived")]
    assert any(":00" in label for label in labels)
    assert any("days" in label for label in labels)


@pytest.mark.jvm
def test_nanoseconds_are_read_where_only_spark_can_open_the_file(spark, tmp_path):
    path = write_parquet(TIMED[["born"]], tmp_path / "far.parquet")
    content = read_parquet(spark, Location(str(path), is_path=True, only_spark=True))
    assert sorted(row[0] for row in content.frame.collect()) == TIMED["born"].dt.floor("us").tolist()


def test_a_timestamp_that_spark_nested_is_left_out_like_any_nested_column(spark, tmp_path):
    spark.range(3).selectExpr("id", "array(current_timestamp()) as seen").write.parquet(str(tmp_path / "nested"))
    assert [field.type for field in opened(spark, tmp_path / "nested").fields.values()] == ["bigint", None]


def test_parquet_that_can_not_be_read_names_the_column(spark, tmp_path):
    half = write_parquet(pd.DataFrame({"dose": np.float16([0.5])}), tmp_path / "half.parquet")
    with pytest.raises(InputError, match=r"Column 'dose'.*as float32"):
        opened(spark, half)
    for unit in ("ns", "us"):
        write_parquet(TIMED[["seen"]], tmp_path / f"parts/{unit}.parquet", seen=pa.timestamp(unit, "UTC"))
    with pytest.raises(InputError, match="column 'seen' in different types"):
        opened(spark, tmp_path / "parts")


SURVEY = people(ROWS, 0).assign(health=COUNT % 5 + 1.0, region=["Zürich", "Leeds"] * (ROWS // 2))
SURVEY = SURVEY.assign(weight=SURVEY["weight"].mask(COUNT % 9 == 0))
CODED = SURVEY.assign(sex=SURVEY["sex"].map({"Female": 1, "Male": 2}))
LABELS = {"sex": {1: "Female", 2: "Male"}, "health": {1: "Poor", 5: "Excellent"}}


def test_statistics_files_give_the_scores_of_the_table_that_they_hold(spark, tmp_path):
    refused = CODED.fillna({"weight": -9})
    pyreadstat.write_sav(refused, tmp_path / "a.sav", variable_value_labels=LABELS, missing_ranges={"weight": [-9]})
    stata = SURVEY.astype({"sex": "category", "weight": "float32"})
    stata.to_stata(tmp_path / "a.dta", write_index=False, convert_dates={"admitted": "td"}, version=118)
    pyreadstat.write_xport(SURVEY, tmp_path / "a.xpt")
    forms = {suffix: tmp_path / f"a.{suffix}" for suffix in ("sav", "dta", "xpt")}
    forms["bytes"] = SURVEY.assign(region=SURVEY["region"].str.encode("latin-1"))
    readers = {"bytes": {"encoding": "latin-1"}}
    result = evaluate(SURVEY, {"clean": SURVEY, **forms}, readers=readers, only="fidelity,copies")
    assert result.warnings == []
    for name in forms:
        assert score(result, "exact_match_rate", name).value == 1, name
        assert values(result, name) == same(values(result, "clean"), 1e-6), name
    codes = opened(spark, forms["sav"], labels=False)
    assert codes.fields["sex"].type == "double"


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_xport])
def test_a_statistics_file_past_the_limit_is_refused(spark, tmp_path, monkeypatch, write):
    path = tmp_path / ("a.sav" if write is pyreadstat.write_sav else "a.xpt")
    write(CODED, path)
    monkeypatch.setattr(statistics_files, "MOST_CELLS", CODED.size - 1)
    with pytest.raises(InputError, match=r"past the limit.*Parquet"):
        opened(spark, path)


def test_long_durations_keep_their_days_and_one_stray_code_costs_no_labels(tmp_path):
    table = pd.DataFrame({"stay": [6 * 3600.0, 30 * 3600.0, 54 * 3600.0, None], "sex": [1.0, 2, 1, 9]})
    pyreadstat.write_sav(table, tmp_path / "a.sav", variable_format={"stay": "TIME8"}, variable_value_labels=LABELS)
    read = statistics_files.read_statistics_file(tmp_path / "a.sav", "sav", ReaderOptions(), "real")
    assert read["stay"].dt.total_seconds().equals(table["stay"])
    assert read["sex"].tolist() == ["Female", "Male", "Female", 9]


def test_a_split_saves_durations_as_seconds(spark, tmp_path, command):
    TIMED[["stay", "ward"]].to_parquet(tmp_path / "all.parquet")
    halves = "--train", tmp_path / "train.csv", "--holdout", tmp_path / "holdout.parquet"
    assert command("split", tmp_path / "all.parquet", *halves)[0] == 0
    saved = pd.concat([pd.read_csv(halves[1]), pd.read_parquet(halves[3])])["stay"]
    assert sorted(saved.dropna()) == sorted(TIMED["stay"].dropna().dt.total_seconds())


def test_a_split_keeps_microseconds(spark, tmp_path, command):
    times = pd.Series(pd.date_range("2020-01-01", periods=60, freq="86400000123us"))
    pd.DataFrame({"naive": times, "zoned": times.dt.tz_localize("UTC")}).to_parquet(tmp_path / "all.parquet")
    halves = "--train", tmp_path / "train.csv", "--holdout", tmp_path / "holdout.csv"
    assert command("split", tmp_path / "all.parquet", *halves)[0] == 0
    saved = pd.concat(map(pd.read_csv, halves[1::2]))
    for name in saved:
        assert sorted(pd.to_datetime(saved[name], format="ISO8601", utc=True).dt.tz_localize(None)) == list(times)
