import numpy as np
import pyarrow as pa

from synth_eval_spark.search.features import Encoder, Feature
from synth_eval_spark.search.sampling import lottery
from synth_eval_spark.values.canonical import Reading
from synth_eval_spark.values.decoding import Batch, read_column
from synth_eval_spark.values.generalise import View


def tickets(hopeless):
    numbers = np.random.default_rng(0).integers(0, 300, 1000)
    batch = Batch([read_column(pa.array(numbers), Reading())], np.ones(len(numbers), np.int64))
    drawn = lottery(Encoder((Feature(View(0)),), (0,)), 7, hopeless, [batch])
    return sorted(tuple(row.values()) for each in drawn for row in each.to_pylist())


def test_leaving_out_hopeless_tickets_changes_no_other_ticket_or_count():
    every = tickets(0.0)
    assert sum(rows for _, _, rows in every) == 1000
    assert 0 < len(tickets(0.9)) < len(every)
    assert tickets(0.9) == [each for each in every if each[1] > 0.9]
    assert tickets(1.0) == []
