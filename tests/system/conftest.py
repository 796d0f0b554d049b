import pytest

from tests.support.tables import people


@pytest.fixture
def arguments(tmp_path):
    """Of a run on two tables of several files each."""
    for seed, name in enumerate(("real", "synthetic")):
        (tmp_path / name).mkdir()
        for part in range(3):
            people(3000, [seed, part]).astype({"admitted": str}).to_parquet(tmp_path / name / f"{part}.parquet")
    return [
        "run",
        "--real",
        tmp_path / "real",
        "--synthetic",
        tmp_path / "synthetic",
        "--quasi-identifiers",
        "sex,region",
    ]
