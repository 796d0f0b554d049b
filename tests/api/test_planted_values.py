"""Distinctive values are planted in tables of varied shape, and every output, error and log line is searched for them.

To try another shape, write a function that returns a `Planted`, and list it in `SHAPES`.
"""

import logging
import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pytest
from deltalake import DeltaTable

from synth_eval_spark.engine.lookup import engine_of
from synth_eval_spark.store.delta_schemas import SCHEMAS
from tests.support.tables import people

pytestmark = pytest.mark.slow

ROWS = 400


@dataclass
class Planted:
    real: pd.DataFrame
    secrets: list[str]
    flags: tuple[str, ...] = ("--only", "fidelity")
    has_header: bool = True
    suffix: str = "csv"
    delta: bool = False  # Writing it is slow, and it stores what the JSON does.
    expected: list[str] = field(default_factory=list)  # What must be shown, so that the search is not of nothing.


def word(rng):
    return "Zq" + "".join(rng.choice(list("abcdefghiklmnoprstuvy"), rng.integers(6, 10)))


def crowded_numbers(rng):
    seconds = np.r_[1_550_016_000 + rng.integers(0, 9000, 150), rng.integers(1.5e9, 1.6e9, ROWS - 150)]
    table = pd.DataFrame(
        {
            "seen": pd.to_datetime(seconds | 1, unit="s"),  # Odd, since a round time is nobody's in particular.
            "income": rng.normal(52_000, 9, ROWS).round(2) + 0.003,
            "debt": -1e11 - rng.normal(0, 500, ROWS).round(1) - 0.03,
        }
    )
    table = table.round({"income": 3, "debt": 2})
    secrets = [str(value) for name in table for value in table[name]]
    return Planted(table, secrets, ("--only", "fidelity,copies", "--by", "seen"), delta=True, expected=["up to 2019-"])


def rare_words(rng):
    table, rare = people(ROWS, 0)[["age", "weight", "job"]].astype(object), [word(rng) for _ in range(3)]
    table.loc[:2, "job"], table.loc[3, "weight"], table.loc[4:5, "age"] = rare
    table["code"] = [word(rng) for _ in range(ROWS)]
    flags = "--only", "fidelity,copies,identity", "--by", "job", "--quasi-identifiers", "age"
    return Planted(table, [*rare, *table["code"]], flags, expected=["Fewer than 10", "(small groups, pooled)"])


def contacts_without_a_header(rng):
    rows = [(word(rng), f"{word(rng)}@example.org", f"{rng.integers(1, 99)} {word(rng)} St") for _ in range(ROWS)]
    return Planted(
        pd.DataFrame(rows), [cell for row in rows for cell in row], has_header=False, expected=["header_row"]
    )


def names_without_a_header(rng):
    table = pd.DataFrame([(word(rng), f"{word(rng)} {word(rng)}") for _ in range(60)])
    return Planted(table, list(table.stack()), has_header=False, suffix="xlsx", expected=["header_row"])


def _with_many_rows(rng):
    """Each row's person, among 150. The first few have dozens of rows."""
    return np.r_[np.arange(150), rng.zipf(1.6, 3 * ROWS - 150) % 150]


def a_key_and_one_busy_person_s_illness(rng):
    who, ids, illness = _with_many_rows(rng), [word(rng) for _ in range(150)], word(rng)
    table = people(len(who), 0)[["age", "illness"]].assign(member_no=np.take(ids, who))
    table.loc[who == 1, "illness"] = illness
    return Planted(table, [*ids, illness], ("--only", "fidelity", "--by", "illness"), expected=["looks like a key"])


def repeated_names_that_nothing_marks_as_a_key(rng):
    who, names = _with_many_rows(rng), [word(rng) for _ in range(150)]
    return Planted(people(len(who), 0)[["age"]].assign(who=np.take(names, who)), names, expected=["(value 1)"])


SHAPES = [
    crowded_numbers,
    rare_words,
    contacts_without_a_header,
    names_without_a_header,
    a_key_and_one_busy_person_s_illness,
    repeated_names_that_nothing_marks_as_a_key,
]


def everything_shown(planted, command, folder):
    """From a run of the table against itself, which is the candidate that holds the most secrets, and from `init`."""
    real = folder / f"real.{planted.suffix}"
    save = planted.real.to_csv if planted.suffix == "csv" else planted.real.to_excel
    save(real, index=False, header=planted.has_header)
    outputs = ["--json", folder / "run.json", "--html", folder / "report.html"]
    outputs += ["--delta", folder / "delta"] * planted.delta
    shown = [*command("run", "--real", real, "--synthetic", real, *planted.flags, *outputs)[1:]]
    shown += command("init", real)[1:]
    shown += [file.read_text() for file in (folder / "run.json", folder / "report.html") if file.exists()]
    if planted.delta:
        shown += [str(DeltaTable(folder / "delta" / name).to_pyarrow_table().to_pylist()) for name in SCHEMAS]
    # A chart's coordinates and pixels are not values.
    return re.sub(r' (d|x|y|transform|width|height|xlink:href)="[^"]*"', "", "\n".join(shown))


@pytest.mark.parametrize("shape", SHAPES)
def test_no_planted_value_is_shown(spark, command, tmp_path, caplog, shape):
    caplog.set_level(logging.DEBUG, "synth_eval_spark")
    planted = shape(np.random.default_rng(0))
    planted.delta &= engine_of(spark).has_delta
    shown = f"{everything_shown(planted, command, tmp_path)}\n{caplog.text}".lower()
    assert [text for text in planted.expected if text.lower() not in shown] == []
    assert [secret for secret in planted.secrets if secret.lower() in shown] == []
