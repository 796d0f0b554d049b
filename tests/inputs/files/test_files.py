"""Files as people save them give the scores of the clean table, or a message that names the cause."""

import csv
import gzip
import io
import json
import re

import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import orc

from synth_eval_spark import InputError, evaluate
from synth_eval_spark.config.reader import ReaderOptions
from synth_eval_spark.inputs.one_table import open_table
from tests.support.tables import people, same, score, values

CLEAN = people(40, 0).assign(
    region=["Zürich", 'The "Old" Quay', "Leeds, West", "Œuvre’s; end"] * 10,
    postcode=["01234", "00501", "90210", None] * 10,
    note=["two\nlines", "fine"] * 20,
)
TEXT = CLEAN.to_csv(index=False)


def dated(pattern):
    return CLEAN.to_csv(index=False, date_format=pattern)


def workbook(**sheets):
    output = io.BytesIO()
    with pd.ExcelWriter(output) as writer:
        for name, table in sheets.items():
            table.to_excel(writer, sheet_name=name, index=False, startrow=2, startcol=1)
    return output.getvalue()


RECORDS = json.loads(CLEAN.to_json(orient="records", date_format="iso"))
FORMS = {
    "semicolons.csv": CLEAN.to_csv(index=False, sep=";", decimal=","),
    "tabs.tsv": CLEAN.to_csv(index=False, sep="\t", date_format="%d %b %Y"),
    "windows [2].CSV": "\ufeff" + CLEAN.to_csv(index=False, lineterminator="\r\n", quoting=csv.QUOTE_ALL),
    "title.txt": "Patients, 2020\n\n" + CLEAN.to_csv(index=False, sep="|") + "\n||||||||||\n",
    "index.csv": CLEAN.assign(sex=" " + CLEAN["sex"] + "  ").to_csv(date_format="%d/%m/%Y"),
    "packed.csv.gz": gzip.compress(TEXT.encode()),
    "western.csv": TEXT.encode("cp1252"),
    "unicode.txt": CLEAN.to_csv(index=False, sep="\t").encode("utf-16"),
    "short years.csv": dated("%m/%d/%y"),
    "lines.jsonl": "\ufeff" + "\r\n".join(map(json.dumps, RECORDS)),
    "array.json": json.dumps(RECORDS, indent=1),
    "book.xlsx": workbook(notes=pd.DataFrame({"About": ["An extract"]}), data=CLEAN),
}
READERS = {
    "western.csv": {"encoding": "cp1252"},
    "unicode.txt": {"encoding": "utf-16"},
    "short years.csv": {"date_format": "MM/dd/yy"},
}


def saved(folder, name, content):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


@pytest.fixture(scope="module")
def result(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("forms")
    candidates = {name: saved(folder, name, content) for name, content in FORMS.items()}
    for part in (0, 1):
        saved(folder, f"parts/{'later/' * part}{part}.csv", CLEAN[part::2].to_csv(index=False))
    typed = CLEAN.astype({"admitted": str}).fillna("")
    (folder / "orc/a later batch").mkdir(parents=True)
    for name, rows in {"0": typed.query("age < 50"), "a later batch/0": typed.query("age >= 50")}.items():
        orc.write_table(pa.Table.from_pandas(rows, preserve_index=False), folder / f"orc/{name}.orc")
    spark.createDataFrame(typed).coalesce(1).write.csv(str(folder / "by spark"), header=True)
    candidates |= {name: folder / name for name in ("parts", "orc", "by spark")}
    real = saved(folder, "real.jsonl", "\n".join(map(json.dumps, RECORDS)))
    return evaluate(real, {"clean": CLEAN, **candidates}, readers=READERS, only="fidelity,copies")


@pytest.mark.parametrize("name", [*FORMS, "parts", "orc", "by spark"])
def test_each_form_gives_the_clean_scores(result, name):
    assert score(result, "exact_match_rate", name).value == 1
    assert result._record.rows("synthetic", name) == 40
    assert values(result, name) == same(values(result, "clean"))


def test_json_keeps_its_order_and_no_form_needs_a_warning(result):
    assert list(result._record.columns) == list(CLEAN)
    assert result.warnings == []


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "name,age\nAnn,30\nsecret é,31\n".encode("cp1252"), r"Row 3 of .*a\.csv.*`readers\.real\.encoding`"),
        ("a.csv", ("name,age\n" + "Ann,30\n" * 300 + "secret é,31\n").encode("cp1252"), r"Row 302 of .*encoding"),
        (
            "a.csv",
            "name,age\nAnn,30\nBo,31\nsecret,32,x\nCy,33\n",
            r"Row 4 of .*a\.csv.*2 fields.*`readers\.real\.separator`",
        ),
        ("a.csv", "name,age\nAnn,30\nsecret\nCy,33\n", "Row 3 of"),
        ("a.csv", "name,Age,age \nAnn,30,31\n", "twice, at positions 2 and 3"),
        ("a.csv", "secret,30\nBo,31\n", r"`readers\.real\.header_row`"),
        ("a.csv", "name,age\nAnn,30\nBo,31\nTotal,61\n", "is a total"),
        ("a.csv", "name,,town\nsecret,F,Leeds\nBo,M,York\n", "a name is missing"),
        ("a.csv", "0,1\n5,5\n0,1\n", "can't be told from people"),
        ("a.xlsx", workbook(data=CLEAN.assign(twice="=B4*2")), "formulas without their results"),
        ("a.csv", "name,age\n", "is empty"),
        ("a.csv", "", "is empty"),
        ("a.csv", ",".join(f"c{n}" for n in range(601)) + "\n" + ",".join("x" * 601), "limit is 600"),
        ("a.jsonl", '{"a": 1}\n{"secret": \n', r"Line 2 .*not a JSON object"),
        ("a.jsonl", '{"a": "x"}\n{"a": "secret é"}\n'.encode("cp1252"), r"Line 2 .*not UTF-8"),
        ("a.xlsx", workbook(first=CLEAN, second=CLEAN), r"'first', 'second'.*`readers\.real\.sheet`"),
        ("a.xlsx", "secret", "damaged"),
        ("a.parquet", "secret", "Can't read"),
        ("a.rds", "secret", r"`readers\.real\.format`"),
        ("a.sav", "secret", "is not an SPSS file"),
        ("a.sas7bdat", "", "is not a SAS file"),
        ("a.csv", "smoker\n" + "smoker\nno\n" * 20, "header_row"),
        ("a.json", pd.DataFrame({"a": [1]}, ["secret"]).to_json(orient="index"), "orient='records'"),
        ("a.json", CLEAN.to_json(indent=1), "orient='records'"),
        ("a.jsonl", '{"a": 1}\n{"b": 1, "secret": ' + "[" * 900 + "]" * 900 + "}", "Line 2 .*50 deep"),
        ("a.json", "[\n" + '{"secret":\n' * 900, "Line 2 .*50 deep"),
    ],
    ids=lambda part: str(part)[:20],
)
def test_a_faulty_file_is_refused_without_quoting_it(spark, tmp_path, name, content, message):
    with pytest.raises(InputError, match=message) as raised:
        open_table(spark, saved(tmp_path, name, content), "real", "real", ReaderOptions())
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(
    ("first", "second", "named"),
    [
        ("0.csv", "1.csv", "1.csv"),
        ("secret1/a.csv", "secret2/a.csv", "*/a.csv"),
        ("town=secret1/data.csv", "town=secret2/data.csv", "town=*/data.csv"),
    ],
)
def test_parts_with_their_columns_in_another_order_are_refused(spark, tmp_path, first, second, named):
    saved(tmp_path, f"parts/{first}", "a,b\nxx,yy\n")
    saved(tmp_path, f"parts/{second}", "b,a\ny,x\n")
    with pytest.raises(InputError, match="another order") as raised:
        open_table(spark, tmp_path / "parts", "real", "real", ReaderOptions())
    assert str(raised.value).startswith(named)


def test_brackets_inside_json_text_are_not_nesting(spark, tmp_path):
    line = json.dumps({"note": '\\"' + "[{" * 60, "tags": [[1]]})
    assert open_table(spark, saved(tmp_path, "a.jsonl", f"{line}\n" * 60), "real", "real", ReaderOptions()).rows == 60


def test_names_that_are_used_elsewhere_show_a_header(spark, tmp_path):
    table = pd.DataFrame({"smoker": ["smoker", "never"] * 30, "age": range(60)})
    path = saved(tmp_path, "a.csv", table.to_csv(index=False))
    for other, options in ((table, {}), (path, {"quasi_identifiers": "Age"})):
        assert score(evaluate(path, other, only="copies", **options), "exact_match_rate").rows == 60


def test_neither_a_copy_nor_a_common_value_vouches_for_a_first_row(spark, tmp_path):
    path = saved(tmp_path, "a.csv", "".join(f"smoker,secret{n},{n}\n" for n in range(60)))
    with pytest.raises(InputError, match="header_row") as raised:
        evaluate(path, path, quasi_identifiers="smoker")
    assert "secret" not in str(raised.value)


def test_neither_a_generator_that_took_a_person_for_the_header_nor_one_chance_name_vouches(spark, tmp_path):
    path = saved(tmp_path, "a.csv", "".join(f"secret{n}@x.org,{884213907 + 7 * n},Other{'s' * n}\n" for n in range(60)))
    pd.read_csv(path).to_parquet(tmp_path / "made.parquet")
    for other in (tmp_path / "made.parquet", pd.DataFrame({"other": [1], "age": [2], "pay": [3]})):
        with pytest.raises(InputError, match="header_row") as raised:
            evaluate(path, other)
        assert "secret" not in str(raised.value)


def test_rows_that_equal_the_only_name_are_not_dropped(spark, tmp_path):
    path = saved(tmp_path, "a.csv", "smoker\n" + "smoker\nno\n" * 20)
    with pytest.raises(InputError, match="can't be told from people"):
        open_table(spark, path, "real", "real", ReaderOptions(header_row=1))


def test_na_is_missing_only_where_a_file_has_it_among_its_numbers(spark, tmp_path):
    table = pd.DataFrame({"country": ["NA", "ZA", "BW"] * 20, "test": ["Na", "K"] * 30, "pay": [*range(59), None]})
    from_r = saved(tmp_path, "r.csv", table.to_csv(index=False, na_rep="NA"))
    namibia = saved(tmp_path, "plain.csv", table.to_csv(index=False))
    gaps = table.replace("NA", None)
    result = evaluate(from_r, {"gaps": gaps, "kept": namibia}, only="copies")
    assert [score(result, "exact_match_rate", name).value for name in ("gaps", "kept")] == [1, 1]
    assert ["NA is read as missing in candidate 'kept'" in each for each in result.warnings] == [True]
    assert "na" in {cell.label for cell in result._record.distributions if cell.column == "test"}
    result = evaluate(namibia, gaps, only="copies")
    assert score(result, "exact_match_rate").value == 1
    assert "na" in {cell.label for cell in result._record.distributions if cell.column == "country"}


@pytest.mark.parametrize(
    ("cells", "option"), [(["05/06/2021", "07/08/2021"], "date_format"), (["1,500", "2,750"], "decimal")]
)
def test_what_is_ambiguous_names_its_option(spark, cells, option):
    table = pd.DataFrame({"value": cells})
    with pytest.raises(InputError, match=rf"Column 'value' of the real table.*`readers\.real\.{option}`") as raised:
        evaluate(table, table)
    assert not re.search("|".join(cells), str(raised.value))


def test_very_long_values_are_compared_whole(spark):
    real = pd.DataFrame({"letter": ["x" * 10_000 + str(n % 30) for n in range(60)]})
    assert (
        score(
            evaluate(real, real.assign(letter=real["letter"] + ["", "!"] * 30), only="copies"), "exact_match_rate"
        ).value
        == 0.5
    )


def test_identifiers_in_an_index_column_are_checked(spark, tmp_path):
    path = saved(tmp_path, "indexed.csv", people(120, 0).set_axis([f"NHS{n}" for n in range(120)]).to_csv())
    assert score(evaluate(path, path, only="copies"), "identifier_overlap", column="(index)").value == 1


def test_a_date_format_that_the_dates_contradict_is_refused(spark):
    table = pd.DataFrame({"seen": ["03/04/2020", "12/25/2020"]})
    with pytest.raises(InputError, match="in the other order"):
        evaluate(table, table, readers={"real": {"date_format": "%d/%m/%Y"}})
