"""People who have several rows although no key was given."""

import numpy as np
import pandas as pd
import pytest
import yaml

from synth_eval_spark import evaluate
from synth_eval_spark.profiling.key_names import meaning_of
from synth_eval_spark.profiling.unnamed.search import SampledColumn, find_key
from tests.support.episodes import visiting
from tests.support.surveys import panel, survey

SURVEY, PANEL, CLUSTERED = survey(900, 1), panel(900, 1), panel(900, 1, without=["household"])
TRIAL = CLUSTERED.assign(site=CLUSTERED.index % 900 % 6, subject=CLUSTERED.index % 900 // 6)
TRIAL = TRIAL[["site", "subject", "wave", "sex", "height", "income"]]
PEOPLE, VISITS = visiting(300, 1)
STAYS = VISITS.merge(PEOPLE).assign(ref=lambda table: table.groupby("patient").cumcount())
CODED = {"cluster": "v001", "number": "v002", "line": "v003"}


def sure_key(table):
    codes = np.column_stack([pd.factorize(table[name])[0] + 1 for name in table])
    is_part = (table[name].dtype.kind in "iO" and meaning_of(name) not in ("trait", "step") for name in table)
    found = find_key(codes, list(map(SampledColumn, map(meaning_of, table), is_part)))
    return list(table.columns[list(found.places)]) if found and found.is_sure else None


CASES = {
    "household and line": (PANEL, ["household", "line"]),
    "with no column for sex": (PANEL.drop(columns="sex"), ["household", "line"]),
    "three parts": (CLUSTERED, ["cluster", "number", "line"]),
    "names that say nothing": (CLUSTERED.rename(columns=CODED), list(CODED.values())),
    "sex asked only once": (PANEL.assign(sex=PANEL["sex"].where(PANEL["wave"] == 1)), ["household", "line"]),
    "site and subject": (TRIAL, ["site", "subject"]),
    "a patient, not their stay": (pd.concat([STAYS.assign(test=test) for test in (0.1, 0.2)]), ["patient"]),
    "events alone": (VISITS[["patient", "seen", "clinic", "cost"]], ["patient"]),
    "a subject within a site, and events alone": (TRIAL.drop(columns=["sex", "height"]), None),
    "a doctor's sex": (STAYS.assign(doctor_sex=STAYS.index % 2).drop(columns="ref"), ["patient"]),
    "one row each": (SURVEY, None),
    "one row each, some twice": (pd.concat([SURVEY, SURVEY[::3]]), None),
    "one row each, without sex": (SURVEY.drop(columns="sex"), None),
    "one row each, without sex or names": (SURVEY.drop(columns=["sex", "household"]).rename(columns=CODED), None),
    "one wave of a trial": (TRIAL[:900], None),
    "an industry and its sector": (SURVEY[["height"]].assign(ind=SURVEY.index % 30, sector=SURVEY.index % 5), None),
    "a household called id": (SURVEY.rename(columns={"household": "id"}), None),
}


@pytest.mark.parametrize(("table", "key"), CASES.values(), ids=CASES)
def test_a_key_is_found_only_where_its_rows_are_one_person_s(table, key):
    assert sure_key(table) == key


@pytest.mark.usefixtures("spark")
def test_init_proposes_a_key_of_several_columns_from_a_sample_of_whole_people(command, tmp_path):
    panel(9_000, 1).sample(frac=1, random_state=0).to_parquet(tmp_path / "panel.parquet", index=False)
    options = yaml.safe_load(command("init", tmp_path / "panel.parquet")[1])
    assert (options["person"], options["order"]) == (["household", "line"], "wave")
    assert not {"household", "line"} & set(options["kinds"])


@pytest.mark.usefixtures("spark")
@pytest.mark.parametrize("key", ["ignored", "of several columns"])
def test_the_busiest_person_s_secret_is_hidden_although_their_key_is_not_given(key):
    people = survey(400, 1).drop(columns="household").rename(columns=CODED)
    people = people[["region"]].assign(patient_id=people.index) if key == "ignored" else pd.concat([people] * 2)
    real = pd.concat([people.assign(ward="general"), *[people[:1].assign(ward="hospice")] * 30], ignore_index=True)
    real["stay"] = pd.to_timedelta(real.index % 7, "h")
    real["cost"] = np.random.default_rng(0).random(len(real))
    ignore = ["patient_id"] if key == "ignored" else ["v002"]
    result = evaluate(real, real[["region", "ward", "cost"]], ignore=ignore, only="fidelity")
    assert "hospice" not in repr(result._record) and "north" in repr(result._record)
