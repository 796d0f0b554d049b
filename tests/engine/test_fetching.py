import pandas as pd
import pyarrow as pa
import pytest

from synth_eval_spark.api.options import parse_settings
from synth_eval_spark.api.preparation import Warnings, prepare
from synth_eval_spark.arrays import row_digests
from synth_eval_spark.engine.fetching import rows_with
from synth_eval_spark.engine.transport import hand_over

pytestmark = pytest.mark.connect
VISITS = pd.DataFrame({"who": ["a", "a", "b", "c"], "ward": ["x", "y", "x", None], "cost": [1.5, 2.0, 3.0, 4.0]})
RESPELLED = pd.DataFrame({"cost": ["2", "9", "4.0"], "who": ["A ", "a", "c"], "ward": ["Y", "z", ""]})


def prepared(spark, real, synthetic):
    return prepare(spark, parse_settings({"real": real, "synthetic": synthetic}), Warnings())[0][0].tables


@pytest.mark.parametrize(("keys", "costs"), [(["who", "ward", "cost"], ["2", "4.0"]), (["who"], ["2", "4.0", "9"])])
def test_a_row_or_a_person_that_one_scan_saw_is_found_in_another_table(spark, keys, costs):
    tables = prepared(spark, VISITS, RESPELLED)
    frame, decoder = hand_over(tables.real, keys)
    (batch,) = decoder([pa.RecordBatch.from_pylist([row.asDict() for row in frame.collect()])])
    seen = batch.digests(range(len(keys)))
    assert seen.tolist() == row_digests([values.keys() for values in batch.columns])[0].tolist()
    candidate = tables.candidates[0]
    assert sorted(row[candidate.fields["cost"].slot] for row in rows_with(candidate, keys, seen).collect()) == costs
