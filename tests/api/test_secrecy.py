import json
import logging
import re

import pytest
from deltalake import DeltaTable

from synth_eval_spark import SynthEvalError, evaluate
from synth_eval_spark.engine.lookup import engine_of
from synth_eval_spark.store.delta_schemas import SCHEMAS
from tests.support.tables import people

pytestmark = pytest.mark.slow

PLANTED = re.compile(r"kuru|987,?654,?3|9\.8765|13\.37(?!\d)", re.IGNORECASE)


@pytest.mark.connect
def test_a_rare_category_and_an_extreme_value_reach_no_output(spark, command, tmp_path, caplog):
    real = people(400, 0).astype({"weight": object})
    real.loc[:2, "illness"] = "Kuru"
    real.loc[3:4, "income"] = [987654321.0, 13.37]
    real.loc[5, "weight"] = "kuru weight"
    for name, table in {"real": real, "holdout": people(400, 1), "copy": real.loc[[*real.index, *[0, 5] * 30]]}.items():
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    caplog.set_level(logging.DEBUG, "synth_eval_spark")
    written = SCHEMAS if engine_of(spark).has_delta else ()
    code, *printed = command(
        *(
            "run",
            "--real",
            tmp_path / "real.csv",
            "--synthetic",
            tmp_path / "copy.csv",
            "--holdout",
            tmp_path / "holdout.csv",
        ),
        *("--quasi-identifiers", "sex,region", "--sensitive", "illness", "--by", "illness"),
        *(("--delta", tmp_path / "delta") if written else ()),
        *("--json", tmp_path / "run.json", "--html", tmp_path / "report.html"),
    )
    assert code == 3
    # A chart's coordinates and pixels are not values.
    page = re.sub(r' (d|x|y|transform|width|height|xlink:href)="[^"]*"', "", (tmp_path / "report.html").read_text())
    stored = [str(DeltaTable(tmp_path / "delta" / name).to_pyarrow_table().to_pylist()) for name in written]
    saved = (tmp_path / "run.json").read_text()
    for output in (*printed, *command("init", tmp_path / "real.csv")[1:], caplog.text, saved, page, *stored):
        assert not PLANTED.search(output), PLANTED.search(output)
    illness = [cell for cell in json.loads(saved)["distributions"] if cell["column"] == "illness"]
    hidden = {cell["label"] for cell in illness if cell["suppressed"]}
    assert len(hidden) == 2
    assert "(other values)" in hidden
    assert all(each["rows"] is None for each in json.loads(saved)["scores"] if each["subgroup"] in hidden)


def test_spark_s_errors_do_not_bring_a_value_with_them(spark, capfd):
    table = spark.range(3).selectExpr("id", "cast(raise_error(concat('ku', 'ru', id)) as string) as illness")
    with pytest.raises(SynthEvalError) as raised:
        evaluate(table, table)
    assert raised.value.__cause__ is None
    assert raised.value.__suppress_context__
    assert not PLANTED.search(f"{raised.value} {capfd.readouterr()}")
