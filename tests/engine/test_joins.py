"""Joins that are made together, on a real engine."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

from synth_eval_spark.config.reader import ReaderOptions
from synth_eval_spark.counting.class_kernel import CLASS, SIZES, Classifier, Grouping, class_sizes
from synth_eval_spark.engine.shuffle import joins
from synth_eval_spark.engine.shuffle.joins import Join, Shuffle, Side, joined
from synth_eval_spark.inputs.one_table import open_table
from synth_eval_spark.values.generalise import View


def classes(tables, keys, records, grouped=False):
    classifier = Classifier(list(map(View, range(len(keys)))), [Grouping(tuple(range(len(keys))))], None)
    sides = [Side(table, keys, partial(classifier, place), grouped=grouped) for place, table in enumerate(tables)]
    return Join(
        Shuffle("classes", sides, CLASS, records, likely_records=1),
        partial(class_sizes, 2, None),
        lambda found: {(real, own): count for _, _, real, own, count, _ in found[SIZES.at(1)].rows().tolist()},
    )


def plain_count(frames, keys):
    sizes = pd.concat([frame.value_counts(keys) for frame in frames], axis=1).fillna(0).astype(int)
    return sizes.set_axis(["real", "own"], axis=1).value_counts().to_dict()


@pytest.mark.connect
def test_joins_share_a_pass_over_each_table_and_each_finds_what_it_would_alone(spark, monkeypatch):
    rng, passes, transform = np.random.default_rng(0), [], joins.transform
    frames = [pd.DataFrame(rng.integers(0, [3, 9, 50], (rows, 3)), columns=["a", "b", "c"]) for rows in (300, 200)]
    tables = [open_table(spark, frame, "real", "real", ReaderOptions()) for frame in frames]
    monkeypatch.setattr(joins, "transform", lambda *given, **rest: passes.append(given[1]) or transform(*given, **rest))
    wanted = (["c", "a"], 3e6), (["b"], 1), (["a", "b", "c"], 1e6), (["a"], 1, True)
    found = joined(*(classes(tables, *each) for each in wanted))
    assert found == [plain_count(frames, keys) for keys, *_ in wanted]
    assert sorted(passes) == [["a"]] * 2 + [["c", "a", "b"]] * 2
