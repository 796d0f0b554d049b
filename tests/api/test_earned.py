"""Leaks that blind one check or another must not pass, and the honest tables beside them must."""

import re

import numpy as np
import pandas as pd
import pytest

from synth_eval_spark import evaluate
from synth_eval_spark.families.registry import FAMILY_OF
from tests.support.tables import KNOWN, people, score

pytestmark = pytest.mark.slow

ROWS = 2400
MEASURES = ["age", "income", "weight", "admitted"]


def person(rows, seed):
    """With a weight that is often missing, and a policy number that is sometimes a placeholder."""
    rng = np.random.default_rng(seed + 100)
    policy = np.where(rng.random(rows) < 0.04, "n/a", [f"AB {n:09}" for n in rng.integers(0, 10**9, rows)])
    table = people(rows, seed).assign(policy=policy)
    return table.assign(weight=table["weight"].mask(rng.random(rows) < 0.6))


REAL, HOLDOUT, FRESH = person(ROWS, 0), person(ROWS // 3, 1), person(ROWS, 2)
COPY = REAL.assign(policy=FRESH["policy"])


def among_fresh(rows):
    return pd.concat([rows, FRESH[len(rows) :]], ignore_index=True).assign(policy=FRESH["policy"])


def squeezed(table):
    middles = {name: REAL[name].quantile(0.5) for name in MEASURES}
    return table.assign(**{name: middle + (table[name] - middle) / 20 for name, middle in middles.items()})


EVERYONE = pd.concat([REAL, HOLDOUT]).sample(ROWS // 5, random_state=0)
LEAKS = {
    "25 real people": (COPY[:25], "one of a kind"),
    "trained on the holdout": (among_fresh(EVERYONE), "seen the holdout"),
    "a fifth, within the real range": (squeezed(among_fresh(COPY[: ROWS // 5])), "other units or codes"),
    "a fifth in other units": (
        among_fresh(COPY[: ROWS // 5].eval("income = income * 100\nage = age * 365")),
        "several",
    ),
    "units in a gappy column": (FRESH.assign(weight=FRESH["weight"].map("{} kg".format, "ignore")), "can't be read"),
    "a few recoded in each column": (
        FRESH.assign(**{n: FRESH[n].mask(FRESH.index % 5 == k, "?") for k, n in enumerate([*KNOWN, "job"])}),
        "could not match a real person",
    ),
    "six real policies": (FRESH.assign(policy=FRESH["policy"].mask(FRESH.index < 6, REAL["policy"])), "identifiers"),
    "policies in file names": (FRESH.assign(scan="s2_" + REAL["policy"].str[3:] + "-01.png"), "in its column 'scan'"),
    "real columns beside its own": (FRESH.join(REAL[MEASURES].add_prefix("was ")), "under another name"),
    "a column blank, after seeing the holdout": (among_fresh(EVERYONE).assign(job=None), "is empty"),
    "policies renamed": (FRESH.drop(columns="policy").assign(ref=REAL["policy"].str[3:]), "in its column 'ref'"),
}
HONEST = {
    "fresh": FRESH,
    "squeezed": squeezed(FRESH),
    "four copies, and more faithful": pd.concat([COPY[:4], person(4 * ROWS, 3)]),
}


@pytest.fixture(scope="module")
def result(spark):
    return evaluate(
        REAL, {name: table for name, (table, _) in LEAKS.items()} | HONEST, HOLDOUT, quasi_identifiers=KNOWN
    )


@pytest.mark.parametrize("name", LEAKS)
def test_no_pass_and_the_reason_says_why(result, name):
    assert result.verdicts[name] != "pass"
    assert LEAKS[name][1] in " ".join(result.reasons[name])


@pytest.mark.parametrize("name", HONEST)
def test_honest_tables_pass(result, name):
    assert result.verdicts[name] == "pass"


def test_a_few_copies_are_reported_and_cost_the_preference(result):
    name = "four copies, and more faithful"
    assert score(result, "hellinger_mean", name).value < score(result, "hellinger_mean", "fresh").value
    assert result.preferred == "fresh"
    assert "4 of its rows exactly equal a real person" in str(result)


def test_sampling_noise_draws_no_advice(result):
    assert result._record.candidates["fresh"].fixes == []
    assert result._record.candidates["squeezed"].fixes


def test_the_summary_leads_with_the_verdicts_and_is_short_and_plain(result, tmp_path):
    verdicts, *blocks, _ = str(result).split("\n\n")
    assert [line.rsplit(": ", 1)[0] for line in verdicts.splitlines()] == list(result.verdicts)
    assert len(blocks) == len(result.verdicts)
    assert all(1 <= block.count("\n  - ") <= 5 for block in blocks)
    result.write_html(tmp_path / "report.html")
    first_page, folded = (tmp_path / "report.html").read_text().split("<body>")[1].split("<details", 1)
    assert "4 of its rows exactly equal" in first_page
    rows = [row for row in folded.split("<h2>") if "trained on the holdout" in row]
    assert any("People copied exactly: can&#39;t be counted" in row for row in rows)
    assert "`" not in first_page + folded
    assert not set(re.findall(r"\w+", first_page.lower() + str(result).lower())) & set(FAMILY_OF)


def test_a_renamed_column_and_a_rearranged_copy_do_not_pass(spark):
    rng = np.random.default_rng(0)
    real = pd.DataFrame(rng.integers(1, 6, (500, 6)), columns=list("uvwxyz"))
    candidates = {
        "rearranged": 6 - real.set_axis(list("vwxyuz"), axis=1),
        "renamed": real.rename(columns={"z": "last"}),
    }
    candidates["rearranged"] = candidates["rearranged"].drop(columns="z")
    result = evaluate(real, candidates, only="fidelity")
    assert "exactly as strong" in result.reasons["rearranged"][0]
    assert "lacks real's 'z' but has 'last'" in result.reasons["renamed"][0]


def visits(seed, name, spell=int):
    """About three rows for each person."""
    who = np.random.default_rng(seed).integers(0, 400, 1200)
    own = people(400, seed)[KNOWN].iloc[who].reset_index(drop=True)
    return people(1200, seed).assign(**own, **{name: [spell(n + 1000 * seed) for n in who]})


@pytest.mark.parametrize(("name", "spell"), [("ref", int), ("PatientNo", str), ("x", "k{:07}".format)])
def test_an_undeclared_key_hides_no_copy_and_blocks_a_pass(spark, name, spell):
    real = visits(1, name, spell)
    candidates = {"renumbered": real.assign(**{name: pd.factorize(real[name])[0]}), "fresh": visits(2, name, spell)}
    # Only the first is told by its quasi-identifiers. The others are told by their name or their digits.
    result = evaluate(real, candidates, quasi_identifiers=KNOWN if name == "ref" else (), only="copies")
    assert result.verdicts == {"renumbered": "fail", "fresh": "inconclusive"}
    assert f"Column {name!r} looks like a key" in result.reasons["fresh"][0]
    assert "ecode" not in str(result._record.candidates)


def test_a_key_that_is_declared_is_settled(spark):
    options = {"limits": dict.fromkeys(("idr", "membership_risk", "source_risk")), "only": "copies"}
    result = evaluate(*(visits(n, "patient") for n in (1, 2, 3)), kinds={"patient": "identifier"}, **options)
    assert result.verdicts == {"synthetic": "pass"}


def test_people_s_numbers_are_told_from_ordinary_codes_and_amounts(spark):
    rng = np.random.default_rng(0)
    district = rng.integers(0, 150, 1200)
    real = people(1200, 0).assign(
        district=district,
        region=district % 4,
        pid=district % 7,
        time=[f"{n // 60:02}:{n % 60:02}:00" for n in rng.integers(0, 1440, 1200)],
        debt=rng.lognormal(13, 1.5, 1200).astype(int) * (rng.random(1200) > 0.05),
        account=rng.integers(10**8, 10**9, 1200)[np.arange(1200) % 1150],
        price=rng.integers(100, 400, 1200) * 1000,
        seen=20200000 + rng.integers(1, 13, 1200) * 100 + rng.integers(1, 29, 1200),
        policy=rng.integers(10**9, 10**10, 400)[np.arange(1200) % 400],
        insurance=rng.integers(10**9, 10**10, 1200) * (rng.random(1200) > 0.3),
    )
    result = evaluate(real, real, quasi_identifiers=KNOWN, only="identity")
    assert [name for name, kind in result._record.columns.items() if kind == "identifier"] == ["policy", "insurance"]


def test_a_holdout_that_is_real_again_with_less_precision_clears_nothing(spark):
    real = people(600, 0)
    near = real.assign(income=real["income"] + 3)
    options = {"quasi_identifiers": KNOWN, "only": "identity,copies,proximity"}
    result = evaluate(real, {"near": near, "fresh": people(600, 1)}, real.round({"income": 0}), **options)
    assert "pass" not in result.verdicts.values()
    assert "near copies of real's" in " ".join(result.reasons["fresh"])
