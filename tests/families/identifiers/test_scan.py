"""The search for identifiers, against sets of strings."""

import re
from collections import Counter
from contextlib import ExitStack

import numpy as np
import pandas as pd
import pytest

from synth_eval_spark.api.options import parse_settings
from synth_eval_spark.api.parts import into_parts
from synth_eval_spark.api.preparation import Warnings, prepare
from synth_eval_spark.families.identifiers.controls import Spread
from synth_eval_spark.families.identifiers.formulas import Tally
from synth_eval_spark.families.identifiers.scan import scan_identifiers, scan_spreads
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


@pytest.mark.connect
def test_hashed_values_are_counted_as_plain_ones_are(spark):
    rng = np.random.default_rng(0)
    numbers = 7_000_000 + rng.choice(3000, 400, replace=False)
    real, holdout = (pd.DataFrame({"id": part, "x": 0.5}) for part in np.split(numbers, [300]))
    drawn = spark.createDataFrame(pd.DataFrame({"id": 7_000_000 + rng.integers(0, 3000, 500), "x": 0.5}))
    hashes = {
        "hex": "upper(sha2(string(id), 256))",
        "base64": "base64(unhex(sha2(string(id), 224)))",
        "long": "xxhash64(id)",
        "int": "hash(int(id))",
        "checksum": "crc32(string(id))",
    }
    candidate = drawn.selectExpr("*", *(f"{sql} as `{name}`" for name, sql in hashes.items()))
    settings = parse_settings({"real": real, "synthetic": candidate, "holdout": holdout})
    (part,) = into_parts(prepare(spark, settings, Warnings()), settings, Warnings(), ExitStack())
    identifiers = part.run.profile.identifiers
    found = scan_identifiers(part.run, identifiers)[TableId("synthetic", "synthetic"), "id"]
    (plain,) = (each for each in found if each.where == "id")
    hashed = {each.where: each for each in found if each.how == "hashed"}
    for name in hashes:  # A few digests look like ordinary words or numbers.
        assert 0.9 * plain.real.found < hashed[name].real.found <= plain.real.found
        assert 0.9 * plain.decoys.found < hashed[name].decoys.found <= plain.decoys.found
    halves = (Counter(str(value)[start::2] for value in real["id"]).values() for start in (0, 1))
    pairs = tuple(sum(size * (size - 1) / 2 for size in half) for half in halves)
    assert scan_spreads(part.run.tables.real, identifiers) == {"id": Spread(300, pairs)}
