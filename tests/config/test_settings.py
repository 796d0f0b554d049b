import re

import pytest

from synth_eval_spark import InputError
from synth_eval_spark.api.options import parse_settings
from synth_eval_spark.config.reader import ReaderOptions
from synth_eval_spark.config.settings import Settings
from synth_eval_spark.config.yaml_file import read_yaml
from tests.support.processes import ROOT


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"quasi_identifers": ["age"]}, "Did you mean 'quasi_identifiers'"),
        ({"only": ["fidelty"]}, "Did you mean 'fidelity'"),
        ({"limits": {"dpc_maen": 1}}, "Did you mean 'dpc_mean'"),
        ({"limits": {"idr": "nan"}}, "finite"),
        ({"readers": {"real": {"seperator": ";"}}}, "Did you mean 'separator'"),
        ({"readers": {"rael": {}}}, "Did you mean 'real'"),
        ({"readers": {"real": {"encoding": "klingon"}}}, "readers.real.encoding"),
        ({"readers": {"real": {"date_format": "dd/mm/yyyy"}}}, "readers.real.date_format"),
        ({"kinds": {"zip": "string"}}, "kinds.zip"),
        ({"queries": 0}, "or all"),
        ({"synthetic": ["a.csv", "b.csv"]}, "need names"),
        ({"synthetic": {str(n): "a.csv" for n in range(25)}}, "at most 24"),
        ({"quasi_identifiers": ["Age"], "ignore": ["age "]}, "Choose one"),
        ({"generalise": {"age": 10}}, "neither a quasi-identifier"),
        ({"by": "age", "generalise": {"age": {"band": 5, "prefix": 2}}}, "exactly one"),
    ],
)
def test_a_bad_option_is_named_with_its_fix(options, message):
    with pytest.raises(InputError, match=message):
        parse_settings(options)


def test_yaml_does_not_turn_names_and_codes_into_other_things(tmp_path):
    path = tmp_path / "run.yml"
    path.write_text(
        "\ufeffsensitive: [no, 2020]\r\nmissing: [NULL, 007]\r\nlimits: {idr: null}\r\nrequire_holdout: no\r\n"
    )
    settings = parse_settings(read_yaml(path))
    assert (settings.sensitive, settings.missing) == (("no", "2020"), ("007", "null"))
    assert (settings.limits, settings.require_holdout) == ({"idr": None}, False)


def test_a_key_given_twice_is_refused(tmp_path):
    (tmp_path / "run.yml").write_text("limits: {idr: 0.01}\nseed: 1\nlimits: {copy_risk: 0.1}\n")
    with pytest.raises(InputError, match=r"line 3.*'limits' is given twice"):
        read_yaml(tmp_path / "run.yml")


def test_credentials_in_spark_settings_are_not_recorded():
    assert "hunter2" not in str(parse_settings({"spark": {"fs.secret": "hunter2"}}).recorded())


def test_every_option_is_in_the_manual():
    documented = set(
        re.findall(r"`(\w+)`", (ROOT / "docs/configuration.md").read_text() + (ROOT / "docs/inputs.md").read_text())
    )
    assert {
        field.alias or name for name, field in (Settings.model_fields | ReaderOptions.model_fields).items()
    } <= documented
