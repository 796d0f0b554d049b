"""Configurations, assessments and saved results that are too large or too deep."""

import json
import time
from math import comb

import pytest

from synth_eval_spark import InputError, read_json
from synth_eval_spark.config.yaml_file import read_yaml
from synth_eval_spark.store import json_store
from tests.support.results import FIXTURE, widened


def aliases(first, line):
    return "\n".join(
        [f"a0: &a0 {first}", *(f"a{n + 1}: &a{n + 1} {line % ', '.join([f'*a{n}'] * 9)}" for n in range(9))]
    )


PAST_THE_LIMITS = {
    "deep lists": "missing: " + "[" * 2000 + "]" * 2000,
    "deep mappings": "".join(f"{' ' * level}a:\n" for level in range(40)),
    "aliases of lists": aliases("[x]", "[%s]"),
    "aliases that merge": aliases("{x: 1}", "{<<: [%s]}"),
    "aliases of long text": f"a: &a {'x' * 20_000}\nmissing: [{'*a, ' * 100}]",
    "an alias of itself": "missing: &a [*a]",
    "a megabyte of keys": "".join(f"key{n}: 1\n" for n in range(100_000)),
}


@pytest.mark.parametrize("name", PAST_THE_LIMITS)
@pytest.mark.parametrize("reader", ["run", "cair"])
def test_yaml_past_the_limits_is_refused_at_once(command, tmp_path, name, reader):
    (tmp_path / "big.yml").write_text(PAST_THE_LIMITS[name])
    started = time.process_time()
    code, _, errors = command(reader, tmp_path / "big.yml")
    assert code == 2
    assert "big.yml is past the limits for a YAML file: 1 MB" in errors
    assert time.process_time() - started < 5


def test_anchors_merges_and_a_long_mapping_are_read(tmp_path):
    (tmp_path / "run.yml").write_text(
        "readers:\n  real: &latin {encoding: cp1252, decimal: ','}\n"
        "  holdout: &other {<<: *latin, decimal: .}\n  population: {<<: *other}\n"
        "generalise: {code: {mapping: {" + ", ".join(f"c{n}: g" for n in range(5000)) + "}}}"
    )
    options = read_yaml(tmp_path / "run.yml")
    assert options["readers"]["population"] == {"encoding": "cp1252", "decimal": "."}
    assert len(options["generalise"]["code"]["mapping"]) == 5000


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("readers: {real: cp1252}", "{real: {encoding: cp1252}}"),
        ("readers: cp1252", "{real: {encoding: cp1252}}"),
        ("seed: !!int many", "line 1, is not valid YAML"),
        ("seed: !!timestamp now", "line 1, is not valid YAML"),
    ],
)
def test_a_misshapen_option_gets_a_message(command, tmp_path, text, message):
    (tmp_path / "run.yml").write_text(text)
    code, _, errors = command("run", tmp_path / "run.yml", "--reader", "real.decimal=,")
    assert code == 2
    assert message in errors


@pytest.mark.parametrize("levels", [40, 2000, 200_000])
def test_a_deep_result_is_refused(tmp_path, levels):
    text = json.dumps(json.loads(FIXTURE.read_text())).replace(
        '"where": null', f'"where": {"[" * levels}{"]" * levels}'
    )
    (tmp_path / "run.json").write_text(text)
    with pytest.raises(InputError, match="32 levels of nesting"):
        read_json(tmp_path / "run.json")


@pytest.mark.parametrize(("size", "message"), [(json_store.MOST_BYTES + 1, "20 GB"), (10**10, "not a whole result")])
def test_a_huge_file_is_refused_unread(tmp_path, size, message):
    with (tmp_path / "run.json").open("wb") as file:
        file.truncate(size)  # This takes no room on disk.
    with pytest.raises(InputError, match=message):
        read_json(tmp_path / "run.json")
    (tmp_path / "run.json").unlink()


def test_the_largest_run_is_within_the_limit(tmp_path):
    widened(40).write_json(tmp_path / "run.json")
    bytes_a_score = (tmp_path / "run.json").stat().st_size / len(read_json(tmp_path / "run.json").scores)
    assert bytes_a_score * 5 * comb(600, 2) * 24 < json_store.MOST_BYTES
