import numpy as np

from synth_eval_spark.model.scores import Score


def test_numpy_s_numbers_become_plain_ones_which_delta_can_take():
    score = Score(metric="m", value=np.float64(1), low=np.float32(0.5), high=np.int64(2), rows=np.int64(3))
    assert list(map(type, (score.value, score.low, score.high, score.rows))) == [float, float, float, int]
    assert score.baseline is None
