import numpy as np
import pytest

from synth_eval_spark.families.audit.linkage.agreement import Agreement
from synth_eval_spark.families.audit.linkage.rarity import Rarity


def test_a_value_that_no_one_has_is_no_evidence_against_a_copy():
    sample = np.random.default_rng(0).integers(0, 4, (1, 1000))
    rarity = Rarity.learn(sample, np.ones(1000, np.int64), [False])
    people, rows = (rarity.scales[0].coder.codes(np.array(keys))[None] for keys in ([1, 1, 1], [1, 2, 99]))
    equal, other, unknown = Agreement.of(rarity, people, rows, people == rows, (0,)).bits
    assert equal > 1 and other < -3
    assert unknown == pytest.approx(0)
