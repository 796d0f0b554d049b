import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from synth_eval_spark import evaluate
from tests.support.tables import score

DAYS = pd.date_range("2020-01-01", periods=60).to_numpy()
TYPES = {f"{unit}{zone or ''}": pa.timestamp(unit, zone) for unit in ("ms", "us", "ns") for zone in (None, "UTC")}


def with_limits(kind):
    unit, stored = ("D", np.int32) if kind == pa.date32() else (kind.unit, np.int64)
    numbers = DAYS.astype(f"datetime64[{unit}]").astype(stored)
    numbers[:12], numbers[12:24] = np.iinfo(stored).max, np.iinfo(stored).min
    return pa.array(numbers, kind, mask=np.arange(60) == 59)


def test_the_limits_of_every_type_are_the_open_ends(spark, tmp_path):
    columns = {name: with_limits(kind) for name, kind in (TYPES | {"date": pa.date32()}).items()}
    pq.write_table(pa.table(columns), tmp_path / "real.parquet")
    written = ["9999-12-31"] * 12 + ["0001-01-01"] * 12 + list(DAYS[24:59].astype(str)) + [None]
    copy = pd.DataFrame(dict.fromkeys(columns, written))
    rules = {"ended": "ms < DATE '2100-01-01' and us < DATE '2100-01-01' and date < DATE '2100-01-01'"}
    result = evaluate(tmp_path / "real.parquet", copy, rules=rules, only="fidelity,copies")
    assert (score(result, "exact_match_rate").value, score(result, "hellinger_max").value) == (1, 0)
    assert score(result, "rule_violations", detail="ended").baseline == 12 / 60


def test_pandas_holds_the_same_open_ends(spark):
    table = pa.table({"zoned": with_limits(pa.timestamp("ms", "Europe/Paris")), "day 2020": with_limits(pa.date32())})
    table = pa.concat_tables([table.slice(0, 12), table.slice(24)])  # To numpy, the smallest time is missing.
    real = table.to_pandas(types_mapper=pd.ArrowDtype)
    copy = table.to_pandas(date_as_object=False)
    assert score(evaluate(real, copy, only="copies"), "exact_match_rate").value == 1


def test_pandas_s_periods_are_the_same_in_parquet(spark, tmp_path):
    days = pd.Series([*pd.date_range("1960-01-01", periods=59, freq="100D"), None], dtype="datetime64[ns]")
    table = pd.DataFrame({f"by {unit}": days.dt.to_period(unit) for unit in "YQMWD"})
    table.to_parquet(tmp_path / "real.parquet")
    result = evaluate(tmp_path / "real.parquet", table, only="copies")
    assert (score(result, "exact_match_rate").value, result.warnings) == (1, [])
