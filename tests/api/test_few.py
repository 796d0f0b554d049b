"""Whole runs on leaks of a few people: in rows, in free text, and over several releases."""

import re
import stat

import numpy as np
import pandas as pd
import pytest

from synth_eval_spark import InputError, evaluate, read_json
from tests.support.tables import among, jittered, people, score

pytestmark = pytest.mark.usefixtures("spark")
COPIES_ALONE = {"only": ["copies"], "limits": {"idr": None, "membership_risk": None, "source_risk": None}}


def noted(rows, seed):
    rng = np.random.default_rng(seed)
    names = rng.choice(
        [a + b for a in ("ash", "elm", "oak", "yew", "fir") for b in ("by", "ham", "ton", "worth")], (rows, 2)
    )
    notes = [
        f"Lives with {a} {b}, phone {n}, since the spring."
        for (a, b), n in zip(names, rng.integers(10**4, 10**5, rows), strict=True)
    ]
    return people(rows, seed).assign(note=np.where(rng.random(rows) < 0.6, "Nothing of note this time", notes))


REAL, HOLDOUT, FRESH = noted(6000, 1), noted(1500, 2), noted(6000, 3)
NOTES = REAL["note"][REAL["note"].str.contains("phone")]


@pytest.fixture(scope="module")
def run(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("few")
    pasted = FRESH.assign(note=[*("PS: " + NOTES[:90].str.upper()), *FRESH["note"][90:]])
    candidates = {
        "fresh": FRESH,
        "near": among(jittered(REAL[:60]).assign(note="None"), FRESH).assign(rank="=1+1"),
        "pasted": pasted,
        "moved": pasted.rename(columns={"note": "remarks"}),
    }
    outputs = {"matches": folder / "matches.csv", "json": folder / "run.json", "html": folder / "report.html"}
    return evaluate(REAL, candidates, HOLDOUT, **COPIES_ALONE, **outputs), outputs


@pytest.mark.floor
def test_a_few_near_copies_and_pasted_notes_fail_where_no_share_would(run):
    result, _ = run
    assert result.verdicts == {"fresh": "pass", "near": "fail", "pasted": "fail", "moved": "fail"}
    assert set(result.checks.query("outcome == 'fail'")["metric"]) == {"exposed_people"}
    assert score(result, "exposed_people", "near").value == pytest.approx(60, abs=12)
    assert score(result, "exposed_people", "pasted", column="note").value == pytest.approx(90, abs=12)
    assert "from 'note'" in result.reasons["pasted"][0] and result._record.columns["note"] == "text"


def test_a_pass_says_how_small_a_leak_would_have_failed(run):
    result, outputs = run
    smallest = score(result, "smallest_leak_seen", "fresh").value
    said = f"Had {smallest:.0f} random people been copied exactly, it would most likely have failed."
    assert said in result.reasons["fresh"][0] and said in outputs["html"].read_text()


def test_a_saved_result_draws_the_same_ranking(run, tmp_path):
    _, outputs = run
    read_json(outputs["json"]).write_html(tmp_path / "again.html")
    pages = (path.read_text() for path in (outputs["html"], tmp_path / "again.html"))
    live, saved = (re.search("Real people among the closest matches.*?</svg>", page, re.DOTALL)[0] for page in pages)
    assert live == saved and "near: " in live


def test_matches_lists_the_planted_rows_first_and_only_for_its_owner(run):
    path = run[1]["matches"]
    matches = pd.read_csv(path)
    near, pasted = (matches[matches["candidate"] == name] for name in ("near", "pasted"))
    assert stat.S_IMODE(path.stat().st_mode) == 0o600 and "fresh" not in set(matches["candidate"])
    assert near["rank"].tolist() == list(range(1, len(near) + 1)) and set(near["rank (own)"]) == {"'=1+1"}
    # The others are kept back, so that deleting these can't clear it.
    assert near["income"][:25].isin(jittered(REAL[:60])["income"]).sum() == 25
    assert "admitted" in near["agreeing_columns"].iloc[0]
    assert pasted["income"].isin(FRESH["income"][:90]).sum() >= 40 and set(pasted["agreeing_columns"]) == {"note"}


def test_no_output_shows_a_note(run):
    result, outputs = run
    everything = "".join([repr(result), *(path.read_text() for path in outputs.values())]).lower()
    assert "lives with" not in everything and "nothing of note" not in everything


@pytest.mark.slow
def test_sparse_notes_in_a_sensitive_column_are_searched_and_ignored_ones_are_not_listed(tmp_path):
    def sparse(table):
        return table.assign(remarks=table["note"], note=table["note"].where(table.index % 6 == 0, "None"))

    real, fresh = sparse(REAL[:3000]), sparse(FRESH[:3000])
    pasted = fresh.assign(note=fresh["note"].mask(real["note"].str.contains("phone"), "PS: " + real["note"]))
    options = {"sensitive": ["note"], "ignore": ["remarks"], "matches": tmp_path / "m.csv"}
    result = evaluate(real, pasted, sparse(HOLDOUT), **COPIES_ALONE, **options)
    assert "from 'note'" in result.reasons["synthetic"][0] and result._record.columns["note"] == "categorical"
    assert len(pd.read_csv(options["matches"])) > 100 and "Lives with" not in options["matches"].read_text()


def test_a_table_in_which_no_one_stands_out_says_so_and_counts_no_one():
    tables = (table[["sex", "region", "illness"]][:1000] for table in (REAL, REAL, HOLDOUT))
    result = evaluate(*tables, **COPIES_ALONE)
    for metric in ("exposed_people", "smallest_leak_seen"):
        assert score(result, metric).value is None and "too dense" in score(result, metric).note


@pytest.mark.slow
def test_a_release_fails_together_with_earlier_ones_from_the_command(command, tmp_path):
    real, holdout = (table.drop(columns="note")[:rows] for table, rows in ((REAL, 2000), (HOLDOUT, 500)))
    leaks = real[:13], real[13:26], real[26:43]
    files = {f"month{n}": among(leak, people(2000, 10 + n)) for n, leak in enumerate(leaks)}
    files["month0"] = files["month0"].drop(columns="job")
    for name, table in (files | {"real": real, "holdout": holdout}).items():
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    tables = [
        ("real", "real"),
        ("holdout", "holdout"),
        ("synthetic", "month2"),
        ("released", "month0"),
        ("released", "month1"),
    ]
    flags = [part for flag, name in tables for part in (f"--{flag}", tmp_path / f"{name}.csv")]
    code, output, errors = command("run", *flags, "--only", "copies", "--matches", tmp_path / "matches.parquet")
    assert code == 3 and "together with the earlier releases" in " ".join(output.split())
    assert "'released_1', which lacks 'job'" in " ".join(errors.split())
    assert "all are kept back" in " ".join(errors.split()) and pd.read_parquet(tmp_path / "matches.parquet").empty


def picked_out(result):
    failed = result.checks.query("metric == 'exposed_people' and outcome == 'fail'")
    return set(failed["candidate"])


@pytest.mark.floor
def test_rare_values_and_parts_are_found_for_more_people_than_the_attacker_asks_about(tmp_path):
    def table(rows, seed):
        rng = np.random.default_rng(seed)
        answers = {f"q{n}": own for n, own in enumerate(rng.integers(0, 8, (12, rows)))}
        return people(rows, seed).assign(area=[f"Z{n}" for n in rng.integers(0, 300, rows)], **answers)

    def passed_through(names):
        return among(fresh[:80].assign(**real[names][:80]), fresh)

    (real, holdout, fresh), known = (table(3000, 1), table(1500, 2), table(3000, 3)), ["admitted", "area", "sex"]
    candidates = {"fresh": fresh, "values": passed_through(["income"]), "parts": passed_through([*known, "job"])}
    options = {"quasi_identifiers": known, "sensitive": ["job"], "queries": 100, "matches": tmp_path / "m.csv"}
    result = evaluate(real, candidates, holdout, released=[fresh[["sex", "income"]]], **COPIES_ALONE, **options)
    assert picked_out(result) == {"values", "parts"}
    assert "'income'" in score(result, "exposed_people", "values").note
    assert "'area' together" in score(result, "exposed_people", "parts").note
    listed = pd.read_csv(options["matches"]).query("candidate == 'values' and agreeing_columns == 'income'")
    assert real["income"][:80].isin(listed["income"]).sum() in range(30, 60)  # The rest are kept back.


@pytest.mark.slow
def test_rare_values_in_the_rows_of_people_are_their_owners(tmp_path):
    def visits(count, seed):
        rng = np.random.default_rng(seed)
        owner = np.repeat(np.arange(count), 4)
        made = {"ward": rng.choice(list("abcdef"), len(owner)), "cost": rng.lognormal(7, 1, len(owner))}
        return pd.DataFrame({"person": 10**6 * seed + owner, "sex": rng.choice(["F", "M"], count)[owner]} | made)

    real, fresh = visits(600, 1), visits(600, 3)
    is_leaked = (fresh.index % 4 == 2) & (fresh.index < 4 * 40)
    candidates = {"fresh": fresh, "leaky": fresh.assign(cost=fresh["cost"].mask(is_leaked, real["cost"]))}
    result = evaluate(real, candidates, visits(600, 2), person="person", matches=tmp_path / "m.csv", **COPIES_ALONE)
    assert picked_out(result) == {"leaky"} and "'cost'" in score(result, "exposed_people", "leaky").note
    assert 10 <= fresh["person"][is_leaked].isin(pd.read_csv(tmp_path / "m.csv")["person"]).sum() <= 26


@pytest.mark.slow
def test_notes_that_a_household_shares_are_found():
    def households(table):
        return table[:3000].assign(note=np.repeat(table["note"][:1500].to_numpy(), 2))

    real, fresh = households(REAL), households(FRESH)
    pasted = fresh.assign(note=[*("PS: " + NOTES[:90]), *fresh["note"][90:]])
    result = evaluate(real, {"fresh": fresh, "pasted": pasted}, households(noted(3000, 2)), **COPIES_ALONE)
    assert picked_out(result) == {"pasted"} and "from 'note'" in score(result, "exposed_people", "pasted").note


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"matches": "rows.xlsx"}, "CSV or Parquet"),
        ({"matches": "rows.csv", "only": ["fidelity"]}, "needs the family copies"),
        ({"released": ["old.csv"], "only": ["fidelity"]}, "needs the family copies"),
        ({"released": ["old.csv"], "matches": "old.csv"}, "overwrite an input"),
        ({"released": {"january": "old.csv"}}, "list of tables"),
        ({"released": [pd.DataFrame({"other": [1, 2]})]}, "None of the evaluated columns"),
        ({"kinds": {"note": "text"}, "sensitive": ["note"]}, "also free text"),
    ],
)
def test_what_can_not_work_is_refused(options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        evaluate(REAL[:200], FRESH[:200], **options)
