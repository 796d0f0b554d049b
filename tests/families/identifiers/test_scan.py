"""The search for identifiers, against sets of strings."""

import re
from contextlib import ExitStack

import numpy as np
import pandas as pd
import pytest

from synth_eval_spark.api.options import parse_settings
from synth_eval_spark.api.parts import into_parts
from synth_eval_spark.api.preparation import Warnings, prepare
from synth_eval_spark.families.identifiers.formulas import Tally
from synth_eval_spark.families.identifiers.scan import scan_identifiers
from synth_eval_spark.model.roles import TableId


def digits(values):
    return {re.sub(r"\D", "", str(value)).lstrip("0") for value in values} - {""}


@pytest.mark.connect
def test_the_counts_equal_those_of_sets_however_an_identifier_is_spelled(spark):
    rng = np.random.default_rng(0)
    numbers = 7_000_000 + rng.choice(3000, 400, replace=False)
    real, holdout = (
        pd.DataFrame({"id": [f"0{n // 1000}-{n % 1000:03}" for n in part], "x": 0.5})
        for part in np.split(numbers, [300])
    )
    drawn = 7_000_000 + rng.integers(0, 3000, (4, 500))
    offered = {
        "id": drawn[0],
        "with gaps": np.where(np.arange(500) % 9, drawn[1], np.nan),
        "prefixed": [f"NHS/{n}" for n in drawn[2]],
        "note": [f"Seen twice, see {n}; went home" for n in drawn[3]],
    }
    settings = parse_settings({"real": real, "synthetic": pd.DataFrame(offered).assign(x=0.5), "holdout": holdout})
    (part,) = into_parts(prepare(spark, settings, Warnings()), settings, Warnings(), ExitStack())
    profile, place = part.run.profile, (TableId("synthetic", "synthetic"), "id")
    found = {each.where: each for each in scan_identifiers(part.run, profile.identifiers)[place]}
    people, unseen = digits(real["id"]), digits(holdout["id"])
    decoys = {f"{value[:-1]}{last}" for value in people for last in range(10)} - people - unseen
    for name, values in offered.items():
        own = digits(pd.Series(values).dropna().astype(int) if name == "with gaps" else values)
        expected = [Tally(len(own & each), len(each)) for each in (people, unseen, decoys)]
        assert [found[name].real, found[name].holdout, found[name].decoys] == expected
