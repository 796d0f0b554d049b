import pytest

from synth_eval_spark.cair.assessments import published, ranked, rubric
from tests.support.processes import ROOT


def test_the_five_published_results_reproduce_to_the_digit():
    results = ["3.56 ± 0.15", "3.12 ± 0.23", "2.94 ± 0.26", "2.62 ± 0.27", "2.56 ± 0.22"]
    assert [each.result for each in ranked(published())] == results


def test_the_rubric_has_four_principles_of_four_dimensions_with_four_levels():
    assert [each.code for each in rubric()] == [
        f"{principle}{number}" for principle in "CAIR" for number in range(1, 5)
    ]
    assert {len(each.levels) for each in rubric()} == {4}
    assert list(published()[0].principles.values()) == [1.875, 3.75, 2.875, 2]


def test_an_assessment_of_one_s_own_is_ranked_among_them(command):
    code, output, _ = command("cair", ROOT / "conf/cair-example.yml")
    assert code == 0
    assert output.index("3.12 ± 0.23") < output.index("3.00 ± 0.18") < output.index("2.94 ± 0.26")


@pytest.mark.parametrize(
    ("entry", "message"),
    [("C1: 4.5", "off the scale"), ("C1: 2.25", "off the scale"), ("C1: 3", "lacks C2"), ("C9: 3", "unknown")],
)
def test_a_bad_assessment_is_refused(command, tmp_path, entry, message):
    (tmp_path / "own.yml").write_text(f"mine:\n  {entry}\n")
    code, _, errors = command("cair", tmp_path / "own.yml")
    assert code == 2
    assert message in errors
