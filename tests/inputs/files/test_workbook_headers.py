import pytest
from openpyxl import Workbook

from synth_eval_spark import InputError
from synth_eval_spark.config.reader import ReaderOptions
from synth_eval_spark.inputs.one_table import open_table

PEOPLE = [[20 + n % 50, ("north", "south")[n % 2], 110 + n % 31, 60 + n % 23] for n in range(40)]


def opened(spark, folder, rows, merged=()):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(folder / "table.xlsx")
    return open_table(spark, folder / "table.xlsx", "real", "real", ReaderOptions())


@pytest.mark.parametrize(
    ("head", "merged", "names"),
    [
        ([["age", "region", "pressure", None]], ["C1:D1"], ["age", "region", "pressure", "column 4"]),
        ([["Clinic"], [], ["age", None, "upper", "lower"]], [], ["age", "column 2", "upper", "lower"]),
        (
            [["age", "region", "pressure", None], [None, None, "upper", "lower"]],
            ["A1:A2", "B1:B2", "C1:D1"],
            ["age", "region", "upper", "lower"],
        ),
    ],
)
def test_a_header_may_have_merged_or_empty_cells(spark, tmp_path, head, merged, names):
    table = opened(spark, tmp_path, head + PEOPLE, merged)
    assert (list(table.fields), table.rows) == (names, len(PEOPLE))


@pytest.mark.parametrize(
    "head",
    [
        [[34, "north", 120, None]],
        [[None, "north", None, 71], [35, "south", 121, 70]],
        [["age", "region", "pressure", None], [None, None, "frail", "absent"]],
    ],
)
def test_a_person_with_empty_cells_is_no_header(spark, tmp_path, head):
    with pytest.raises(InputError, match="Can't tell which row"):
        opened(spark, tmp_path, head + PEOPLE)
