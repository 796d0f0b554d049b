"""The demo's own generator."""

import numpy as np
import pandas as pd

from synth_eval_spark.demo.cohort import billed_patients
from synth_eval_spark.demo.trees import by_trees


def test_the_trees_hand_out_real_costs_and_keep_the_links_but_copy_no_row():
    people = billed_patients(np.arange(4000), 0)
    real, made = pd.DataFrame(people), pd.DataFrame(by_trees(people, 0))
    assert made["cost"].isin(real["cost"]).all() and real["cost"].nunique() > 3900
    assert len(made) == 4000 and len(made.merge(real)) <= 2
    assert abs(made["cost"].corr(made["age"]) - real["cost"].corr(real["age"])) < 0.08
