"""One run on a table of people and one of their visits, with the oddities of real extracts."""

import numpy as np
import pandas as pd
import pytest

from synth_eval_spark import evaluate, read_json
from synth_eval_spark.model.scores import APPROXIMATE
from tests.support import reference
from tests.support.episodes import histories, in_days, visiting
from tests.support.tables import same, score, values

pytestmark = pytest.mark.connect
REAL, HOLDOUT, FRESH = visiting(280, 1), visiting(150, 2), visiting(260, 3)


def odd():
    """A tenth of real's people under new keys, rows with no key or an unknown one, and payers that change."""
    rng, copied = np.random.default_rng(0), REAL[0]["patient"][:28]
    taken = (
        table[table["patient"].isin(copied)].assign(patient=lambda t: "X" + t["patient"].str[::-1]) for table in REAL
    )
    people, visits = (pd.concat(pair, ignore_index=True) for pair in zip(FRESH, taken, strict=True))
    visits.loc[:5, "patient"], visits.loc[6:30, "patient"] = None, "nobody"
    visits.loc[40:200, "payer"] = rng.choice(["state", "private"], 161)
    return people, visits


ODD = odd()


@pytest.fixture(scope="module")
def run(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("linked")
    shuffled = [table.sample(frac=1, random_state=0) for table in ODD]
    visits = {
        "real": REAL[1].rename(columns={"patient": "who"}),
        "holdout": HOLDOUT[1].rename(columns={"patient": "who"}),
        "synthetic": {
            "odd": ODD[1].rename(columns={"patient": "who"}),
            "shuffled": shuffled[1].rename(columns={"patient": "who"}),
        },
    }
    result = evaluate(
        REAL[0],
        {"odd": ODD[0], "shuffled": shuffled[0]},
        HOLDOUT[0],
        person="patient",
        linked={"visits": visits | {"person": "who", "order": "seen"}},
        quasi_identifiers=["sex", "visits.clinic"],
        rules={"cheap": "visits.cost < 200"},
        by="region",
        only=["fidelity", "identity", "copies", "histories"],
        json=folder / "run.json",
        matches=folder / "matches.csv",
    )
    return result, folder


def test_histories_equal_the_slow_definitions(run):
    expected = histories(*((people, in_days(visits)) for people, visits in (REAL, ODD)))
    assert expected["constancy_violations", "payer"] > 0.05 and expected["orphan_rate", None] > 0.02
    for (metric, column), value in expected.items():
        place = {"column": f"visits.{column}"} if column else {"detail": "visits"}
        found = score(run[0], metric, "odd", **place)
        assert found.value == same(value, 0.05 if found.note == APPROXIMATE else 1e-9), (metric, column)
    assert run[0].usable["odd"] is False


def test_each_table_s_fidelity_and_the_pairs_across_them_equal_the_slow_definitions(run):
    real, own = (in_days(visits).merge(people, on="patient", how="left") for people, visits in (REAL, ODD))
    expected = reference.fidelity(real[["clinic", "cost"]], own[["clinic", "cost"]])
    assert score(run[0], "hellinger", "odd", column="visits.cost").value == same(expected["hellinger", "cost"])
    across = reference.fidelity(real[["sex", "cost"]], own[["sex", "cost"]])["dpc", "sex", "cost"]
    assert score(run[0], "dpc", "odd", column="sex", other_column="visits.cost").value == same(across)
    assert score(run[0], "rule_violations", "odd", detail="cheap").value == same((ODD[1]["cost"] >= 200).mean())


def test_risks_count_people_each_known_by_their_first_row(run):
    def known(people, visits):
        first = visits.sort_values("seen").drop_duplicates("patient").dropna(subset="patient")
        return people.merge(first, on="patient", how="left")

    idr = reference.identity(known(*REAL), known(*ODD), ["sex", "clinic"])
    assert score(run[0], "idr", "odd").value == same(idr)
    assert any("that of their first row" in warning for warning in run[0].warnings)
    assert score(run[0], "copy_risk", "odd").rows == len(REAL[0])
    assert score(run[0], "copy_risk", "odd").value == pytest.approx(0.1, abs=0.04)
    assert score(run[0], "copy_risk", "odd", subgroup="north").rows == (REAL[0]["region"] == "north").sum()
    assert run[0].verdicts["odd"] == "fail"


def test_no_score_depends_on_the_order_of_the_rows(run):
    assert values(run[0], "shuffled") == same(values(run[0], "odd"))


def test_matches_lists_whole_people(run):
    matches = pd.read_csv(run[1] / "matches.csv").query("candidate == 'odd'")
    people, visits = (matches[matches["from_table"] == name] for name in ("people", "visits"))
    assert people["patient"].str.startswith("X").any()  # Most of so few are kept back.
    assert len(visits) == ODD[1]["patient"].isin(people["patient"]).sum()


def test_the_report_speaks_of_people_and_no_output_holds_a_real_key(run):
    result, folder = run
    read_json(folder / "run.json").write_html(folder / "report.html")
    written = {path.name: path.read_text().upper() for path in folder.iterdir()}
    assert "280 REAL PEOPLE" in written["report.html"] and "EACH PERSON'S HISTORY" in written["report.html"]
    everything = "".join([*written.values(), repr(result), *result.warnings])
    assert not [key for people, _ in (REAL, HOLDOUT) for key in people["patient"] if key[1:] in everything]
