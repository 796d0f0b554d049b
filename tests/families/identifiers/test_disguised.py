"""Identifiers that are hashed, very few, short or stored as fractions."""

import base64
import hashlib
import uuid
import zlib

import numpy as np
import pandas as pd
import pytest

from synth_eval_spark import evaluate

ROWS = 1000


def drawn(rows, seed):
    rng = np.random.default_rng(seed)
    names = ["".join(rng.choice(list("abcdefghiklmnoprstuvy"), 9)) for _ in range(rows)]
    return pd.DataFrame(
        {
            "number": rng.integers(10**9, 10**10, rows),
            "mail": [f" {name.title()}@Example.org" for name in names],
            "pay": rng.integers(10_000, 100_000, rows) // 10 * 10,
        }
    )


REAL, HOLDOUT, FRESH = drawn(ROWS, 1), drawn(250, 2), drawn(ROWS, 3)


def hashed(values, name="sha256", encode=bytes.hex):
    return [encode(hashlib.new(name, str(value).encode()).digest()) for value in values]


def a_few(values, others, count=6):
    return [*values[:count], *others[count:]]


def outcome(result, candidate, column):
    place = candidate, "identifier_risk", column
    (found,) = (each for each in result._record.scores if (each.candidate, each.metric, each.column) == place)
    return "unsure" if found.value is None else "leak" if found.low > 0 else "chance"


HASHED = {
    "md5": ("number", hashed(REAL.number, "md5")),
    "sha1 in capitals": ("mail", hashed(REAL.mail, "sha1", lambda each: each.hex().upper())),
    "cut, after a prefix": ("number", [f"P-{each[:8]}" for each in hashed(REAL.number)]),
    "tidied first": ("mail", hashed(REAL.mail.str.strip().str.lower(), "sha512")),
    "base64": ("mail", hashed(REAL.mail.str.strip(), encode=lambda each: base64.b64encode(each).decode())),
    "for a link": ("number", hashed(REAL.number, "md5", lambda each: base64.urlsafe_b64encode(each).decode()[:16])),
    "as a uuid": ("number", hashed(REAL.number, "md5", lambda each: str(uuid.UUID(bytes=each)))),
    "a few": ("number", a_few(hashed(REAL.number), hashed(FRESH.number))),
    "crc32": ("number", [zlib.crc32(str(each).encode()) for each in REAL.number]),
}
HONEST = {
    "fresh hashes": hashed(FRESH.number),
    "short fresh hashes": [each[:8] for each in hashed(FRESH.mail, "md5")],
    "uuids": [str(uuid.UUID(bytes=np.random.default_rng(n).bytes(16), version=4)) for n in range(ROWS)],
    "with a secret": hashed("secret" + REAL.mail),
}
BY_SPARK = {"hash": "hash(number)", "xxhash64": "xxhash64(mail)"}


@pytest.fixture(scope="module")
def result(spark):
    columns = HONEST | {name: values for name, (_, values) in HASHED.items()}
    made = spark.createDataFrame(REAL).selectExpr(*BY_SPARK.values()).collect()
    columns |= {name: [row[place] for row in made] for place, name in enumerate(BY_SPARK)}
    candidates = {name: FRESH.assign(ref=values) for name, values in columns.items()}
    candidates["two numbers"] = FRESH.assign(number=a_few(REAL.number, FRESH.number, 2))
    candidates["saw the holdout"] = FRESH.assign(number=a_few([*REAL.number[:32], *HOLDOUT.number], FRESH.number, 40))
    return evaluate(REAL, candidates, HOLDOUT, only="identity")


@pytest.mark.parametrize("name", [*HASHED, *BY_SPARK])
def test_hashed_identifiers_fail_and_are_said_to_be_hashed(result, name):
    column = HASHED[name][0] if name in HASHED else "mail" if "mail" in BY_SPARK[name] else "number"
    assert outcome(result, name, column) == "leak"
    assert f"of those in {column!r} appear, hashed, in its column 'ref'" in " ".join(result.reasons[name])


@pytest.mark.parametrize("name", HONEST)
def test_digests_of_anything_else_pass(result, name):
    assert outcome(result, name, "number") == outcome(result, name, "mail") == "chance"


@pytest.mark.parametrize("name", ["two numbers", "saw the holdout"])
def test_long_numbers_are_too_spread_out_to_match_by_chance(result, name):
    assert outcome(result, name, "number") == "leak"
    assert "hashed" not in " ".join(result.reasons[name])


def test_short_identifiers_are_found_in_an_ordinary_column_and_in_floats(spark):
    codes = np.random.default_rng(0).permutation(np.arange(10_000, 100_000))
    real, holdout, fresh = (
        table[["pay"]].assign(code=own[: len(table)], pay=table.pay // 1000 * 1000)
        for table, own in zip((REAL, HOLDOUT, FRESH), np.split(codes, 3), strict=True)
    )
    candidates = {
        "fresh": fresh.assign(pay=np.random.default_rng(1).integers(10_000, 100_000, ROWS)),
        "moved": fresh.assign(pay=real.code),
        "float": fresh.assign(code=real.code.astype("float32")),
    }
    found = evaluate(real, candidates, holdout, only="identity", kinds={"code": "identifier"})
    assert [outcome(found, name, "code") for name in candidates] == ["chance", "leak", "leak"]
