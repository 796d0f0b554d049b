"""The parsers of CSV and JSON, without an engine."""

import csv
import io
import json
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from synth_eval_spark.inputs.files import csv_kernel, json_kernel, text_kernel
from synth_eval_spark.inputs.files.csv_kernel import BLANKS, Dialect, Shape, parse_csv
from synth_eval_spark.inputs.files.json_kernel import parse_json
from synth_eval_spark.inputs.files.layout import Layout
from synth_eval_spark.inputs.files.text_kernel import Tally, parsed, rejoined

TEXT = st.text('ab ,;\t"\\\r\né\u0a0a[{', max_size=6)
ROWS = st.lists(st.tuples(TEXT, TEXT), max_size=6)


def csv_parser(separator=",", escape='"'):
    return partial(
        parse_csv, Shape(Dialect(separator, escape), 2, Layout(0, 1, {0: "x", 1: "y"}, False, []), ["x\x1fy"])
    )


def read(parser, *chunks, encoding="utf-8"):
    tally = Tally()
    batches = parsed([each if isinstance(each, bytes) else each.encode() for each in chunks], encoding, parser, tally)
    rows = [row for columns in batches for row in zip(*(column.to_pylist() for column in columns), strict=True)]
    return (tally.fault, tally.passed + 1) if tally.fault else rows


def trimmed(rows):
    return [row for row in (tuple(cell.strip(BLANKS) or None for cell in row) for row in rows) if any(row)]


@given(ROWS, st.sampled_from(",;\t "), st.booleans(), st.sampled_from(["utf-8", "utf-16", "utf-16-be", "gb18030"]))
def test_what_python_writes_is_read_back_from_spark_s_lines(rows, separator, quote_all, encoding):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL).writerows(rows)
    lines = text.getvalue().encode(encoding).removesuffix(b"\n").split(b"\n")
    chunks = rejoined(([line] for line in lines), encoding)
    assert read(csv_parser(separator), *chunks, encoding=encoding) == trimmed(rows)


@given(ROWS, st.sampled_from(["", " ", "\t"]))
def test_quotes_may_be_escaped_and_padded(rows, pad):
    def quoted(cell):
        return pad + '"' + cell.replace("\\", "\\\\").replace('"', '\\"') + '"' + pad

    assert read(csv_parser(escape="\\"), *(",".join(map(quoted, row)) + "\n" for row in rows)) == trimmed(rows)


def test_escapes_count_only_inside_quotes():
    line = r'\\server,"say \"so\" \\ C:\data"'
    assert read(csv_parser(escape="\\"), line) == [(r"\\server", r'say "so" \ C:\data')]


def test_the_first_fault_is_the_one_reported():
    assert read(csv_parser(), b"a,b\n\nc\n\xff,d\n") == ("ragged", 2)
    assert read(csv_parser(), b"a,b\n\n\xff,d\nc\n") == ("encoding", 2)


def test_a_value_beyond_the_last_column_is_no_empty_row():
    assert read(csv_parser(), "a,b\n,,,\n,,c\n") == ("ragged", 3)


def test_memory_is_bounded_by_the_limits_on_a_line_and_on_a_quoted_value(monkeypatch):
    monkeypatch.setattr(text_kernel, "MOST_LINE_BYTES", 50)
    monkeypatch.setattr(csv_kernel, "MOST_QUOTED_CHARACTERS", 50)
    assert len(read(csv_parser(), *["a," + "b" * 40, "\n"] * 3)) == 3
    assert read(csv_parser(), "a,b\n", "a," + "b" * 40, "b" * 40) == ("long", 2)
    assert read(csv_parser(), 'a,b\na,"', "b\n" * 40, '"') == ("unclosed", 2)


@given(ROWS, st.sampled_from([None, 1]), st.booleans())
def test_an_array_is_read_through_a_window_as_its_lines_would_be(rows, indent, is_ascii):
    objects = [{"x": x, "y": y} for x, y in rows]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_kernel, "CHUNK_BYTES", 0)
        array = json.dumps(objects, indent=indent, ensure_ascii=is_ascii)
        assert read(partial(parse_json, True, ["x", "y"]), array) == rows
    assert read(partial(parse_json, False, ["x", "y"]), "\n\n".join(map(json.dumps, objects))) == rows


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ('[{"x": 1},\n{"x": 2}', ("syntax", 2)),
        ('[{"x": 1}]\n[{"x": 2}]', ("syntax", 2)),
        ('[{"x": 1},\n\n7]', ("syntax", 3)),
        ('{"x": 1} {"x": 2}', ("syntax", 1)),
        ('{"x": 1}\nnull', ("syntax", 2)),
        ('{"x": "\\ud800"}', ("encoding", 1)),
        ('{"x": ' + "[" * 50 + "]" * 50 + "}", ("deep", 1)),
        ('{"x": ' + "[" * 10**5, ("deep", 1)),
    ],
    ids=lambda part: str(part)[:20],
)
def test_json_that_could_lose_a_row_is_a_fault(text, fault):
    assert read(partial(parse_json, text.startswith("["), ["x"]), text) == fault
