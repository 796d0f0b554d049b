"""The study's cohort from a credentialed user's own MIMIC-III or MIMIC-IV files, one row for each patient.

Each has the details of the first admission, and death and the diagnoses from any. MIMIC-III needs the CSV files
ADMISSIONS and PATIENTS. MIMIC-IV needs admissions, patients and diagnoses_icd; it has no religion, and so one
quasi-identifier fewer.

The paper names MIMIC-IV, but it uses religion, and its 58,977 rows are one more than MIMIC-III's ADMISSIONS has. So it
probably used that table, with a row for each admission. The column names here were checked against the build scripts in
MIT-LCP's mimic-code. The words and prefixes below are this project's choice, and have had no clinical review.
"""

from pathlib import Path

import pandas as pd

from synth_eval_spark import InputError

# MIMIC-III has a free-text diagnosis on each admission. MIMIC-IV has only codes: (ICD-9, ICD-10) prefixes.
DIAGNOSES = {
    "sepsis": ("sepsis|septic", ("038", "99591", "99592", "78552"), ("A40", "A41", "R652")),
    "birth": ("newborn", tuple(f"V3{digit}" for digit in "012345679"), ("Z38",)),
    "chest_pain": ("chest pain", ("7865",), ("R07",)),
    "hypertension": ("hypertensi", ("401", "402", "403", "404", "405"), ("I10", "I11", "I12", "I13", "I15", "I16")),
    "overdose": ("overdose", ("96", "97"), tuple(f"T{number}" for number in range(36, 51))),
}
# In ICD-10's range for poisoning, an intent of 5 or 6 is a side effect or too low a dose. The intent is the sixth
# character, or the fifth where the sixth is the filler X, as in T3695XA.
_NOT_AN_OVERDOSE = r"T\d\d(?:..[56]|.[56](?:X|$))"
_OLDEST = 90  # MIMIC-III moves the births of older patients three centuries back.
_ADMISSION = ["subject_id", "admittime", "insurance", "marital_status", "hospital_expire_flag"]


def cohort(folder: Path) -> pd.DataFrame:
    admissions = _read(folder, "admissions", _ADMISSION).rename(columns={"race": "ethnicity"})
    _require(admissions, "admissions", ["ethnicity"])
    first = admissions.sort_values("admittime").drop_duplicates("subject_id").set_index("subject_id")
    is_third = "religion" in admissions
    patients = _read(folder, "patients", ["subject_id", "gender", "dob" if is_third else "anchor_age"])
    patients = patients.set_index("subject_id").reindex(first.index)
    table = first[["ethnicity", *["religion"] * is_third, "marital_status", "insurance"]].fillna("Not recorded")
    table["gender"] = patients["gender"]
    table["death"] = _ever(admissions["hospital_expire_flag"] == "1", admissions, table)
    table["age"] = _age(first["admittime"], patients["dob"]) if is_third else patients["anchor_age"].astype(int)
    flags = _flags_from_text(admissions, table) if is_third else _flags_from_codes(folder, table)
    return table.assign(**flags).reset_index(drop=True)


def _flags_from_text(admissions: pd.DataFrame, table: pd.DataFrame) -> dict[str, pd.Series]:
    _require(admissions, "admissions", ["diagnosis"])
    text = admissions["diagnosis"].fillna("").str.lower()
    return {name: _ever(text.str.contains(words), admissions, table) for name, (words, _, _) in DIAGNOSES.items()}


def _flags_from_codes(folder: Path, table: pd.DataFrame) -> dict[str, pd.Series]:
    codes = _read(folder, "diagnoses_icd", ["subject_id", "icd_code", "icd_version"])
    code, ninth = codes["icd_code"].fillna("").str.strip(), codes["icd_version"] == "9"
    code = code.mask(code.str.match(_NOT_AN_OVERDOSE), "")
    return {
        name: _ever((ninth & code.str.startswith(old)) | (~ninth & code.str.startswith(new)), codes, table)
        for name, (_, old, new) in DIAGNOSES.items()
    }


def _ever(found: pd.Series, rows: pd.DataFrame, table: pd.DataFrame) -> pd.Series:
    return found.groupby(rows["subject_id"]).any().reindex(table.index, fill_value=False).astype(int)


def _age(admitted: pd.Series, born: pd.Series) -> pd.Series:
    """From the text: the shifted dates span more years than a pandas time difference can."""
    years = admitted.str[:4].astype(int) - born.str[:4].astype(int) - (admitted.str[5:10] < born.str[5:10])
    return years.clip(0, _OLDEST)


def _read(folder: Path, name: str, needed: list[str]) -> pd.DataFrame:
    found = sorted(path for path in folder.rglob("*") if path.name.lower() in (f"{name}.csv", f"{name}.csv.gz"))
    if not found:
        raise InputError(f"There is no {name}.csv or {name}.csv.gz in {folder}. Name the folder of your MIMIC files.")
    table = pd.read_csv(found[0], dtype=str).rename(columns=str.lower)
    _require(table, name, needed)
    return table


def _require(table: pd.DataFrame, name: str, columns: list[str]) -> None:
    if absent := [column for column in columns if column not in table]:
        raise InputError(f"The {name} file lacks {', '.join(absent)}, so it is from neither MIMIC-III nor MIMIC-IV.")
