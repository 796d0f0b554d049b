"""A whole run on one table in which people have several rows."""

import numpy as np
import pandas as pd
import pytest

from synth_eval_spark import evaluate
from tests.support.episodes import visiting
from tests.support.tables import score

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("spark")]


def flat(count, seed):
    people, visits = visiting(count, seed)
    return visits.merge(people, on="patient")


def test_disguised_histories_fail_and_rows_dealt_to_strangers_are_not_usable():
    real, holdout, fresh, rng = flat(4000, 1), flat(1500, 2), flat(4000, 3), np.random.default_rng(0)
    taken = real[real["patient"].isin(real["patient"].unique()[:200])]
    number = pd.factorize(taken["patient"])[0]
    taken = taken.assign(patient=[f"N{each}" for each in number])
    shifted = taken.assign(seen=taken["seen"] + pd.to_timedelta(rng.integers(5, 60, 200)[number], "D"))
    redrawn = taken.assign(**{name: rng.choice(fresh[name], len(taken)) for name in ("clinic", "cost")})
    candidates = {
        "gaps kept": pd.concat(
            [fresh, redrawn.assign(seen=shifted["seen"], height=fresh["height"].to_numpy()[number])]
        ),
        "fresh": fresh,
        "dealt": fresh.assign(patient=rng.permutation(fresh["patient"])),
        "shifted": pd.concat([fresh, shifted]),
        "dates kept": pd.concat([fresh, redrawn]),
    }
    result = evaluate(real, candidates, holdout, person="patient", order="seen", quasi_identifiers=["sex", "region"])
    assert result.verdicts == dict.fromkeys(candidates, "fail") | {"fresh": "pass", "dealt": result.verdicts["dealt"]}
    assert (result.usable["fresh"], result.usable["dealt"]) == (True, False)
    assert "the same in all a person's rows" in " ".join(result._record.candidates["dealt"].fixes)


def test_copies_of_the_people_alone_fail_and_their_real_keys_are_not_listed(tmp_path):
    def described(count, seed):
        people, visits = visiting(count, seed)
        measures = np.random.default_rng(seed).normal(100, 15, (count, 3)).round(1)
        return people.join(pd.DataFrame(measures, columns=["weight", "pressure", "glucose"])), visits

    real, holdout, (people, visits) = described(3000, 1), described(800, 2), described(3000, 3)
    keys = dict(zip(people["patient"][:80], real[0]["patient"][:80], strict=True))
    copied = pd.concat([real[0][:80], people[80:]])
    linked = {"real": real[1], "holdout": holdout[1], "synthetic": visits.replace({"patient": keys}), "order": "seen"}
    options = {"person": "patient", "linked": {"visits": linked}, "only": "copies", "matches": tmp_path / "matches.csv"}
    result = evaluate(real[0], copied, holdout[0], **options)
    assert score(result, "exposed_people").value == pytest.approx(80, rel=0.5)
    matches = pd.read_csv(options["matches"])
    assert matches["rank"].nunique() >= 70 and not matches["patient"].isin(real[0]["patient"]).any()
