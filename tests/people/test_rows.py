from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from synth_eval_spark.people import derived
from synth_eval_spark.people.census import Tally
from synth_eval_spark.people.rows import whole_people
from synth_eval_spark.values.canonical import MISSING, Conventions
from synth_eval_spark.values.decoding import read_column
from synth_eval_spark.values.person_ids import ids_of, joined_keys

ROWS = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 3)), min_size=1, max_size=30)


@given(ROWS)
def test_a_person_s_summary_is_what_pandas_gives(rows):
    table = pd.DataFrame(rows, columns=["person", "value0"]).sort_values("person", kind="stable").assign(part=0)
    (*first, last) = whole_people(1, pa.Table.from_pandas(table, preserve_index=False).to_batches(4))
    keys = partial(derived.given, 0, 0, False)

    def of_everyone(summary, make):
        return np.concatenate([summary(0, make, people) for people in (*first, last)])

    histories = [own.to_numpy() for _, own in table.groupby("person")["value0"]]
    assert of_everyone(derived.first, keys).tolist() == [own[0] for own in histories]
    commonest = [pd.Series(own[1:]).mode().min() if own[1:].size else MISSING for own in histories]
    assert of_everyone(derived.later, keys).tolist() == commonest
    means = of_everyone(derived.later, lambda people: keys(people).astype(float))
    np.testing.assert_allclose(means, [own[1:].mean() if own[1:].size else np.nan for own in histories])


def test_a_key_is_the_same_person_however_it_is_stored_and_no_two_are_merged():
    def ids(keys, **conventions):
        return ids_of(read_column(pa.array(keys), Conventions(**conventions))).tolist()

    assert ids([42, None]) == ids([42.0, None]) == ids(["42.0", ""]) == ids([" 0042", None], keep_zeros=True)
    assert ids([12.1]) == ids(["12.1"]) and ids([None, 1])[0] == MISSING
    assert len(set(ids(["7e135019", "8e135019", "0e11", "0e12", "0", "12.1", "12.10", ""]))) == 8


def test_the_parts_of_a_key_compare_as_keys_do_and_never_run_together():
    def joined(lead, *parts):
        return joined_keys([read_column(pa.array(part), Conventions()) for part in parts], lead).to_pylist()

    for lead in (0, 1):
        keys = joined(lead, [1, 11, 1, 2, 0], [11, 1, 2, 1, 0])
        assert len(set(ids_of(read_column(pa.array(keys), Conventions())))) == 5
        assert keys == joined(lead, ["001", "11.0", " 1", "2", "00"], [11.0, 1.0, 2.0, 1.0, 0.0])
        assert joined(lead, ["A b", "12.1"], ["x", "y"]) == joined(lead, [" a B", "12.1"], ["X", "Y"])
        assert len(set(joined(lead, ["12.1", "12.10", "a#b", "a"], ["1", "1", "c", "b#c"]))) == 4
        assert joined(lead, [None, "x"], ["x", ""]) == joined(lead, [None, 1], [1.0, None]) == [None, None]


def test_a_rare_event_does_not_describe_the_person_although_it_hardly_varies():
    tally = Tally(
        5000,
        0,
        0,
        1000,
        1000,
        25_000,
        varying=np.array([15, 15]),
        unusual=np.array([480, 15]),
        differing=np.array([15, 15]),
    )
    assert [tally.describes_the_person(place) for place in (0, 1)] == [True, False] and tally.is_constant(1)
