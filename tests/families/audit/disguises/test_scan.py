import pickle
from contextlib import ExitStack

import pandas as pd
import pytest

from synth_eval_spark.api.options import parse_settings
from synth_eval_spark.api.parts import into_parts
from synth_eval_spark.api.preparation import Warnings, prepare
from synth_eval_spark.api.scanning import _count_people
from synth_eval_spark.families.audit.disguises.candidates import readings_of
from synth_eval_spark.families.audit.samples.scan import scan_samples
from tests.support.disguising import CODED, changed, hashed, in_other_units, restored, staff

REAL, HOLDOUT, FRESH = staff(2000, 1), staff(500, 2), staff(2000, 3)


def scanned(spark, **options):
    settings = parse_settings(options | {"only": ["copies"]})
    with ExitStack() as kept:
        part = into_parts(prepare(spark, settings, Warnings()), settings, Warnings(), kept)[-1]
        drawn = scan_samples(part.run, _count_people(part), with_rarity=True).drawn
    found = readings_of((table.id for table in part.run.tables.candidates), drawn, part.run.profile.columns)
    return {table.name: each for table, each in found.items()}


@pytest.mark.floor
def test_only_a_disguised_candidate_gets_a_reading_and_it_travels(spark):
    copy = changed(in_other_units(REAL), CODED, hashed)
    found = scanned(spark, real=REAL, holdout=HOLDOUT, synthetic={"fresh": FRESH, "copy": copy, "one": FRESH[:1]})
    assert found["fresh"] == found["one"] == []
    (reading,) = pickle.loads(pickle.dumps(found["copy"]))
    assert reading.name == "its units and codes changed back"
    assert min(restored(reading, copy, REAL).values()) == 1


def test_other_candidates_do_not_change_a_reading(spark):
    copy = REAL.assign(income=REAL.income.rank())
    others = {"copy": copy, "large": staff(15_000, 4)}
    alone, beside = (scanned(spark, real=REAL, holdout=HOLDOUT, synthetic=each) for each in ({"copy": copy}, others))
    assert alone["copy"]
    assert pickle.dumps(alone["copy"]) == pickle.dumps(beside["copy"])


def test_there_are_none_without_a_holdout(spark):
    assert scanned(spark, real=REAL, synthetic=in_other_units(REAL)) == {"synthetic": []}


def test_a_table_of_people_is_read_too(spark):
    def visits(table, first):
        numbered = table.drop(columns="joined").assign(person=table.index + first)
        return pd.concat([numbered, numbered.assign(weight=numbered.weight + 1)])

    candidates = {"fresh": visits(FRESH, 20_000), "copy": in_other_units(visits(REAL, 30_000))}
    found = scanned(spark, real=visits(REAL, 0), holdout=visits(HOLDOUT, 10_000), synthetic=candidates, person="person")
    assert found["fresh"] == []
    assert len(found["copy"][0].maps) >= 3
