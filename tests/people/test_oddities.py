"""Keys and orders that can't be used, or that need a rule."""

import numpy as np
import pandas as pd
import pytest

from synth_eval_spark import InputError, evaluate
from tests.support.episodes import visiting
from tests.support.tables import same, score, values

pytestmark = pytest.mark.usefixtures("spark")
PEOPLE, VISITS = (table.iloc[:, :3] for table in visiting(60, 1))


@pytest.mark.parametrize(
    ("people", "visits", "options", "message"),
    [
        (pd.concat([PEOPLE, PEOPLE[:1]]), VISITS, {}, "a few keys in 'patient' are repeated"),
        (PEOPLE, VISITS.assign(patient=VISITS["patient"] + "x"), {}, "No key in the table 'visits' of real"),
        (PEOPLE, VISITS.rename(columns={"patient": "stay"}), {}, "Only one level"),
        (PEOPLE, VISITS, {"order": "clinic"}, "does not hold numbers, dates or times"),
    ],
    ids=["a repeated key", "unrelated keys", "a table of another table's rows", "an order of words"],
)
def test_tables_that_can_t_be_read_as_people_are_refused_without_a_key(people, visits, options, message):
    linked = {"visits": {"real": visits, "synthetic": visits} | options}
    with pytest.raises(InputError, match=message) as refusal:
        evaluate(people, people, person="patient", linked=linked, only="histories")
    assert PEOPLE["patient"][0][1:] not in str(refusal.value)


@pytest.mark.slow
def test_a_huge_history_ties_missing_keys_and_a_shared_holdout_each_have_a_result():
    rng = np.random.default_rng(0)
    person = np.r_[np.zeros(100_000), rng.integers(1, 200, 600), [np.nan] * 12]
    table = pd.DataFrame(
        {"id": person, "day": rng.integers(0, 3, len(person)), "ward": rng.integers(0, 4, len(person))}
    )
    table.loc[table["id"].isna(), "ward"] = np.arange(12)
    candidates = {"same": table, "reversed": table[::-1]}
    result = evaluate(table, candidates, table[-300:], person="id", order="day", only="histories")
    assert result._record.real_people == table["id"].nunique() + 12
    assert score(result, "transition_distance", "same", column="ward").value == 0
    assert values(result, "reversed") == same(values(result, "same"))
    assert result._record.run.holdout == "set aside"
    assert all(any(words in each for each in result.warnings) for words in ("shares people", "12 rows have no 'id'"))


@pytest.mark.slow
def test_split_keeps_a_person_on_one_side_in_every_table_and_init_proposes_the_key(command, tmp_path):
    people, visits = visiting(200, 2)
    sides = []
    for name, table in (("people", people), ("visits", visits.assign(patient=visits["patient"].str.lower() + " "))):
        table.to_csv(tmp_path / f"{name}.csv", index=False)
        train, holdout = (tmp_path / f"{name}-{side}.csv" for side in ("train", "holdout"))
        code, _, _ = command(
            "split", tmp_path / f"{name}.csv", "--train", train, "--holdout", holdout, "--person", "patient"
        )
        assert code == 0
        sides.append([set(pd.read_csv(path)["patient"].str.upper().str.strip()) for path in (train, holdout)])
    (trained, held), (trained_visits, held_visits) = sides
    assert trained | held == set(people["patient"]) and not trained & held and 20 < len(held) < 60
    assert trained_visits <= trained and held_visits <= held
    code, output, _ = command("init", tmp_path / "visits.csv")
    assert code == 0 and '\nperson: "patient"\norder: "seen"\n' in output


@pytest.mark.slow
def test_a_table_of_keys_alone_a_numeric_order_and_the_busiest_person_s_secret():
    def tables(seed):
        people, visits = visiting(300, seed)
        visits = visits.assign(seen=visits["seen"].astype("int64") // 10**9)[["patient", "seen", "clinic"]]
        return people[["patient"]], visits

    real, (people, visits) = tables(1), tables(2)
    once = real[1].drop_duplicates("patient")
    busy = pd.concat([once, *[once[:1].assign(clinic="hospice")] * 14])
    linked = {"visits": {"real": busy, "synthetic": visits.assign(patient="nobody"), "order": "seen"}}
    result = evaluate(real[0], people, person="patient", linked=linked, only="fidelity")
    assert result._record.columns["visits.seen"] == "numeric"
    assert "hospice" not in repr(result._record) and "clinic 1" in repr(result._record)
    assert any("belong to no one" in reason for reason in result.reasons["synthetic"])


@pytest.mark.slow
def test_real_names_are_found_although_each_repeats_in_a_person_s_rows():
    def named(seed, names):
        visits = visiting(400, seed)[1][["patient", "clinic"]]
        return visits.assign(name=names[pd.factorize(visits["patient"])[0]])

    names = np.array(["".join(each) for each in np.random.default_rng(0).choice(list("abcdefgh"), (800, 9))])
    result = evaluate(
        named(1, names), named(3, names[:400][::-1]), named(2, names[400:]), person="patient", only="histories"
    )
    assert score(result, "identifier_risk", column="name", detail="name").low > 0
