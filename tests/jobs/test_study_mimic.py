"""Both MIMIC layouts, on made-up patients."""

import pytest

from jobs.study_mimic import cohort
from synth_eval_spark import InputError

THIRD = {
    "ADMISSIONS.csv": """SUBJECT_ID,ADMITTIME,INSURANCE,RELIGION,MARITAL_STATUS,ETHNICITY,DIAGNOSIS,HOSPITAL_EXPIRE_FLAG
1,2151-03-01 10:00:00,Medicare,OTHER,WIDOWED,WHITE,SEPTIC SHOCK,1
1,2150-03-01 10:00:00,Private,OTHER,MARRIED,WHITE,CHEST PAIN;TELEMETRY,0
2,2160-01-01 08:00:00,Medicaid,,,ASIAN,NEWBORN,0
3,2170-01-01 08:00:00,Medicare,OTHER,SINGLE,OTHER,,0
""",
    "PATIENTS.csv": "SUBJECT_ID,GENDER,DOB\n1,F,2100-06-01 00:00:00\n2,M,2160-01-01 00:00:00\n3,M,1870-01-01\n",
}
FOURTH = {
    "admissions.csv": """subject_id,admittime,insurance,marital_status,race,hospital_expire_flag
1,2150-03-01 10:00:00,Other,SINGLE,WHITE,0
2,2151-03-01 10:00:00,Other,SINGLE,ASIAN,1
""",
    "patients.csv": "subject_id,gender,anchor_age\n1,F,44\n2,M,91\n",
    "diagnoses_icd.csv": "subject_id,icd_code,icd_version\n"
    "1,0389,9\n1,T402X5A,10\n2,I10,10\n2,T402X1A,10\n2,V3000,10\n",
}


def built(folder, files):
    for name, text in files.items():
        (folder / name).write_text(text)
    return cohort(folder).to_dict("list")


def test_mimic_iii_gives_one_row_for_each_patient_with_flags_from_all_admissions(tmp_path):
    table = built(tmp_path, THIRD)
    assert (table["age"], table["death"], table["insurance"][0], table["religion"][1]) == (
        [49, 0, 90],
        [1, 0, 0],
        "Private",
        "Not recorded",
    )
    assert (table["sepsis"], table["chest_pain"], table["birth"]) == ([1, 0, 0], [1, 0, 0], [0, 1, 0])


def test_mimic_iv_has_no_religion_and_takes_its_flags_from_codes(tmp_path):
    table = built(tmp_path, FOURTH)
    assert "religion" not in table
    assert (table["ethnicity"], table["age"]) == (["WHITE", "ASIAN"], [44, 91])
    assert (table["sepsis"], table["hypertension"], table["overdose"], table["birth"]) == (
        [1, 0],
        [0, 1],
        [0, 1],
        [0, 0],
    )


@pytest.mark.parametrize(
    ("code", "overdose"),
    [("T3695XA", 0), ("T4275XA", 0), ("T3696XA", 0), ("T3691XA", 1), ("T43595A", 0), ("T43651A", 1), ("T405X1A", 1)],
)
def test_a_side_effect_is_no_overdose_whichever_character_says_so(tmp_path, code, overdose):
    files = FOURTH | {"diagnoses_icd.csv": f"subject_id,icd_code,icd_version\n1,{code},10\n"}
    assert built(tmp_path, files)["overdose"] == [overdose, 0]


def test_other_files_are_refused(tmp_path):
    with pytest.raises(InputError, match="lacks admittime"):
        built(tmp_path, {"admissions.csv": "subject_id\n1\n"})
